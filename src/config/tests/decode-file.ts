import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { bodyContent } from "../../syntax/content.ts";
import { parseFile } from "../../syntax/parse.ts";
import type { Block } from "../../syntax/tree.ts";
import { blocksOf, constantBool, duplicate, onlyBlock, refusal, shape } from "../decode/arguments.ts";
import { aliasedName, decodeProvider } from "../decode/provider.ts";
import { decodeVariable } from "../decode/variable.ts";
import type { VariableConfig } from "../model.ts";
import type { ConfigReader } from "../reader.ts";
import { addOnce, decodeMockProvider, decodeOverrides, OVERRIDE_BLOCKS } from "./decode-mocks.ts";
import { adviceOnExperiments, decodeRunBlock, decodeVariables } from "./decode-run.ts";
import type { RunBlock, TestFile, TestProvider } from "./model.ts";

const FILE = shape([], {
  test: 0,
  run: 1,
  provider: 1,
  mock_provider: 1,
  variable: 1,
  variables: 0,
  ...OVERRIDE_BLOCKS,
});
const SETTINGS = { ...shape(["parallel", "mock_hosts"]), advice: adviceOnExperiments };

/** Undefined if it cannot be parsed. */
export function loadTestFile(name: string, reader: ConfigReader, diagnostics: Diagnostics): TestFile | undefined {
  const syntaxProblems: Diagnostics = [];
  const body = parseFile(reader.read(name, syntaxProblems), syntaxProblems);
  diagnostics.push(...syntaxProblems);
  if (hasErrors(syntaxProblems)) return undefined;
  const content = bodyContent(body, FILE, diagnostics);
  const test = onlyBlock(content, "test", diagnostics);
  const settings = test && bodyContent(test.body, SETTINGS, diagnostics).attributes;
  const parallel = constantBool(settings?.get("parallel"), diagnostics) ?? false;

  const runs = new Map<string, RunBlock>();
  for (const block of blocksOf(content, "run")) {
    const run = decodeRunBlock(block, parallel, diagnostics);
    addOnce(runs, run.name, run, "run", diagnostics);
  }
  const providers = new Map<string, TestProvider>();
  for (const block of content.blocks) {
    if (block.type !== "provider" && block.type !== "mock_provider") continue;
    const provider =
      block.type === "provider"
        ? decodeRealProvider(block, diagnostics)
        : decodeMockProvider(block, reader, diagnostics);
    addOnce(providers, aliasedName(provider), provider, "provider", diagnostics);
  }
  const variables = decodeVariables(content, diagnostics);
  const declarations = new Map<string, VariableConfig>();
  for (const block of blocksOf(content, "variable")) {
    const variable = decodeVariable(block, diagnostics);
    const set = variables.get(variable.name);
    if (set) diagnostics.push(duplicate(`variable "${variable.name}"`, set.range, variable.range));
    addOnce(declarations, variable.name, variable, "variable", diagnostics);
  }
  const overrides = decodeOverrides(content, diagnostics);
  // The whole file, since an invented address travels on in a state and in a block's outputs.
  const inventsValues =
    overrides.size > 0 ||
    [...providers.values()].some(({ kind }) => kind === "mock") ||
    [...runs.values()].some((run) => run.overrides.size > 0);
  const mocksHosts = constantBool(settings?.get("mock_hosts"), diagnostics) ?? inventsValues;
  return { name, variables, declarations, providers, overrides, runs: [...runs.values()], mocksHosts };
}

function decodeRealProvider(block: Block, diagnostics: Diagnostics): TestProvider {
  const { name, alias, forEach, body, range } = decodeProvider(block, diagnostics);
  const advice = "Leave that provider's block to the module, or use a mock_provider.";
  if (forEach) diagnostics.push(refusal("for_each on a test file's provider", advice, forEach.range));
  return { kind: "real", name, alias, body, range };
}
