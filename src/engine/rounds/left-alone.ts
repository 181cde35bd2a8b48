import { formatInstance, formatStatic } from "../../addresses/address.ts";
import { withNotes } from "../../state/edit.ts";
import type { State } from "../../state/model.ts";
import type { Planning } from "../dependencies/planning.ts";
import { resourceConfig } from "../model/block-config.ts";
import { lazy } from "../model/maps.ts";
import { owedTriggers } from "../resources/triggers.ts";

/** Only its provider can move an object to another type, so a deferred one stays where it was. */
export function revertTypeMoves({ deferrals, draft }: Planning, previous: State): void {
  for (const [id, origin] of draft.origins) {
    const [moved, original] = [draft.instances.get(id), previous.instances.get(formatInstance(origin))];
    if (!moved || !original || origin.type === moved.address.type || !deferrals.keeperOf(moved)) continue;
    draft.instances.delete(id);
    draft.instances.set(formatInstance(origin), original);
  }
}

/**
 * A later plan no longer sees this round's change to a resource in a deferred block's `replace_triggered_by`. So the
 * deferred objects get a note of the value before it, which outlasts a kill. Call it inside `Evaluator.attempt`.
 */
export function noteOwedTriggers({ deferrals, draft, evaluator, session }: Planning): void {
  const before = lazy(() =>
    evaluator.quietCopy((block, key) => {
      const id = block.instanceId(key);
      return draft.changes.get(id)?.before ?? session.storedValue(draft.instances.get(id));
    }),
  );
  for (const { address, provider, current } of [...draft.instances.values()]) {
    const node = session.graph.blocks.get(formatStatic(address));
    const config = deferrals.has(node) ? resourceConfig(node) : undefined;
    if (!current || !config?.replaceTriggeredBy.length) continue;
    const [block, earlier] = [evaluator.blockAt(address), before().blockAt(address)];
    const owed = block && earlier ? owedTriggers(draft, block, earlier, config, address.key) : [];
    if (owed.length === 0) continue;
    const triggers = new Map([...owed, ...(current.notes?.triggers ?? [])]);
    draft.store(address, provider, { ...current, notes: withNotes(current.notes, { triggers }) });
  }
}
