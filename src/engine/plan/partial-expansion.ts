import { compareKeys, formatBlock, type InstanceKey } from "../../addresses/address.ts";
import { isNamed } from "../../config/graph/model.ts";
import type { StoredInstance } from "../../state/model.ts";
import { UNKNOWN } from "../../values/construct.ts";
import type { Phase } from "../evaluate/evaluator.ts";
import { expansionOf, type Member } from "../evaluate/expansion.ts";
import { append } from "../maps.ts";
import type { Selection } from "./selection.ts";

/**
 * Where a plan takes only some instances of a resource, expressions see the others as the state has them, or not at
 * all. A refresh neither adds nor removes any.
 */
export function partialExpansions(
  selection: Selection,
  instances: Iterable<StoredInstance>,
  refreshOnly = false,
): Phase["narrow"] {
  if (!selection.partial && !refreshOnly) return undefined;
  const storedKeys = new Map<string, InstanceKey[]>();
  for (const { address, current } of instances) if (current) append(storedKeys, formatBlock(address), address.key);
  return (block, configured) => {
    const { shape, members } = configured;
    if ((shape !== "list" && shape !== "map") || isNamed(block.node) || !selection.has(block.node)) return configured;
    const frozen = refreshOnly && block.address.mode === "managed";
    const taken = (key: InstanceKey): boolean => !frozen && selection.includes(block.instance(key), block.node);
    const fits = (key: InstanceKey): boolean => typeof key === (shape === "list" ? "number" : "string");
    const kept = (storedKeys.get(block.id) ?? []).filter((key) => fits(key) && !taken(key));
    const keys = [...[...members.keys()].filter(taken), ...kept].sort(compareKeys);
    const last = keys.at(-1);
    const withoutGaps = typeof last === "number" ? Array.from({ length: last + 1 }, (_, index) => index) : keys;
    return expansionOf(
      shape,
      withoutGaps.map((key): Member => members.get(key) ?? { key, each: UNKNOWN, unwanted: true }),
    );
  };
}
