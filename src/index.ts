export { formatInstance as formatAddress, type InstanceAddress } from "./addresses/address.ts";
export { type Diagnostic, formatDiagnostics, type SourceLocation } from "./api/library/diagnostics.ts";
export type { EngineEvent, Step } from "./api/library/events.ts";
export {
  type ApplyOptions,
  type ApplyResult,
  apply,
  type PlanResult,
  plan,
  type RunOptions,
  type RunResult,
  run,
  type ValidateResult,
  type VerifyResult,
  validate,
  verify,
} from "./api/library/operations.ts";
export type { Options, PlanningOptions } from "./api/library/options.ts";
export type { Plan, ResourceChange, RunChange } from "./api/library/plan.ts";
export { formatPlan, type PlanJson, planJson } from "./api/library/plan-views.ts";
export type { PlainValue } from "./api/options.ts";
export { toPlain } from "./api/plain-values.ts";
export { VERSION } from "./api/version.ts";
export type { Value } from "./values/value.ts";
