import { withComputedBlocksUnset } from "../../../schema/computed-blocks.ts";
import { type IgnoreChanges, ignoringChanges, keepPaths } from "../../../schema/ignore-changes.ts";
import { impliedType } from "../../../schema/implied-type.ts";
import { planFaults } from "../../../schema/plan-validity.ts";
import { proposedObject } from "../../../schema/proposed.ts";
import { sameSensitivity, sensitivePaths } from "../../../schema/sensitivity.ts";
import { isWriteOnly, sensitivePathsKeeping, withoutWriteOnly } from "../../../schema/write-only.ts";
import { nullValue } from "../../../values/construct.ts";
import { equals } from "../../../values/equality.ts";
import { unmarkDeep } from "../../../values/marks.ts";
import { formatPath, pathsEqual, valueAt } from "../../../values/path.ts";
import type { Path, Value } from "../../../values/value.ts";
import type { Action, ActionReason, ResourceChange } from "../../model/plan.ts";
import type { RemoteObject } from "../../ports/provider.ts";
import { identityIn, received } from "../../providers/received.ts";
import { type LiveObject, reportFaults, reportProblems, type Subject } from "../../providers/subject.ts";
import { validateConfig } from "../../providers/validate.ts";

export interface PlanInput {
  /** With its marks. */
  readonly config: Value;
  readonly prior: LiveObject | undefined;
  readonly tainted: boolean;
  readonly forceReplace: ActionReason | undefined;
  readonly ignoreChanges: IgnoreChanges;
  readonly createBeforeDestroy: boolean;
  readonly plannedPrivate?: Uint8Array | undefined;
}

type Planned = RemoteObject & { readonly requiresReplace: readonly Path[] };

const INVALID_PLAN = "Provider produced invalid plan";

export async function planObject(subject: Subject, input: PlanInput): Promise<ResourceChange | undefined> {
  if (!(await validateConfig(subject, input.config))) return undefined;
  const { block } = subject.schema;
  const existing = input.prior?.value.kind === "null" ? undefined : input.prior;
  const nothing = { value: nullValue(impliedType(block)), private: undefined, identity: undefined };
  // A tainted object is no basis for a plan: its successor is planned as if it were the first.
  const prior = existing && !input.tainted ? existing : nothing;
  const config = ignoringChanges(block, prior.value, input.config, input.ignoreChanges);
  const before = unmarkDeep(prior.value);
  let planned = await askProvider(
    subject,
    { ...prior, value: before },
    config,
    input.ignoreChanges,
    input.plannedPrivate,
  );
  const replacePaths = planned && changedPaths(subject, before, planned);
  if (!planned || !replacePaths) return undefined;

  let action: Action = "replace";
  let reason = input.forceReplace;
  let sensitive = sensitivePaths(config);
  if (!existing) {
    action = "create";
    // Terraform's plans give this one reason for a new instance too.
    if (reason !== "replace_by_triggers") reason = undefined;
  } else if (input.tainted) {
    if (reason !== "replace_by_triggers") reason = "replace_because_tainted";
  } else if (reason || replacePaths.length > 0) {
    reason ??= "replace_because_cannot_update";
    // The new object follows the configuration as written, whatever was ignored for the old one.
    planned = await askProvider(subject, { ...nothing, private: planned.private }, input.config, undefined);
    if (!planned) return undefined;
    if (config !== input.config) sensitive = [...sensitive, ...sensitivePaths(input.config)];
  } else {
    action = isEqual(planned.value, before) ? "no-op" : "update";
    sensitive = sensitivePathsKeeping(prior.value, config);
  }
  const after = received(subject, planned.value, sensitive);
  if (action === "no-op" && !sameSensitivity(prior.value, after)) action = "update";
  return {
    address: subject.address,
    provider: subject.providerAddress,
    action,
    reason,
    createBeforeDestroy: input.createBeforeDestroy,
    before: (existing ?? nothing).value,
    after,
    replacePaths,
    private: planned.private,
    beforePrivate: existing?.private,
    beforeIdentity: existing?.identity,
    afterIdentity: identityIn(planned.identity),
  };
}

/** The caller adds the reason, and `createBeforeDestroy` as stored. */
export async function planDelete(subject: Subject, prior: LiveObject): Promise<ResourceChange | undefined> {
  const { address, provider, schema, meta, diagnostics } = subject;
  const nothing = nullValue(impliedType(schema.block));
  let plannedPrivate = prior.private;
  if (provider.schema.plansDestroy && prior.value.kind !== "null") {
    const current = { ...prior, value: unmarkDeep(prior.value) };
    const reply = await provider.plan({ type: address.type, prior: current, proposed: nothing, config: nothing, meta });
    if (reportProblems(reply.problems, subject, diagnostics, "provider-failure")) return undefined;
    const faults = reply.value.kind === "null" ? [] : ["the object is planned to remain"];
    if (reportFaults(subject, INVALID_PLAN, "planning to delete", faults)) return undefined;
    plannedPrivate = reply.private;
  }
  return {
    address,
    provider: subject.providerAddress,
    action: prior.value.kind === "null" ? "no-op" : "delete",
    createBeforeDestroy: false,
    before: prior.value,
    after: nothing,
    replacePaths: [],
    private: plannedPrivate,
    beforePrivate: prior.private,
    beforeIdentity: prior.identity,
  };
}

/** `ignored` is undefined for the second plan of a replacement, whose warnings would repeat those of the first. */
async function askProvider(
  subject: Subject,
  prior: RemoteObject,
  marked: Value,
  ignored: IgnoreChanges | undefined,
  plannedPrivate?: Uint8Array,
): Promise<Planned | undefined> {
  const { address, provider, schema, meta, diagnostics } = subject;
  const config = withComputedBlocksUnset(schema.block, unmarkDeep(marked));
  const proposed = proposedObject(schema.block, prior.value, config);
  const reply = await provider.plan({ type: address.type, prior, proposed, config, meta, plannedPrivate });
  const problems = ignored ? reply.problems : reply.problems.filter(({ severity }) => severity === "error");
  if (reportProblems(problems, subject, diagnostics, "unplannable")) return undefined;
  let { value } = reply;
  if (value.kind !== "object") {
    reportFaults(subject, INVALID_PLAN, "planning", [`the planned object is ${value.kind}`]);
    return undefined;
  }
  if (ignored && !reply.legacy) {
    const faults = planFaults(schema.block, prior.value, config, value);
    if (reportFaults(subject, INVALID_PLAN, "planning", faults)) return undefined;
  } else if (ignored && prior.value.kind !== "null") {
    // The old SDK breaks the rules routinely, and puts its defaults back into what was ignored.
    value = ignored === "all" ? prior.value : keepPaths(prior.value, value, ignored);
  }
  return { ...reply, value: withoutWriteOnly(value, schema.block) };
}

/** Providers list paths that would force a replacement if they changed. Only those that do change count. */
function changedPaths(subject: Subject, before: Value, planned: Planned): Path[] | undefined {
  const changed: Path[] = [];
  if (before.kind === "null") return changed;
  const faults: string[] = [];
  for (const path of planned.requiresReplace) {
    const old = valueAt(before, path);
    const now = valueAt(planned.value, path) ?? unknownAbove(planned.value, path);
    if (!old && !now) {
      faults.push(`${formatPath(path)} is said to force a replacement, and does not exist`);
      continue;
    }
    const same = old && now ? isEqual(old, now) : (old ?? now)?.kind === "null";
    const differs = !same || isWriteOnly(subject.schema.block, path);
    if (differs && !changed.some((other) => pathsEqual(other, path))) changed.push(path);
  }
  return reportFaults(subject, INVALID_PLAN, "planning", faults) ? undefined : changed;
}

function unknownAbove(value: Value, path: Path): Value | undefined {
  return path.map((_, length) => valueAt(value, path.slice(0, length))).find((found) => found?.kind === "unknown");
}

export function isEqual(left: Value, right: Value): boolean {
  if (!left.whollyKnown || !right.whollyKnown) return false;
  const result = equals(left, right);
  return result.kind === "bool" && result.value;
}
