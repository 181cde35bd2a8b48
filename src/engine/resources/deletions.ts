import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { StoredInstance, StoredObject } from "../../state/model.ts";
import { nullValue } from "../../values/construct.ts";
import type { Planning } from "../dependencies/planning.ts";
import { removalOf } from "../dependencies/removals.ts";
import { resourceConfig } from "../model/block-config.ts";
import { type ActionReason, objectKey } from "../model/plan.ts";
import type { LiveObject, Subject } from "../providers/subject.ts";
import { planDelete } from "./calls/plan.ts";
import { upgradeObject } from "./calls/upgrade.ts";
import { refusesDestroy } from "./prevent-destroy.ts";
import { refreshStored } from "./refresh.ts";

function objectsOf(
  planning: Planning,
  instance: StoredInstance,
  withCurrent: boolean,
): [string | undefined, StoredObject][] {
  const { address } = instance;
  const { postponed } = planning.deferrals.decisions;
  return [
    ...(withCurrent && instance.current ? [[undefined, instance.current] as [undefined, StoredObject]] : []),
    ...(instance.deposed.size > 0 && planning.selection.takesDeposed(address) ? instance.deposed : []),
  ].filter(([deposed]) => !postponed.has(objectKey({ address, deposed })));
}

async function subjectOf(planning: Planning, { address, provider }: StoredInstance): Promise<Subject | undefined> {
  const { evaluator, subjects } = planning;
  const block = evaluator.blockAt(address);
  // Which of a provider's instances made an object is known to the state alone.
  const configured = block && !block.node.provider?.key ? await subjects.providerOf(block, address.key) : undefined;
  return subjects.at(address, configured ?? provider);
}

/** Refreshes what the configuration no longer wants of an instance and, in a normal plan, plans its end. */
export async function planLeftovers(planning: Planning, instance: StoredInstance, wanted: boolean): Promise<boolean> {
  const { draft, options } = planning;
  const { address } = instance;
  if (address.mode !== "managed") {
    if (!wanted) draft.instances.delete(formatInstance(address));
    return true;
  }
  for (const [deposed, object] of objectsOf(planning, instance, !wanted)) {
    const subject = await subjectOf(planning, instance);
    if (!subject) return false;
    const live = await refreshStored(planning, subject, object, deposed);
    if (!live) return false;
    if (options.mode !== "normal" || live.value.kind === "null") continue;
    const reason = deposed === undefined ? deleteReason(planning, address) : undefined;
    if (!(await planEnd(planning, subject, live, object, deposed, reason))) return false;
  }
  return true;
}

async function planEnd(
  planning: Planning,
  subject: Subject,
  live: LiveObject,
  stored: StoredObject,
  deposed: string | undefined,
  reason: ActionReason | undefined,
): Promise<boolean> {
  const { draft, session } = planning;
  const { address } = subject;
  const id = formatInstance(address);
  const node = session.graph.blocks.get(formatStatic(address));
  const config = resourceConfig(node);
  const keep = config
    ? !config.destroy
    : removalOf(session.context.configuration.root, address)?.removed.destroy === false;
  const common = {
    previousAddress: draft.origins.get(id),
    deposed,
    reason,
    createBeforeDestroy: deposed !== undefined || stored.createBeforeDestroy,
  };
  if (keep) {
    const values = { before: live.value, after: nullValue(live.value.type), replacePaths: [] };
    draft.addResource({ address, provider: subject.providerAddress, action: "forget", ...values, ...common });
    return true;
  }
  const change = await planDelete(subject, live);
  if (change) draft.addResource({ ...change, ...common });
  return change !== undefined && (deposed !== undefined || !(await refusesDestroy(planning, address)));
}

function deleteReason({ evaluator, draft }: Planning, address: InstanceAddress): ActionReason {
  const block = evaluator.blockAt(address);
  const moved = draft.origins.has(formatInstance(address));
  if (!block) return moved ? "delete_because_no_move_target" : "delete_because_no_resource_config";
  if (!block.module.isCalled()) return "delete_because_no_module";
  const kind = block.node.config.repetition?.kind;
  if (typeof address.key === "number" && kind === "count") return "delete_because_count_index";
  if (typeof address.key === "string" && kind === "for_each") return "delete_because_each_key";
  return address.key === undefined && kind === "enabled"
    ? "delete_because_enabled_false"
    : "delete_because_wrong_repetition";
}

/** Plans the end of an instance that the refresh before a destroy has seen, or has left out. */
export async function planDestroy(planning: Planning, instance: StoredInstance): Promise<boolean> {
  for (const [deposed, object] of objectsOf(planning, instance, true)) {
    const subject = await subjectOf(planning, instance);
    const live = subject && (await upgradeObject(subject, object));
    if (!subject || !live || !(await planEnd(planning, subject, live, object, deposed, undefined))) return false;
  }
  return true;
}
