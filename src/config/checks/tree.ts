import { formatName, formatTarget } from "../../addresses/address.ts";
import { type Diagnostics, error, warning, withCode } from "../../diagnostics/diagnostic.ts";
import { locationOf, type Range } from "../../diagnostics/range.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import type { Module, ModuleCall, ModuleTree, RemovedConfig } from "../model.ts";
import { checkConstInputs } from "./const-inputs.ts";
import { checkPassedProviders } from "./passed-providers.ts";

/** What takes a module and its caller together. `repeatedAt` is the nearest call that rules out provider blocks. */
export function checkTree(tree: ModuleTree, diagnostics: Diagnostics, repeatedAt?: Range): void {
  const { module, parent, call } = tree;
  if (parent && call) {
    checkInputs(call, module, diagnostics);
    checkRootOnly(module, diagnostics);
    checkPassedProviders({ call, parent: parent.module, child: module, repeatedAt }, diagnostics);
    checkConstInputs(call, parent.module, module, diagnostics);
  } else checkRootOutputs(module, diagnostics);
  for (const removed of module.removed) checkRemoved(tree, removed, diagnostics);
  for (const child of tree.children.values()) {
    const restriction = child.call?.repetition?.expression.range ?? child.call?.dependsOn[0]?.range;
    checkTree(child, diagnostics, restriction ?? repeatedAt);
  }
}

function checkInputs({ name, inputs, range }: ModuleCall, { variables }: Module, diagnostics: Diagnostics): void {
  for (const [input, expression] of inputs) {
    if (variables.has(input)) continue;
    const detail = `Module "${name}" has no variable "${input}".${didYouMean(input, variables.keys())}`;
    diagnostics.push(error("Unsupported argument", detail, expression.range));
  }
  for (const variable of variables.values()) {
    if (variable.default !== undefined || inputs.has(variable.name)) continue;
    const detail = `The argument "${variable.name}" is required: the variable at ${locationOf(variable.range)} has no default.`;
    diagnostics.push(withCode("missing-argument", error("Missing required argument", detail, range)));
  }
}

function checkRootOnly({ backend }: Module, diagnostics: Diagnostics): void {
  if (!backend) return;
  diagnostics.push(warning("Backend configuration ignored", "Only the root module's backend counts.", backend.range));
}

function checkRootOutputs({ outputs }: Module, diagnostics: Diagnostics): void {
  for (const { ephemeral, range } of outputs.values()) {
    if (!ephemeral) continue;
    const detail =
      "Its value is neither stored nor shown, and Terraform and OpenTofu refuse it. Remove the output, or ephemeral = true if the value may be stored.";
    diagnostics.push(withCode("ephemeral-root-output", warning("Ephemeral output in the root module", detail, range)));
  }
}

function checkRemoved(tree: ModuleTree, { from, range }: RemovedConfig, diagnostics: Diagnostics): void {
  const owner = from.module.reduce<ModuleTree | undefined>((at, { name }) => at?.children.get(name), tree);
  const declared = from.kind === "module" ? owner?.call : owner?.module.blocks.get(formatName(from));
  if (!declared) return;
  const detail = `${formatTarget(from)} is still declared at ${locationOf(declared.range)}. Delete that block, or this one.`;
  diagnostics.push(error(`Removed ${from.kind === "module" ? "module" : "resource"} still exists`, detail, range));
}
