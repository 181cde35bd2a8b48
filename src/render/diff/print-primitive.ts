import { JsonError, MAX_DECODED_DEPTH, parseJson } from "../../values/json.ts";
import { impliedValue } from "../../values/json-codec.ts";
import { quote } from "../../values/quote.ts";
import { DYNAMIC } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { printable } from "../text.ts";
import { align } from "./align.ts";
import { compareValues } from "./compare.ts";
import { arrow, forcesReplacement, type Layout, margin } from "./layout.ts";
import type { Diff, DiffAction } from "./model.ts";
import { fingerprint } from "./sides.ts";

type Primitive = Diff & { readonly kind: "primitive" };
type Print = (diff: Diff, depth: number, layout: Layout, bare?: boolean) => string;

/** Strings that hold JSON are compared by their structure, and those of several lines by their lines. */
export function printPrimitive(diff: Primitive, depth: number, layout: Layout, gone: string, print: Print): string {
  const { before, after, action } = diff;
  const forces = forcesReplacement(diff, layout);
  const [from, to] = [embeddedJson(before), embeddedJson(after)];
  if ((from || !before) && (to || !after) && (from || to)) {
    const inner = compareValues({ before: from, after: to, replacing: [] }, DYNAMIC);
    const reformatted = inner.action === "no-op" && action === "update";
    const text = print(inner, depth + 1, reformatted ? { ...layout, showUnchanged: true } : layout, true);
    const note = reformatted ? " # whitespace changes" : "";
    if (!text.includes("\n")) return `jsonencode(${text})${gone}${note}${forces}`;
    const start = margin(depth + 1, inner.action === "update" ? "update" : "no-op", layout);
    return `jsonencode(${note}\n${start}${text}${forces}\n${margin(depth, "no-op", layout)})${gone}`;
  }
  const allText = [before, after].every((side) => side === undefined || side.kind === "string");
  if (allText && !from && !to && (isMultiline(before) || isMultiline(after))) {
    const body = printLines(linesOf(before), linesOf(after), action, depth + 1, layout);
    return `<<-EOT${forces}\n${body}${margin(depth, "no-op", layout)}EOT${gone}`;
  }
  if (action !== "update") return `${literal(after ?? before, layout)}${gone}${forces}`;
  const alone = (side: Partial<Primitive>): string =>
    printPrimitive({ ...diff, replaces: false, ...side }, depth, layout, "", print);
  const [old, fresh] = [alone({ action: "delete", after: undefined }), alone({ action: "create", before: undefined })];
  return old + arrow(layout) + fresh + forces;
}

function literal(value: Value | undefined, { style }: Layout): string {
  if (value === undefined || value.kind === "null") return style.dim("null");
  return value.kind === "string" ? quote(value.value) : fingerprint(value);
}

function embeddedJson(value: Value | undefined): Value | undefined {
  if (value?.kind !== "string" || !/^[[{]/.test(value.value)) return undefined;
  try {
    return impliedValue(parseJson(value.value, MAX_DECODED_DEPTH));
  } catch (cause) {
    if (cause instanceof JsonError) return undefined;
    throw cause;
  }
}

function isMultiline(value: Value | undefined): boolean {
  return value?.kind === "string" && value.value.includes("\n");
}

function linesOf(value: Value | undefined): string[] {
  return value?.kind === "string" ? value.value.trim().split("\n") : [];
}

export function printLines(
  before: readonly string[],
  after: readonly string[],
  action: DiffAction,
  depth: number,
  layout: Layout,
): string {
  const line = (text: string | undefined, change: DiffAction): string =>
    `${margin(depth, change, layout)}${printable(text?.replace(/\r$/, "") ?? "")}\n`;
  if (action !== "update") return (action === "delete" ? before : after).map((text) => line(text, "no-op")).join("");
  return align(before, after)
    .map(([from, to]) => {
      if (to === undefined) return line(before[from ?? -1], "delete");
      return line(after[to], from === undefined ? "create" : "no-op");
    })
    .join("");
}
