import type { Style } from "../style.ts";
import type { Diff, DiffAction } from "./model.ts";

export interface Layout {
  readonly style: Style;
  /** False for a state, which has no column for `+`, `-` and `~`. */
  readonly symbols: boolean;
  readonly showUnchanged: boolean;
}

/** Four columns wide. */
export function symbol(action: DiffAction, { style, symbols }: Pick<Layout, "style" | "symbols">): string {
  if (!symbols) return "";
  if (action === "no-op") return "    ";
  if (action === "update") return `  ${style.yellow("~")} `;
  return action === "create" ? `  ${style.green("+")} ` : `  ${style.red("-")} `;
}

export function margin(depth: number, action: DiffAction, layout: Layout): string {
  return "    ".repeat(depth) + symbol(action, layout);
}

export function arrow({ style }: Layout): string {
  return ` ${style.yellow("->")} `;
}

export function forcesReplacement(diff: Diff, { style }: Layout): string {
  return diff.replaces ? ` ${style.red("# forces replacement")}` : "";
}

export function unchangedNote(count: number, noun: string, depth: number, layout: Layout): string {
  if (count === 0) return "";
  const note = `# (${count} unchanged ${noun}${count === 1 ? "" : "s"} hidden)`;
  return `${margin(depth, "no-op", layout)}${layout.style.dim(note)}\n`;
}
