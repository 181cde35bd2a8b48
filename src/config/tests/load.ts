import { basename, dirname, join, sep } from "node:path";
import { compareText } from "../../addresses/text-order.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { impliedRequirement } from "../decode/requirements.ts";
import { type LoadOptions, loadAsRoot } from "../load.ts";
import type { Configuration, ModuleTree, ProviderRequirement } from "../model.ts";
import { isIgnoredFile } from "../module-files.ts";
import type { ConfigReader } from "../reader.ts";
import { loadTestFile } from "./decode-file.ts";
import type { RunBlock, TestFile, TestSuite } from "./model.ts";

export const DEFAULT_TEST_DIRECTORY = "tests";

/** Those in the root module's folder and in the test folder. `x.tofutest.hcl` takes the place of `x.tftest.hcl`. */
export function testFileNames(reader: ConfigReader, testDirectory: string): string[] {
  const paths = new Set(
    [".", testDirectory].flatMap((folder) =>
      (reader.list(folder) ?? [])
        .filter((name) => /\.(?:tf|tofu)test\.(?:hcl|json)$/.test(name) && !isIgnoredFile(name))
        .map((name) => join(folder, name)),
    ),
  );
  const isReplaced = (path: string): boolean => {
    const twin = path.replace(/\.tftest(\.\w+)$/, ".tofutest$1");
    return twin !== path && paths.has(twin);
  };
  return [...paths].filter((path) => !isReplaced(path)).sort(compareText);
}

/** Reads test files and the modules that their `run` blocks name. */
export function loadSuite(
  root: Configuration,
  names: readonly string[],
  options: LoadOptions,
  diagnostics: Diagnostics,
): TestSuite {
  const problems: Diagnostics = [];
  const files = names.flatMap((name) => loadTestFile(name, options.reader, problems) ?? []);
  const modules = new Map<RunBlock, Configuration>();
  for (const file of hasErrors(problems) ? [] : files) {
    for (const run of file.runs) {
      const loaded = run.module && loadAsRoot(options, installationPath(file), run.module, problems);
      if (loaded) modules.set(run, loaded);
    }
  }
  diagnostics.push(...problems);
  return { root, files, modules };
}

/** Where a file's modules stand in modules.json, as the stock tools have it: "test.tests.main". */
function installationPath({ name }: TestFile): string[] {
  const folders = dirname(name) === "." ? [] : dirname(name).split(sep);
  return ["test", ...folders, basename(name).replace(/\.(?:tf|tofu)test\.hcl$/, "")];
}

/** What a provider's name in a test file stands for: the same as in the nearest module that uses it, or is given it. */
export function requirementFor({ root, modules }: TestSuite, file: TestFile, name: string): ProviderRequirement {
  const treeOf = (run: RunBlock): ModuleTree => (modules.get(run) ?? root).root;
  const passedAs = (run: RunBlock): ProviderRequirement | undefined => {
    const [key] = [...(run.providers ?? [])].find(([, passed]) => passed.name === name) ?? [];
    return key === undefined ? undefined : requirementBelow([treeOf(run)], key.replace(/\..*/, ""));
  };
  return (
    requirementBelow([root.root, ...file.runs.map(treeOf)], name) ??
    file.runs.map(passedAs).find((found) => found !== undefined) ??
    impliedRequirement(name)
  );
}

function requirementBelow(roots: readonly ModuleTree[], name: string): ProviderRequirement | undefined {
  const trees = new Set(roots);
  for (const { module, children } of trees) {
    const found = module.requirements.get(name);
    if (found) return found;
    for (const child of children.values()) trees.add(child);
  }
  return undefined;
}

/** The root module as if it called the tests' modules and needed their providers. It is for installing, not planning. */
export function treeToInstall(suite: TestSuite): ModuleTree {
  const { root } = suite.root;
  const children = new Map(root.children);
  const requirements = new Map(root.module.requirements);
  for (const file of suite.files) {
    for (const [key, { name }] of file.providers)
      requirements.set(`${file.name} ${key}`, requirementFor(suite, file, name));
    for (const run of file.runs) {
      const tree = suite.modules.get(run)?.root;
      const path = [...installationPath(file), run.name];
      if (tree) children.set(path.join("."), { ...movedBelow(path, tree), call: run.module });
    }
  }
  return { ...root, module: { ...root.module, requirements }, children };
}

function movedBelow(path: readonly string[], tree: ModuleTree): ModuleTree {
  const children = new Map(Array.from(tree.children, ([name, child]) => [name, movedBelow(path, child)]));
  return { ...tree, path: [...path, ...tree.path], children };
}
