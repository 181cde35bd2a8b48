import { type Diagnostics, hasErrors } from "../diagnostics/diagnostic.ts";
import { keepActionInputs } from "./graph/actions.ts";
import { objectSources } from "./graph/attachment.ts";
import { addBroughtWaits } from "./graph/brought-waits.ts";
import { shortestPath } from "./graph/components.ts";
import { dependencyOrder, lowerProvisionerLoops } from "./graph/cycles.ts";
import { EdgeCollector } from "./graph/edges.ts";
import { type BlockNode, isRunbook, type Node, type ReferenceGraph, usedProviders } from "./graph/model.ts";
import { NodeTable } from "./graph/nodes.ts";
import { bindProvider } from "./graph/provider-binding.ts";
import type { Configuration, ModuleTree } from "./model.ts";

/** Who refers to whom, block by block. After an error the graph may have cycles, and must not be walked. */
export function buildGraph(configuration: Configuration, diagnostics: Diagnostics): ReferenceGraph {
  const table = new NodeTable(configuration.root);
  addProviderBlocks(table, configuration.root, diagnostics);
  for (const node of table.all) if (node.kind !== "provider") new EdgeCollector(table, node, diagnostics).collect();
  addProviderEdges(table, diagnostics);
  lowerProvisionerLoops(table.all);
  keepActionInputs(table.blocks.values());
  const blocks = new Map([...table.blocks].filter(([, node]) => !isRunbook(node)));
  const runbooks = new Map([...table.blocks].filter(([, node]) => isRunbook(node)));
  if (!hasErrors(diagnostics)) addBroughtWaits(blocks.values(), waitsFor);
  if (!hasErrors(diagnostics)) addImpliedWaits([...blocks.values()]);
  const nodes = dependencyOrder(table.all, diagnostics).filter((node) => !isRunbook(node));
  return { nodes, blocks, runbooks, actions: table.actions, providers: table.providers };
}

/** A provider that no resource uses may still have to delete what the state holds. */
function addProviderBlocks(table: NodeTable, tree: ModuleTree, diagnostics: Diagnostics): void {
  for (const { name, alias, range } of tree.module.providers.values()) {
    bindProvider(table, tree, { name, alias, key: undefined, range }, diagnostics);
  }
  for (const child of tree.children.values()) addProviderBlocks(table, child, diagnostics);
}

/** A mistake in a block that no resource uses is an error only if that provider comes to be configured. */
function addProviderEdges(table: NodeTable, diagnostics: Diagnostics): void {
  const used = usedProviders(table.all);
  for (const node of table.providers.values()) {
    const found: Diagnostics = [];
    new EdgeCollector(table, node, found).collect();
    diagnostics.push(...found.filter(({ severity }) => severity === "warning" || used.has(node)));
  }
}

/** A check waits for the named provisioners on its object, except those that wait for it. */
function addImpliedWaits(blocks: readonly BlockNode[]): void {
  const provisioners = blocks.filter((block) => block.config.mode === "provisioner" && block.attachment);
  for (const check of blocks.filter((block) => block.config.mode === "verify")) {
    for (const run of provisioners) {
      if (!shareObjects(run, check) || waitsFor(run, check)) continue;
      check.edges.push({ to: run, role: "implied", from: check.tree });
    }
  }
}

function waitsFor(node: Node, other: Node): boolean {
  return shortestPath(node, other, (at) => [...at.edges, ...at.lowered].map((edge) => edge.to)) !== undefined;
}

/** Objects that travel through variables and outputs are traced back to where they come from. */
function shareObjects(left: BlockNode, right: BlockNode): boolean {
  const sources = objectSources(right);
  return [...objectSources(left)].some((source) => sources.has(source));
}
