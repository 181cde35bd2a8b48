import { modulePrefix } from "./graph/model.ts";
import type { ImportConfig, ModuleTree } from "./model.ts";

export interface PlacedImport {
  readonly config: ImportConfig;
  /** The module that has the block. Its addresses and expressions are that module's. */
  readonly tree: ModuleTree;
  /** The label of the resource that it imports into. */
  readonly label: string;
}

function importsOf(tree: ModuleTree): PlacedImport[] {
  return tree.module.imports.map((config) => ({ config, tree, label: modulePrefix(tree) + config.block }));
}

/** The `import` blocks of a module and of all that it calls. */
export function allImports(tree: ModuleTree): PlacedImport[] {
  return [...importsOf(tree), ...[...tree.children.values()].flatMap(allImports)];
}

/** Those for one resource, the outermost first. */
export function importsInto({ tree, label }: { readonly tree: ModuleTree; readonly label: string }): PlacedImport[] {
  const outer = tree.parent ? importsInto({ tree: tree.parent, label }) : [];
  return [...outer, ...importsOf(tree).filter((each) => each.label === label)];
}
