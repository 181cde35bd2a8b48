import type { Reference } from "../../config/model.ts";
import { referencesIn, referencesInBody } from "../../config/references.ts";
import type { MockValues, RunBlock, TestFile, TestProvider, TestSuite } from "../../config/tests/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { namedBy } from "./file-values.ts";
import { type ChosenProvider, chooseProviders, configurationOf } from "./provider-choice.ts";
import { expressionsIn } from "./run-variables.ts";
import { allOverrides } from "./substitutes.ts";

/** A variable, provider or `run` block of a test file. */
export type FileNode = { readonly label: string; readonly range: Range; readonly needs: FileNode[] } & (
  | { readonly kind: "variable"; readonly name: string }
  | { readonly kind: "provider"; readonly block: TestProvider }
  | { readonly kind: "run"; readonly run: RunBlock; readonly providers: readonly ChosenProvider[] }
);

/** What waits for what: a variable or a provider may read a block's outputs, and a later block may need it in turn. */
export function orderFile(suite: TestSuite, file: TestFile, diagnostics: Diagnostics): FileNode[] {
  const nodes: FileNode[] = [];
  for (const [name, { range }] of [...file.declarations, ...file.variables])
    nodes.push({ kind: "variable", label: `var.${name}`, name, range, needs: [] });
  for (const [key, block] of file.providers)
    nodes.push({ kind: "provider", label: `provider.${key}`, block, range: block.range, needs: [] });
  for (const run of file.runs) {
    const providers = chooseProviders(suite, file, run, []);
    nodes.push({ kind: "run", label: `run.${run.name}`, run, providers, range: run.range, needs: [] });
  }
  const byLabel = new Map(nodes.map((node) => [node.label, node]));
  for (const node of nodes) {
    const labels = new Set(labelsNeededBy(node, suite, file));
    labels.delete(node.label);
    node.needs.push(...[...labels].flatMap((label) => byLabel.get(label) ?? []));
  }
  const cycle = findCycle(nodes);
  if (cycle) {
    const detail = `${cycle.map(({ label }) => label).join(" needs ")}. A run block can use only the outputs of earlier ones, also through the file's variables and providers.`;
    diagnostics.push(error("Cycle in test file", detail, cycle[0]?.range));
  }
  return nodes;
}

function labelsNeededBy(node: FileNode, suite: TestSuite, file: TestFile): string[] {
  if (node.kind === "variable") {
    const expression = file.variables.get(node.name);
    return labelsOf(expression ? referencesIn(expression) : []);
  }
  if (node.kind === "provider") {
    const { block } = node;
    return labelsOf(block.kind === "real" ? referencesInBody(block.body) : referencesInMocks(block.defaults.values()));
  }
  const { run, providers } = node;
  const earlier = file.runs
    .slice(0, file.runs.indexOf(run))
    .filter((other) => !run.parallel || !other.parallel || other.stateKey === run.stateKey);
  const inherited = [...configurationOf(suite, run).root.module.variables.keys()].filter(
    (name) => !run.variables.has(name),
  );
  return [
    ...earlier.map(({ name }) => `run.${name}`),
    ...inherited.map((name) => `var.${name}`),
    ...[...file.providers].flatMap(([key, block]) =>
      providers.some((each) => each.block === block) ? `provider.${key}` : [],
    ),
    ...labelsOf(expressionsIn(run).flatMap((expression) => referencesIn(expression))),
    ...labelsOf(referencesInMocks(allOverrides(file, run, providers))),
  ];
}

function referencesInMocks(mocks: Iterable<MockValues>): Reference[] {
  return [...mocks].flatMap(({ values }) => (values ? referencesIn(values) : []));
}

function labelsOf(references: readonly Reference[]): string[] {
  return references.flatMap((reference) => {
    const run = namedBy(reference, "run");
    if (run !== undefined) return `run.${run}`;
    return reference.kind === "variable" ? `var.${reference.name}` : [];
  });
}

/** It begins and ends with the same node. */
function findCycle(nodes: readonly FileNode[]): FileNode[] | undefined {
  const cleared = new Set<FileNode>();
  const search = (among: readonly FileNode[], path: readonly FileNode[]): FileNode[] | undefined => {
    for (const node of among) {
      if (cleared.has(node)) continue;
      const cycle = path.includes(node)
        ? [...path.slice(path.indexOf(node)), node]
        : search(node.needs, [...path, node]);
      if (cycle) return cycle;
      cleared.add(node);
    }
    return undefined;
  };
  return search(nodes, []);
}
