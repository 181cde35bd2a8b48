import { formatInstance } from "../../addresses/address.ts";
import type { ResourceConfig } from "../../config/model.ts";
import { withNotes } from "../../state/edit.ts";
import type { InstanceNotes, StoredObject } from "../../state/model.ts";
import { changedHooks } from "../../state/rollout-hooks.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { rolledBy } from "../evaluate/rollout-sites.ts";
import { provisionsOnCreate } from "../model/block-config.ts";
import { newDeposedKey } from "../model/hashing.ts";
import { memo } from "../model/maps.ts";
import { type Identity, idOf, publicId } from "../model/object-id.ts";
import { DONE, FAILED, type OperationContext, type Result } from "../model/operation-context.ts";
import { deletesForGood, type ResourceChange } from "../model/plan.ts";
import type { StateEdit } from "../ports/state-store.ts";
import { checkPostconditions, checkPreconditions, evaluateResource } from "../providers/configuration.ts";
import { readData } from "../providers/data.ts";
import { storedData, toStored } from "../providers/stored.ts";
import type { Applying } from "./applying.ts";
import { applyObject, deleteObject, replanObject } from "./calls/apply.ts";
import { tolerating } from "./data.ts";
import { runDestroyProvisioners } from "./nested.ts";
import { valueTriggers } from "./triggers.ts";

/** A change of an instance that the configuration has. */
export interface Wanted {
  readonly block: BlockInstance;
  readonly config: ResourceConfig;
  readonly change: ResourceChange;
}

async function triggerHashes(
  { evaluator, recorder }: Applying,
  { block, config, change }: Wanted,
  context: OperationContext,
): Promise<InstanceNotes["triggers"]> {
  if (config.replaceTriggeredBy.length === 0) return undefined;
  const recorded = recorder.object(change.address)?.notes?.triggers;
  return (
    await evaluator.run(context.diagnostics, (own) => valueTriggers(block, config, change.address.key, recorded, own))
  )?.hashes;
}

/** Creates or updates an object. One that has provisioners is stored as tainted until they have passed. */
export async function write(applying: Applying, wanted: Wanted, context: OperationContext): Promise<Result> {
  const { recorder } = applying;
  const { block, config, change } = wanted;
  const { address, provider } = change;
  const updating = change.action === "update";
  const subject = await applying.subjects.at(address, provider, context.diagnostics, block);
  const value = subject && (await evaluateResource(block, address.key, subject));
  if (!subject || !value) return FAILED;
  const prior = updating
    ? { value: change.before, private: change.beforePrivate, identity: change.beforeIdentity }
    : undefined;
  const final = await replanObject(subject, {
    config: value,
    planned: change,
    prior,
    ignoreChanges: config.ignoreChanges,
  });
  if (!final) return FAILED;
  const triggers = await triggerHashes(applying, wanted, context);

  const end = await recorder.begin(updating ? "update" : "create", address);
  const needless = final.change.action === "no-op";
  if (!needless) context.start(updating ? publicId(change.before) : undefined);
  const { object, failed, inDoubt } = await applyObject(subject, final.change, final.config);
  context.releaseSlot();
  const old = updating ? recorder.object(address) : undefined;
  const provisions = !updating && !failed && provisionsOnCreate(config);
  const stored =
    object &&
    toStored(subject, object, {
      tainted: old ? old.tainted : failed || provisions,
      // After a failed update the object may still use what it used before. A needless one changes nothing.
      dependencies: [
        ...(needless && old ? [] : applying.forgotten.dependenciesOf(block.node)),
        ...((failed || needless) && old ? old.dependencies : []),
      ],
      createBeforeDestroy: change.createBeforeDestroy,
      notes: withNotes(old ? old.notes : firstNotes(wanted, provisions, applying), { triggers }),
      unknownKeys: old?.unknownKeys,
    });
  await recorder.record([
    ...(stored ? editsFor(applying, change, stored, idOf(object?.value)) : []),
    ...(inDoubt ? [] : [end]),
  ]);
  if (!object || failed) return FAILED;
  block.set(address.key, object.value);
  const passed =
    provisions ||
    change.resumeFrom !== undefined ||
    (await checkPostconditions(block, address.key, context.diagnostics));
  return { result: passed ? (needless ? "unchanged" : "done") : "failed", objectId: publicId(object.value) };
}

/** A new machine of a rollout is owed its `after` from the moment that it exists. */
function firstNotes({ block, change }: Wanted, provisions: boolean, { plan }: Applying): InstanceNotes {
  const id = formatInstance(change.address);
  const isMachine = (plan.ownership.present.get(id) ?? id) === id;
  const owes = isMachine && rolledBy(block, change.address.key).some(({ site }) => site.config.hooks.after);
  return {
    progress: provisions ? { done: 0, started: false } : undefined,
    hooks: owes ? changedHooks(undefined, { owed: "out" }) : undefined,
  };
}

function editsFor(applying: Applying, change: ResourceChange, stored: StoredObject, id: Identity): StateEdit[] {
  const { deposedKeys, hosts, recorder, records } = applying;
  const { address, provider } = change;
  const machine = formatInstance(address);
  if (change.action === "update") {
    const renamed = typeof id === "string" && id !== idOf(change.before);
    return [
      recorder.put(address, provider, stored),
      ...(renamed ? records.rename(machine, idOf(change.before), id) : []),
    ];
  }
  hosts.forget(machine);
  if (change.action !== "replace" || !change.createBeforeDestroy) return [recorder.put(address, provider, stored)];
  return [
    recorder.depose(address, provider, memo(deposedKeys, change, newDeposedKey), stored),
    ...records.deposeWith(machine),
  ];
}

/** An instance that needs no change still has its conditions checked, and its trigger values recorded. */
export async function confirm(applying: Applying, wanted: Wanted, context: OperationContext): Promise<Result> {
  const { recorder } = applying;
  const { block, change } = wanted;
  const { address } = change;
  const triggers = await triggerHashes(applying, wanted, context);
  const stored = recorder.object(address);
  if (stored && triggers) {
    await recorder.record([
      recorder.put(address, change.provider, { ...stored, notes: withNotes(stored.notes, { triggers }) }),
    ]);
  }
  const passed =
    (await checkPreconditions(block, address.key, context.diagnostics)) &&
    (await checkPostconditions(block, address.key, context.diagnostics));
  return passed ? DONE : FAILED;
}

export async function read(
  { recorder, subjects }: Applying,
  { block, config, change }: Wanted,
  context: OperationContext,
): Promise<Result> {
  const { address, provider } = change;
  const passed = await tolerating(block, config, context.diagnostics, async (diagnostics) => {
    const subject = await subjects.at(address, provider, diagnostics, block);
    const value = subject && (await evaluateResource(block, address.key, subject));
    if (!subject || !value) return false;
    context.start();
    const result = await readData(subject, value);
    context.releaseSlot();
    if (!result) return false;
    await recorder.record([recorder.put(address, provider, storedData(subject, result))]);
    block.set(address.key, result);
    return checkPostconditions(block, address.key, diagnostics);
  });
  return passed ? { result: "done", objectId: publicId(block.value(address.key)) } : FAILED;
}

/** Deletes or forgets an object: a current one, a deposed one, or the old half of a replacement. */
export async function remove(applying: Applying, change: ResourceChange, context: OperationContext): Promise<Result> {
  const { recorder } = applying;
  const { address, provider } = change;
  const deposed = change.deposed ?? applying.deposedKeys.get(change);
  const stored = recorder.object(address, deposed);
  const objectId = publicId(change.before);
  if (!stored || change.action === "forget" || change.keepOld) {
    context.start(objectId);
    await recorder.record([recorder.put(address, provider, undefined, deposed)]);
    return DONE;
  }
  const subject = await applying.subjects.at(address, provider, context.diagnostics);
  if (!subject) return FAILED;
  const end = await recorder.begin("delete", address);
  context.start(objectId);
  // As in Terraform, a tainted or deposed object goes without its destroy-time provisioners.
  const prepared =
    stored.tainted || deposed !== undefined ? DONE : await runDestroyProvisioners(applying, change, context);
  if (prepared.result === "failed") {
    await recorder.record([end]);
    return prepared;
  }
  const { object, failed, inDoubt } = await deleteObject(subject, change);
  context.releaseSlot();
  const isGone = !object && deletesForGood(change);
  await recorder.record([
    recorder.put(address, provider, object && toStored(subject, object, stored), deposed),
    ...(isGone ? applying.records.dropWith(formatInstance(address)) : []),
    ...(inDoubt ? [] : [end]),
  ]);
  return failed ? FAILED : DONE;
}
