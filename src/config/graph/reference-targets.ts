import { formatName } from "../../addresses/address.ts";
import { type Diagnostics, error, withCode } from "../../diagnostics/diagnostic.ts";
import { didYouMean, suggest } from "../../diagnostics/suggestion.ts";
import type { Module, ModuleTree, Reference } from "../model.ts";
import { isRunbook, modulePrefix, type Node } from "./model.ts";
import type { NodeTable } from "./nodes.ts";

const NOUNS = {
  managed: "resource",
  data: "resource",
  ephemeral: "resource",
  provisioner: "provisioner",
  verify: "verify block",
  action: "action",
} as const;

/** The nodes that a reference leads to. A reference to something undeclared is reported, and leads nowhere. */
export function targetsOf(
  table: NodeTable,
  tree: ModuleTree,
  reference: Reference,
  narrows: boolean,
  diagnostics: Diagnostics,
): Node[] {
  const { module } = tree;
  const undeclared = (noun: string, name: string, declared: Iterable<string>, hint?: string): Node[] => {
    const where = tree.parent ? modulePrefix(tree).slice(0, -1) : "the root module";
    const detail = `There is no ${noun} "${name}" in ${where}.${hint ?? didYouMean(name, declared)}`;
    diagnostics.push(
      withCode("unresolved-reference", error(`Reference to undeclared ${noun}`, detail, reference.range)),
    );
    return [];
  };
  switch (reference.kind) {
    case "variable": {
      const node = table.find(tree, `var.${reference.name}`);
      return node ? [node] : undeclared("input variable", reference.name, module.variables.keys());
    }
    case "local": {
      const node = table.find(tree, `local.${reference.name}`);
      return node ? [node] : undeclared("local value", reference.name, module.locals.keys());
    }
    case "block": {
      const name = formatName(reference.block);
      const node = table.blocks.get(modulePrefix(tree) + name);
      if (node && isRunbook(node)) {
        const detail = `${name} has when = manual. No apply runs it, so it has no value, and nothing can wait for it.`;
        diagnostics.push(error("Reference to a runbook", detail, reference.range));
        return [];
      }
      if (node) return [node];
      const unprefixed = [`data.${name}`, `ephemeral.${name}`].find((other) => module.blocks.has(other));
      const hint = unprefixed && suggest(unprefixed);
      return undeclared(NOUNS[reference.block.mode], name, namesIn(module), hint);
    }
    case "module": {
      const child = tree.children.get(reference.name);
      const expand = table.find(tree, `module.${reference.name} (expand)`);
      const contents = table.find(tree, `module.${reference.name}`);
      if (!child || !expand || !contents) return undeclared("module", reference.name, module.calls.keys());
      const repeated = child.call?.repetition !== undefined && child.call.repetition.kind !== "enabled";
      // Terraform sees an output only behind a literal key; any other key makes it wait for the whole module.
      const oneOutput = repeated ? reference.key?.kind === "literal" || (narrows && reference.key) : true;
      const output = oneOutput && reference.output !== undefined && table.find(child, `output.${reference.output}`);
      return [expand, output || contents];
    }
    default:
      return [];
  }
}

/** A mistyped prefix, as in `locals.name`, reads as a resource's type. */
function* namesIn({ blocks, locals, variables, calls }: Module): Generator<string> {
  yield* blocks.keys();
  for (const name of locals.keys()) yield `local.${name}`;
  for (const name of variables.keys()) yield `var.${name}`;
  for (const name of calls.keys()) yield `module.${name}`;
}
