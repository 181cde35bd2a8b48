import { compareText } from "../addresses/text-order.ts";
import { identical } from "./identical.ts";
import { compareNumbers, formatBriefly } from "./number.ts";
import { quote } from "./quote.ts";
import type { Value } from "./value.ts";

/**
 * A set's items as Terraform iterates them: known values, then unknowns, then null. Anything that holds an unknown
 * may yet turn out distinct, so it is kept.
 */
export function distinctInOrder(items: readonly Value[]): readonly Value[] {
  if (items.length < 2) return items;
  const seen = new Map<string, Value[]>();
  const kept: { item: Value; key: string }[] = [];
  for (const item of items) {
    const key = item.kind === "string" ? `"${item.value}` : sortKey(item);
    if (item.whollyKnown) {
      const alike = seen.get(key);
      if (alike?.some((other) => identical(item, other))) continue;
      if (alike) alike.push(item);
      else seen.set(key, [item]);
    }
    kept.push({ item, key });
  }
  kept.sort((a, b) => {
    const bySize = a.item.kind === "number" && b.item.kind === "number" && compareNumbers(a.item.value, b.item.value);
    // The text also puts -0 before 0.
    return bySize || rank(a.item) - rank(b.item) || compareText(a.key, b.key);
  });
  return kept.map(({ item }) => item);
}

function rank(item: Value): number {
  if (item.kind === "null") return 2;
  return item.kind === "unknown" ? 1 : 0;
}

/** The text by which Terraform orders compound items. Identical values share it; so may a few others. */
export function sortKey(value: Value): string {
  switch (value.kind) {
    case "unknown":
      return "?";
    case "null":
      return "~";
    case "bool":
      return value.value ? "T" : "F";
    case "number":
      return formatBriefly(value.value);
    case "string":
      return quote(value.value);
    case "list":
    case "set":
      return `[${joined(value.items)}]`;
    case "tuple":
      return `<${joined(value.items)}>`;
    case "object":
      return `<${joined(value.entries.values())}>`;
    case "map":
      return `{${[...value.entries].map(([key, item]) => `${quote(key)}:${sortKey(item)};`).join("")}}`;
  }
}

function joined(items: Iterable<Value>): string {
  let text = "";
  for (const item of items) text += `${sortKey(item)};`;
  return text;
}
