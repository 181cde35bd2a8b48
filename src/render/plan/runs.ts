import { formatBlock, formatInstance } from "../../addresses/address.ts";
import type { InputChange, InputText, RunChange, RunReason } from "../../engine/model/plan.ts";
import { quote } from "../../values/quote.ts";
import { arrow, type Layout, margin } from "../diff/layout.ts";
import { printLines } from "../diff/print-primitive.ts";
import { objectName, onHost } from "../names.ts";
import type { Style } from "../style.ts";
import { printable } from "../text.ts";

const REASONS: Readonly<Record<Exclude<RunReason["kind"], "drift">, string>> = {
  first: "it has not run yet",
  "object-replaced": "its object is new",
  failed: "it failed last time",
  interrupted: "it was interrupted last time",
  tainted: "it is tainted",
  requested: "-replace names it",
  always: "it has when = always",
  "inputs-changed": "its inputs changed",
  "inputs-unknown": "some of its inputs are not known until apply",
  "object-deleted": "its object is being destroyed",
  "key-gone": "its key is no longer in the configuration",
  "block-gone": "its block is no longer in the configuration",
  destroy: "it is part of what is being destroyed",
};

const HIDDEN = { sensitive: "(sensitive value)", long: "(too long to show)", unknown: "(known after apply)" };

function describeReason(reason: RunReason): string {
  if (reason.kind !== "drift") return REASONS[reason.kind];
  return `a file drifted on the host: ${reason.files.map(({ path, difference }) => `${path} (${difference})`).join(", ")}`;
}

export function runSymbol({ action, undoes }: RunChange, { green, red, yellow }: Style): readonly [string, string] {
  if (action === "no-op") return ["   ", ""];
  if (action === "may-run") return [`  ${yellow("?")}`, "run if its inputs turn out to differ"];
  if (action === "replace" && undoes) return [`${red("<")}/${green(">")}`, "undo and then run"];
  if (action === "run" || action === "replace") return [`  ${green(">")}`, "run"];
  return action === "undo" && undoes ? [`  ${red("<")}`, "undo"] : [`  ${red(".")}`, "forget"];
}

/** Neighbouring runs of a block that differ only in their key and host share one body. */
export function* renderRuns(changes: readonly RunChange[], style: Style): Generator<string> {
  let group: { key: string; titles: string; body: string } | undefined;
  for (const change of changes) {
    const body = renderBody(change, style);
    const key = formatBlock(change.address) + body;
    if (group && group.key !== key) yield group.titles + group.body;
    if (group?.key !== key) group = { key, titles: "", body };
    group.titles += renderTitle(change, style);
  }
  if (group) yield group.titles + group.body;
}

function renderTitle(change: RunChange, { bold }: Style): string {
  const name = objectName(change);
  const from = change.previousAddress && formatInstance(change.previousAddress);
  if (change.action === "no-op") return `${bold(`  # ${from}`)} has moved to ${bold(name)}\n`;
  const executes = change.action !== "forget" && (change.action !== "undo" || change.undoes);
  const place = executes ? printable(onHost(change)) : "";
  return `${bold(`  # ${name}`)} ${verdict(change)}${place}${from ? ` (moved from ${from})` : ""}\n`;
}

function verdict({ action, undoes, reason }: RunChange): string {
  if (action === "may-run") return "may run";
  if (action === "forget") return "will be forgotten, and not undone";
  if (action === "undo") return undoes ? "will be undone" : "will be forgotten: it has nothing to undo";
  if (action === "replace" && undoes) return "will be undone, and then run again";
  return reason?.kind === "first" ? "will run" : "will run again";
}

function renderBody(change: RunChange, style: Style): string {
  const layout = { style, symbols: true, showUnchanged: false };
  const { inputs, reason } = change;
  const why = reason && reason.kind !== "first" ? `  # (because ${printable(describeReason(reason))})\n` : "";
  const width = inputs.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  const lines = inputs.map((input) => renderInput(input, width, layout)).join("");
  const header = `${runSymbol(change, style)[0]} provisioner "${change.type}" "${change.address.name}"`;
  return `${why}${header} ${lines === "" ? "{}" : `{\n${lines}    }`}\n`;
}

function renderInput({ name, before, after }: InputChange, width: number, layout: Layout): string {
  const action = before === undefined ? "create" : after === undefined ? "delete" : "update";
  const start = `${margin(1, action, layout)}${printable(name).padEnd(width)} = `;
  const heredoc = (body: string): string => `<<-EOT\n${body}${margin(1, "no-op", layout)}EOT`;
  const lines = (text: string): string[] => text.replace(/\n$/, "").split("\n");
  if (typeof before === "string" && typeof after === "string" && (before + after).includes("\n")) {
    return `${start}${heredoc(printLines(lines(before), lines(after), "update", 2, layout))}\n`;
  }
  const show = (text: NonNullable<InputText>): string => {
    if (typeof text !== "string") return HIDDEN[text.hidden];
    return text.includes("\n") ? heredoc(printLines([], lines(text), "create", 2, layout)) : quote(text);
  };
  const sides = [before, after].filter((text) => text !== undefined).map(show);
  return `${start}${sides.join(arrow(layout))}${action === "delete" ? ` ${layout.style.dim("-> null")}` : ""}\n`;
}
