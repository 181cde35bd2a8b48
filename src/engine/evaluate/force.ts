import type { Node } from "../../config/graph/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { checkConditions } from "./conditions.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** Evaluates a node even if nothing reads it, for its errors and conditions. A `check` block only ever warns. */
export function force(node: Node, module: ModuleInstance, diagnostics: Diagnostics): true {
  if (node.kind === "variable") module.variable(node.config);
  if (node.kind === "local") module.local(node.config);
  if (node.kind === "output") module.output(node.config);
  if (node.kind !== "check") return true;
  const summary = "Check block assertion failed";
  const outcome = checkConditions(node.config.assertions, module.scope(), summary, "warning", diagnostics);
  const address = module.qualify(`check.${node.config.name}`);
  module.evaluator.checks.report({ kind: "check", block: node.label, address }, "assertion", outcome);
  return true;
}
