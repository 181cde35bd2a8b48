import { compareKeys, formatBlock, type InstanceKey } from "../../addresses/address.ts";
import { isNamed } from "../../config/graph/model.ts";
import type { StoredInstance } from "../../state/model.ts";
import { UNKNOWN } from "../../values/construct.ts";
import type { Phase } from "../evaluate/evaluator.ts";
import { expansionOf, type Member } from "../evaluate/expansion.ts";
import { append } from "../model/maps.ts";
import type { Selection } from "./selection.ts";

/** How a plan that only refreshes sees what the next apply would make: new instances, and the outputs of runs. */
export interface Unapplied {
  readonly seenAs: "stored" | "unknown";
  /** Set once that has made a difference. */
  met: boolean;
}

/**
 * Where a plan takes only some instances of a resource, expressions see the others as the state has them, or not at
 * all. A refresh, which gives `unapplied`, removes none.
 */
export function partialExpansions(
  selection: Selection,
  instances: ReadonlyMap<string, StoredInstance>,
  unapplied?: Unapplied,
): Phase["narrow"] {
  if (!selection.partial && !unapplied) return undefined;
  const storedKeys = new Map<string, InstanceKey[]>();
  for (const { address, current } of instances.values())
    if (current) append(storedKeys, formatBlock(address), address.key);
  return (block, configured) => {
    const { shape, members } = configured;
    if ((shape !== "list" && shape !== "map") || isNamed(block.node) || !selection.has(block.node)) return configured;
    if (!unapplied && selection.keepsAllKeys(block.node)) return configured;
    const refreshed = block.address.mode === "managed" ? unapplied : undefined;
    const isChosen = (key: InstanceKey): boolean => selection.includes(block.instance(key), block.node);
    const exists = (key: InstanceKey): boolean => instances.get(block.instanceId(key))?.current !== undefined;
    const fits = (key: InstanceKey): boolean => typeof key === (shape === "list" ? "number" : "string");
    const kept = (storedKeys.get(block.id) ?? []).filter(
      (key) => fits(key) && (refreshed ? exists(key) : !isChosen(key)),
    );
    const chosen = [...members.keys()].filter(isChosen);
    const keys = new Set(refreshed?.seenAs === "stored" ? kept : [...chosen, ...kept]);
    if (refreshed && chosen.some((key) => !keys.has(key))) refreshed.met = true;
    const sorted = [...keys].sort(compareKeys);
    const last = sorted.at(-1);
    const withoutGaps = typeof last === "number" ? Array.from({ length: last + 1 }, (_, index) => index) : sorted;
    // An instance that this plan deletes leaves a gap, where its stored value must not show.
    for (const key of withoutGaps) {
      if (!keys.has(key) && !members.has(key)) block.set(key, block.module.evaluator.placeholder(block.node));
    }
    return expansionOf(
      shape,
      withoutGaps.map((key): Member => members.get(key) ?? { key, each: UNKNOWN, unwanted: true }),
    );
  };
}
