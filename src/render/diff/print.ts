import { quote } from "../../values/quote.ts";
import { arrow, forcesReplacement, type Layout, margin, unchangedNote } from "./layout.ts";
import type { Diff } from "./model.ts";
import { printPrimitive } from "./print-primitive.ts";

type Of<Kind> = Diff & { readonly kind: Kind };

/** These identify an object, so they are shown even when unchanged. */
const IDENTIFYING = new Set(["id", "name", "tags"]);

function attributeName(name: string): string {
  return /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(name) ? name : quote(name);
}

/** The text after `name = `. `bare` leaves out the `-> null` of a removal, where the context already says so. */
export function printDiff(diff: Diff, depth: number, layout: Layout, bare = false): string {
  const gone = diff.action === "delete" && !bare ? ` ${layout.style.dim("-> null")}` : "";
  const forces = forcesReplacement(diff, layout);
  switch (diff.kind) {
    case "primitive":
      return printPrimitive(diff, depth, layout, gone, printDiff);
    case "unknown":
      return `${diff.before ? printDiff(diff.before, depth, layout, true) + arrow(layout) : ""}(known after apply)${forces}`;
    case "write-only":
      return `(write-only attribute)${gone}${forces}`;
    case "sensitive":
      if (!diff.block) return `(sensitive value)${gone}${forces}`;
      return enclose("{}", diff, `${margin(depth + 1, "no-op", layout)}# Its contents are sensitive.\n`, depth, layout);
    case "retyped":
      return [diff.before, diff.after].map((side) => printDiff(side, depth, layout, true)).join(arrow(layout)) + forces;
    case "list":
    case "set":
      if (diff.items.length === 0) return `[]${gone}${forces}`;
      return enclose("[]", diff, printItems(diff, depth + 1, layout), depth, layout) + gone;
    case "map":
    case "object":
      if (diff.entries.size === 0) return `{}${gone}${forces}`;
      return enclose("{}", diff, printEntries(diff, diff.entries, depth + 1, layout), depth, layout) + gone;
    case "block":
      if (diff.attributes.size === 0 && diff.blocks.length === 0) return `{}${forces}`;
      return enclose("{}", diff, printBody(diff, depth + 1, layout), depth, layout);
  }
}

function enclose(brackets: string, diff: Diff, body: string, depth: number, layout: Layout): string {
  return `${brackets[0]}${forcesReplacement(diff, layout)}\n${body}${margin(depth, "no-op", layout)}${brackets[1]}`;
}

/** The start of a child's line, after a warning if it becomes sensitive or stops being so. */
function lineStart(diff: Diff, depth: number, layout: Layout): string {
  const start = margin(depth, diff.action, layout);
  if (diff.kind !== "sensitive" || diff.was === diff.is || diff.action !== "update") return start;
  const change = `this ${diff.block ? "block" : "value"} will ${diff.is ? "be" : "no longer be"} marked as sensitive.`;
  const note = `# ${layout.style.yellow("Warning:")} ${change}${diff.same ? " It is otherwise unchanged." : ""}`;
  return `${"    ".repeat(depth)}  ${note}\n${start}`;
}

function printItems({ kind, nested, items }: Of<"list" | "set">, depth: number, layout: Layout): string {
  const changed = (index: number): boolean => (items[index]?.action ?? "no-op") !== "no-op";
  // A plain list shows the neighbours of a change, so that its position is clear.
  const inContext = kind === "list" && !nested;
  const whole = { ...layout, showUnchanged: true };
  let text = "";
  let hidden = 0;
  for (const [index, item] of items.entries()) {
    if (!layout.showUnchanged && !changed(index) && !(inContext && (changed(index - 1) || changed(index + 1)))) {
      hidden++;
      continue;
    }
    if (inContext) {
      text += unchangedNote(hidden, "element", depth, layout);
      hidden = 0;
    }
    text += `${lineStart(item, depth, layout)}${printDiff(item, depth, changed(index) ? layout : whole, true)},\n`;
  }
  return text + unchangedNote(hidden, "element", depth, layout);
}

function printEntries(
  parent: Of<"map" | "object" | "block">,
  entries: ReadonlyMap<string, Diff>,
  depth: number,
  layout: Layout,
): string {
  const isMap = parent.kind === "map";
  const nested = parent.kind === "block" || parent.nested;
  const bare = isMap ? nested || parent.action === "delete" : !nested;
  const labels = [...entries.keys()].map((key) => (isMap ? quote(key) : attributeName(key)));
  const width = isMap && nested ? 0 : labels.reduce((widest, label) => Math.max(widest, label.length), 0);
  let text = "";
  let hidden = 0;
  for (const [index, [key, entry]] of [...entries].entries()) {
    const own = !isMap && IDENTIFYING.has(key) ? { ...layout, showUnchanged: true } : layout;
    if (entry.action === "no-op" && !own.showUnchanged) {
      hidden++;
      continue;
    }
    const value = printDiff(entry, depth, own, bare);
    text += `${lineStart(entry, depth, layout)}${labels[index]?.padEnd(width)} = ${value}${isMap && nested ? "," : ""}\n`;
  }
  return text + unchangedNote(hidden, isMap ? "element" : "attribute", depth, layout);
}

function printBody(block: Of<"block">, depth: number, layout: Layout): string {
  let text = printEntries(block, block.attributes, depth, layout);
  let hidden = 0;
  let previous: string | undefined;
  for (const { name, label, diff } of block.blocks) {
    if (diff.action === "no-op" && !layout.showUnchanged) {
      hidden++;
      continue;
    }
    if (name !== previous && block.attributes.size > 0) text += "\n";
    previous = name;
    const header = label === undefined ? attributeName(name) : `${attributeName(name)} ${quote(label)}`;
    text += `${lineStart(diff, depth, layout)}${header} ${printDiff(diff, depth, layout)}\n`;
  }
  return hidden === 0 ? text : `${text}\n${unchangedNote(hidden, "block", depth, layout)}`;
}
