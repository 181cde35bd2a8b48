import type { ResourceConfig } from "../../config/model.ts";
import { withNotes } from "../../state/edit.ts";
import type { StoredObject } from "../../state/model.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { ActionReason, ResourceChange } from "../model/plan.ts";
import { evaluateResource } from "../providers/configuration.ts";
import type { LiveObject, Subject } from "../providers/subject.ts";
import { planObject } from "./calls/plan.ts";
import { triggeredByResource, valueTriggers, withoutOwedTriggers } from "./triggers.ts";

/** What it takes to bring one refreshed instance in line with its configuration. */
export async function planChange(
  planning: Planning,
  block: BlockInstance,
  config: ResourceConfig,
  subject: Subject,
  prior: LiveObject | undefined,
): Promise<ResourceChange | undefined> {
  const { draft, evaluator, options, orphans } = planning;
  const { key } = subject.address;
  const id = block.instanceId(key);
  const stored = draft.instances.get(id)?.current;
  const value = await evaluateResource(block, key, subject);
  if (!value) return undefined;
  let forceReplace: ActionReason | undefined = draft.requested.has(id) ? "replace_by_request" : undefined;
  if (config.replaceTriggeredBy.length > 0) {
    const triggered = await evaluator.run(subject.diagnostics, (own) => {
      const byValue = valueTriggers(block, config, key, stored?.notes?.triggers, own).changed;
      return triggeredByResource(draft, block, config, key, own) || byValue;
    });
    if (triggered === undefined) return undefined;
    if (triggered) forceReplace = "replace_by_triggers";
  }
  const progress = stored?.tainted && !forceReplace ? stored.notes?.progress : undefined;
  const resumeFrom = progress && (options.resume || !progress.started) ? progress.done : undefined;
  const tainted = (stored?.tainted ?? false) && resumeFrom === undefined;
  const createBeforeDestroy = planning.createBeforeDestroy.has(block.node);
  const { ignoreChanges } = config;
  const change = await planObject(subject, {
    config: value,
    prior,
    tainted,
    forceReplace,
    ignoreChanges,
    createBeforeDestroy,
  });
  if (!change) return undefined;
  if (change.action === "replace") {
    return { ...change, keepOld: config.destroy ? undefined : true, resumable: progress && tainted ? true : undefined };
  }
  if (stored && change.action === "no-op")
    draft.store(
      subject.address,
      subject.providerAddress,
      restated(stored, orphans.dependenciesOf(block.node), block, config, change),
    );
  return resumeFrom === undefined ? change : { ...change, resumeFrom };
}

/** An object that needs no change still takes on what the configuration now says of its order. */
function restated(
  stored: StoredObject,
  dependencies: readonly string[],
  block: BlockInstance,
  config: ResourceConfig,
  change: ResourceChange,
): StoredObject {
  const { notes } = stored;
  return {
    ...stored,
    dependencies,
    createBeforeDestroy: change.createBeforeDestroy,
    notes: notes?.triggers ? withNotes(notes, { triggers: withoutOwedTriggers(block, config, notes.triggers) }) : notes,
  };
}
