import { compareText } from "../../addresses/text-order.ts";
import { sortedMap } from "../../values/type.ts";

/** Terraform's formats leave out what is empty. */
export function listOrNothing<T>(items: readonly T[]): readonly T[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** In key order, as Go writes a map. */
export function mapOrNothing<T>(
  entries: Iterable<readonly [string, T]>,
  describe: (item: T, key: string) => unknown,
): ReadonlyMap<string, unknown> | undefined {
  const map = sortedMap([...entries].map(([key, item]) => [key, describe(item, key)] as const));
  return map.size > 0 ? map : undefined;
}

export function sortedBy<T>(items: Iterable<T>, key: (item: T) => string): T[] {
  return [...items]
    .map((item) => ({ item, text: key(item) }))
    .sort((left, right) => compareText(left.text, right.text))
    .map(({ item }) => item);
}
