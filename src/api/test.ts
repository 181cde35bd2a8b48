import { dirname, normalize } from "node:path";
import { type LoadOptions, loadConfiguration } from "../config/load.ts";
import type { Module } from "../config/model.ts";
import { type ConfigReader, diskReader } from "../config/reader.ts";
import { loadSuite, testFileNames, treeToInstall } from "../config/tests/load.ts";
import type { TestFile, TestSuite } from "../config/tests/model.ts";
import { automaticFiles, type RawValue, readFlags, valueFor } from "../config/variable-values.ts";
import { type Diagnostics, error, hasErrors, throwIfErrors } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { ProviderCatalog } from "../engine/ports/provider.ts";
import { runTestFile } from "../engine/testing/file.ts";
import { type FileResult, type TestEvent, type TestStatus, worstOf } from "../engine/testing/model.ts";
import { checkLockedVersions } from "../install/installed.ts";
import { collectRequirements } from "../install/providers/requirements.ts";
import { loadOptions, staticInputs } from "./configuration.ts";
import type { Options } from "./options.ts";
import { type Place, placeOf } from "./place.ts";
import { collecting, type Project, withProject } from "./project.ts";
import { loadSchemas } from "./schemas.ts";
import { testDirectoryFrom } from "./test-directory.ts";
import { scratchState } from "./test-states.ts";

export interface TestOptions extends Options {
  readonly testDirectory: string | undefined;
  /** Paths of test files. With none, all are run. */
  readonly filters: readonly string[];
  readonly blockParallelism: number;
  readonly verbose: boolean;
  /** Called once everything has been read, before the first file. */
  onStart(files: readonly TestFile[]): void;
  onTestEvent(event: TestEvent, providers: ProviderCatalog): Promise<void> | void;
}

export interface TestResult {
  readonly status: TestStatus;
  readonly files: readonly FileResult[];
  readonly interrupted: boolean;
}

/** Runs test files one after another. It never opens the backend. Undefined if they could not be read. */
export async function test(options: TestOptions, diagnostics: Diagnostics): Promise<TestResult | undefined> {
  const loaded = await collecting(diagnostics, () => readSuite(placeOf(options), options, diagnostics));
  if (!loaded) return undefined;
  const { suite, testDirectory } = loaded;
  return withProject({ ...options, configuration: suite.root }, diagnostics, async (project) => {
    const { place } = project;
    const reader = diskReader(place.workingDirectory);
    const { module } = suite.root.root;
    const everywhere = givenValues(module, place, options, reader, diagnostics);
    const nearby =
      testDirectory === "." ? [] : readFlags(automaticFiles(reader, testDirectory), module, reader, diagnostics);
    throwIfErrors(diagnostics);
    await checkInstalled(project, suite);
    options.onStart(suite.files);
    const files: FileResult[] = [];
    for (const file of suite.files) {
      const setting = {
        ...options,
        suite,
        context: project.context(new Map()),
        given: dirname(file.name) === testDirectory ? new Map([...everywhere, ...nearby]) : everywhere,
        newState: () => scratchState(place),
        report: (event: TestEvent) => options.onTestEvent(event, project.providers),
      };
      files.push(await runTestFile(setting, file));
    }
    return {
      status: worstOf(["pass", ...files.map(({ status }) => status)]),
      files,
      interrupted: project.signal.aborted,
    };
  });
}

function readSuite(
  place: Place,
  options: TestOptions,
  diagnostics: Diagnostics,
): { suite: TestSuite; testDirectory: string } {
  const testDirectory = testDirectoryFrom(place, options.testDirectory);
  const usual = loadOptions(place, options);
  // A -var may be meant for the tests alone, so it need not be one of the root module's.
  const variables = (module: Module, problems: Diagnostics): Map<string, ReturnType<typeof valueFor>> =>
    new Map(
      [...givenValues(module, place, options, usual.reader, [])].flatMap(([name, raw]) => {
        const variable = module.variables.get(name);
        return variable ? [[name, valueFor(variable, raw, problems)]] : [];
      }),
    );
  const loading: LoadOptions = { ...usual, statics: { ...staticInputs(place, options), variables } };
  const problems: Diagnostics = [];
  const names = chosenFiles(testFileNames(loading.reader, testDirectory), options.filters, problems);
  const root = loadConfiguration(loading, problems);
  const suite = hasErrors(problems)
    ? { root, files: [], modules: new Map() }
    : loadSuite(root, names, loading, problems);
  diagnostics.push(...problems.filter(({ code }) => code !== "ephemeral-root-output"));
  throwIfErrors(diagnostics);
  return { suite, testDirectory };
}

/** A mistyped filter must not pass as "no test failed". */
function chosenFiles(names: readonly string[], filters: readonly string[], diagnostics: Diagnostics): string[] {
  const wanted = filters.map((filter) => normalize(filter));
  for (const name of wanted.filter((each) => !names.includes(each))) {
    const hint = didYouMean(name, names) || " Give its path from the root module, as in tests/main.tftest.hcl.";
    diagnostics.push(error("Unknown test file", `-filter names ${name}, which is not among the test files.${hint}`));
  }
  return names.filter((name) => wanted.length === 0 || wanted.includes(name));
}

function givenValues(
  module: Module,
  { environment }: Place,
  { variableFlags = [] }: Options,
  reader: ConfigReader,
  diagnostics: Diagnostics,
): Map<string, RawValue> {
  const fromEnvironment = Object.entries(environment).flatMap(([name, text]): [string, RawValue][] =>
    name.startsWith("TF_VAR_") && text !== undefined ? [[name.slice("TF_VAR_".length), text]] : [],
  );
  const flags = [...automaticFiles(reader, "."), ...variableFlags];
  return new Map([...fromEnvironment, ...readFlags(flags, module, reader, diagnostics)]);
}

/** A missing provider is one error, before anything is made, and not one for each file. */
async function checkInstalled({ place, providers }: Project, suite: TestSuite): Promise<void> {
  const tree = treeToInstall(suite);
  checkLockedVersions(place, tree);
  await loadSchemas(
    providers,
    collectRequirements(tree).map(({ source }) => providers.locked(source) ?? source),
  );
}
