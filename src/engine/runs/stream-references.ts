import type { Node } from "../../config/graph/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Expression } from "../../syntax/tree.ts";
import { children } from "../../syntax/walk.ts";

/** `provisioner.NAME.stdout` is what users of other tools try first. */
export function refuseStreamReferences(node: Node, diagnostics: Diagnostics): void {
  const edges = [...node.edges, ...node.lowered].filter(
    ({ to }) => to.kind === "block" && to.config.mode === "provisioner",
  );
  const pending = [...new Set(edges.flatMap((edge) => edge.expression ?? []))];
  for (const expression of pending) {
    pending.push(...children(expression));
    const step = expression.kind === "splat" ? expression.each : expression;
    if (step.kind !== "attribute" || (step.name !== "stdout" && step.name !== "stderr")) continue;
    if (!isRun(expression.kind === "splat" && step.source.kind === "splatItem" ? expression.source : step.source))
      continue;
    const detail = `What a run prints goes to its log, not to state. Write the value to a file, as in\n\n  my-command > "$STEMFORM_OUTPUT/result"\n\nand read it as .output.result.`;
    diagnostics.push(error(`A run has no ${step.name}`, detail, expression.range));
  }
}

function isRun(expression: Expression): boolean {
  if (expression.kind === "index") return isRun(expression.source);
  return (
    expression.kind === "attribute" && expression.source.kind === "variable" && expression.source.name === "provisioner"
  );
}
