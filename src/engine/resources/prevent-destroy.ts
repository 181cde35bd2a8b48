import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import type { ResourceConfig } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { evaluateAs } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import { BOOL } from "../../values/type.ts";
import type { Planning } from "../dependencies/planning.ts";
import { resourceConfig } from "../model/block-config.ts";

/** Undefined while it is unknown. */
export function preventsDestroy(
  { preventDestroy }: ResourceConfig,
  scope: Scope,
  diagnostics: Diagnostics,
): boolean | undefined {
  if (typeof preventDestroy === "boolean") return preventDestroy;
  const value = evaluateAs(preventDestroy, BOOL, scope, diagnostics);
  if (value.kind === "null" || value.marks) {
    const detail = "It must be true or false, and neither sensitive nor ephemeral, since the plan gives it away.";
    diagnostics.push(error("Invalid value for prevent_destroy", detail, preventDestroy.range));
  }
  return value.kind === "bool" ? value.value : undefined;
}

/** Reports an instance that `prevent_destroy` guards, or may. */
export async function refusesDestroy(
  { evaluator, options, session }: Planning,
  address: InstanceAddress,
): Promise<boolean> {
  if (options.ignorePreventDestroy) return false;
  const block = evaluator.blockAt(address);
  const config = resourceConfig(block?.node);
  if (!block || !config?.preventDestroy || !config.destroy) return false;
  const allowed = await evaluator.run(session.diagnostics, (diagnostics) => {
    const prevents = preventsDestroy(config, block.module.scope(), diagnostics);
    if (prevents === false || diagnostics.some(({ severity }) => severity === "error")) return true;
    const reason = prevents
      ? "which has prevent_destroy set. Unset that"
      : "whose prevent_destroy is not known while planning. Make that known";
    const detail = `The plan would destroy ${formatInstance(address)}, ${reason}, or narrow the plan with -target or -exclude.`;
    diagnostics.push(error("Instance cannot be destroyed", detail, config.range));
    return false;
  });
  return !allowed;
}
