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
  const address = module.qualify(`check.${node.config.name}`);
  const failure = { severity: "warning", code: "failed-assertion", summary: "Check block assertion failed" } as const;
  const outcome = checkConditions(
    node.config.assertions,
    module.scope(),
    { ...failure, address: module.caller && address },
    diagnostics,
  );
  module.evaluator.checks.report({ kind: "check", block: node.label, address }, "assertion", outcome);
  return true;
}
