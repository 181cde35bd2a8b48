import type { Node } from "../../config/graph/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { checkConditions } from "./conditions.ts";
import type { ModuleInstance } from "./module-instance.ts";

const UNDECIDED = {
  summary: "Check block assertion known after apply",
  detail: "A plan cannot decide this condition. Let the run block apply, or list the check in its expect_failures.",
};

/** Evaluates a node even if nothing reads it, for its errors and conditions. A `check` block only ever warns. */
export function force(node: Node, module: ModuleInstance, diagnostics: Diagnostics): true {
  if (node.kind === "variable") module.variable(node.config);
  if (node.kind === "local") module.local(node.config);
  if (node.kind === "output") module.output(node.config);
  if (node.kind !== "check") return true;
  const address = module.qualify(`check.${node.config.name}`);
  const failure = { severity: "warning", code: "failed-assertion", summary: "Check block assertion failed" } as const;
  const about = { ...failure, address: module.caller && address, checked: address };
  // A test must not pass on a check that nothing has decided.
  const isTestPlan = module.evaluator.context.substitutes && module.evaluator.phase.kind === "plan";
  const ifUnknown = isTestPlan ? { ...about, ...UNDECIDED } : undefined;
  const outcome = checkConditions(node.config.assertions, module.scope(), about, diagnostics, ifUnknown);
  module.evaluator.checks.report({ kind: "check", block: node.label, address }, "assertion", outcome);
  return true;
}
