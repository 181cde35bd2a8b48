import { formatBlock, formatInstance } from "../../addresses/address.ts";
import {
  type InputChange,
  type InputText,
  type RunChange,
  type RunReason,
  type UnmetExpect,
  unmetExpect,
} from "../../engine/model/plan.ts";
import { quote } from "../../values/quote.ts";
import { arrow, type Layout, margin } from "../diff/layout.ts";
import { printLines } from "../diff/print-primitive.ts";
import { objectName, onHost as onOwnHost } from "../names.ts";
import type { Style } from "../style.ts";
import { listSome, printable } from "../text.ts";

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
  "host-gone": "its host is no longer in the configuration",
  "block-gone": "its block is no longer in the configuration",
  destroy: "it is part of what is being destroyed",
};

const HIDDEN = { sensitive: "(sensitive value)", long: "(too long to show)", unknown: "(known after apply)" };

/** A long list of new or changed files would hide the rest of the plan. */
const MOST_FILE_LINES = 200;
const FIRST_FILE_LINES = 10;
/** In a sentence. */
const MOST_NAMED_FILES = 20;

const ADOPTIONS = {
  holds: "(its expect block holds, so it is recorded without running)",
  unmet: "(it is not adopted, because its expect block does not hold)",
  untried: "(it is adopted instead if its expect block holds during apply)",
};

function unmetLines({ problem, command, lines, sensitive }: UnmetExpect, showSensitive: boolean): string[] {
  const printed = sensitive && !showSensitive ? [HIDDEN.sensitive] : lines;
  return [
    `expect: ${problem}${command === undefined ? "" : `, at: ${command}`}`,
    ...printed.map((line) => `  ${line}`),
  ];
}

function describeReason(reason: RunReason): string {
  if (reason.kind === "first" && reason.undone) return "an earlier apply undid it, and has not run it again";
  if (reason.kind !== "drift") return REASONS[reason.kind];
  if (reason.files.length === 0) return "its expect block does not hold";
  const files = reason.files.map(({ path, difference }) => `${path} (${difference})`);
  return `a file drifted on the host: ${listSome(files, MOST_NAMED_FILES)}`;
}

/** What becomes of files on the host that the diff does not show. */
function fileRemarks({ reason, undo }: RunChange): string[] {
  const unrestored = (reason?.kind === "drift" && reason.unrestored) || [];
  const created = (undo?.executes && undo.createdFiles) || [];
  return [
    unrestored.length > 0 &&
      `(it does not set the mode or owner that changed, so that stays: ${listSome(unrestored, MOST_NAMED_FILES)})`,
    created.length > 0 && `(undoing it deletes what it created and no other run uploads: ${listSome(created, 3)})`,
  ].filter((remark) => remark !== false);
}

export function runSymbol(
  { action, adoption, undoes }: RunChange,
  { green, red, yellow }: Style,
): readonly [string, string] {
  if (action === "no-op") return ["   ", ""];
  if (adoption?.kind === "holds") return [`  ${green("=")}`, "adopt without running"];
  if (action === "may-run") return [`  ${yellow("?")}`, "run if its inputs turn out to differ"];
  if (action === "replace" && undoes) return [`${red("<")}/${green(">")}`, "undo and then run"];
  if (action === "run" || action === "replace") return [`  ${green(">")}`, "run"];
  return action === "undo" && undoes ? [`  ${red("<")}`, "undo"] : [`  ${red(".")}`, "forget"];
}

/** Neighbouring runs of a block that differ only in their key and host share one body. */
export function* renderRuns(changes: readonly RunChange[], style: Style, showSensitive = false): Generator<string> {
  let group: { key: string; titles: string; body: string } | undefined;
  for (const change of changes) {
    const body = renderBody(change, style, showSensitive);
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
  return `${bold(`  # ${name}`)} ${printable(verdict(change))}${from ? ` (moved from ${from})` : ""}\n`;
}

function verdict(change: RunChange): string {
  const { action, undo, reason } = change;
  const undone = undo?.executes && `${undo.certain ? "will" : "may"} be undone`;
  if (action === "forget") return "will be forgotten, and not undone";
  if (undo?.teardown) {
    const rest = undone ? `will only have its files removed${onHost(undo)}` : "will be forgotten, and not undone";
    return `${rest}: its whole group goes, and it has teardown = false`;
  }
  if (action === "undo") return undone ? undone + onHost(undo) : "will be forgotten: it has nothing to undo";
  if (change.adoption?.kind === "holds") return `will be adopted${onHost(change)}`;
  const runs = action === "may-run" ? "may run" : !reason || reason.kind === "first" ? "will run" : "will run again";
  if (!undone) return runs + onHost(change);
  const elsewhere = onHost(undo) === onHost(change) ? "" : onHost(undo);
  return `${undone}${elsewhere}, and ${undo.certain ? "then run again" : runs}${onHost(change)}`;
}

/** " on 10.0.0.6", or the hosts that `on` chooses among. */
function onHost(work: Pick<RunChange, "host" | "on">): string {
  const { on } = work;
  if (!on || on.hosts.length === 1) return onOwnHost(work);
  if (on.group) return " on another member, or its own host if there is none";
  return on.hosts.length === 0
    ? ' on a host that "on" names'
    : ` on the first that answers of ${listSome(on.hosts, 5)}`;
}

function renderBody(change: RunChange, style: Style, showSensitive: boolean): string {
  const layout = { style, symbols: true, showUnchanged: false };
  const { reason, keptFiles = [], prunedFiles = [] } = change;
  // A file that is no longer uploaded is not thereby removed, so it gets a sentence in place of a diff.
  const listed = change.inputs.filter(({ name, after }) => after !== undefined || !isLeftFile(name, change));
  // Where it is unknown which files there will be, a line for each of today's would say nothing more.
  const areFilesUnknown = listed.some((input) => input.name === "file" && isUnknown(input));
  const changed = listed.filter((input) => !(areFilesUnknown && isFileLine(input) && isUnknown(input)));
  const diffs = reason?.kind === "drift" ? (reason.diffs ?? []) : [];
  const added = changed.filter((input) => isFileLine(input) && input.before === undefined);
  const edited = changed.filter((input) => isFileLine(input) && input.before !== undefined);
  const unlisted = new Set(
    [added, edited].flatMap((lines) => (lines.length > MOST_FILE_LINES ? lines.slice(FIRST_FILE_LINES) : [])),
  );
  const inputs = [...changed.filter((input) => !unlisted.has(input)), ...diffs];
  const unmet = unmetExpect(change);
  const why = [
    ...(reason && (reason.kind !== "first" || reason.undone) ? [`(because ${describeReason(reason)})`] : []),
    ...fileRemarks(change),
    ...(change.adoption ? [ADOPTIONS[change.adoption.kind]] : []),
    ...(unmet ? unmetLines(unmet, showSensitive) : []),
    ...(diffs.length > 0 ? ["(the diff is from the host's copy to ours)"] : []),
  ]
    .map((line) => `  # ${printable(line)}\n`)
    .join("");
  const width = inputs.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  const lines =
    inputs.map((input) => renderInput(input, width, layout)).join("") +
    (unlisted.size > 0 ? `${margin(1, "no-op", layout)}# (${unlisted.size} more lines about its files hidden)\n` : "") +
    keptFiles
      .map(
        (path) =>
          `${margin(1, "no-op", layout)}# file ${printable(quote(path))} is no longer uploaded, and stays on the host\n`,
      )
      .join("") +
    prunedFiles
      .map(
        (path) =>
          `${margin(1, "delete", layout)}file ${printable(quote(path))} ${style.dim("# is deleted before the commands")}\n`,
      )
      .join("");
  const header = `${runSymbol(change, style)[0]} provisioner "${change.type}" "${change.address.name}"`;
  return `${why}${header} ${lines === "" ? "{}" : `{\n${lines}    }`}\n`;
}

function isFileLine({ name }: InputChange): boolean {
  return name.startsWith('file "');
}

function isUnknown({ after }: InputChange): boolean {
  return typeof after === "object" && after.hidden === "unknown";
}

/** Also for a folder, which is never deleted. The loss of a mode or an owner alone is no such case. */
function isLeftFile(name: string, { inputs }: RunChange): boolean {
  const file = /^file ".*"/.exec(name)?.[0];
  return file !== undefined && inputs.some((input) => input.name === file && input.after === undefined);
}

function renderInput(input: InputChange, width: number, layout: Layout): string {
  const { name, before, after } = input;
  const action = before === undefined ? "create" : after === undefined ? "delete" : "update";
  const start = `${margin(1, action, layout)}${printable(name).padEnd(width)} = `;
  const heredoc = (body: string): string => `<<-EOT\n${body}${margin(1, "no-op", layout)}EOT`;
  const lines = (text: string): string[] => text.replace(/\n$/, "").split("\n");
  if (typeof before === "string" && typeof after === "string" && (before + after).includes("\n")) {
    return `${start}${heredoc(printLines(lines(before), lines(after), "update", 2, layout))}\n`;
  }
  const show = (text: NonNullable<InputText>): string => {
    // A file may as well be binary, or one of many.
    if (typeof text !== "string")
      return text.hidden === "long" && isFileLine(input) ? "(not shown)" : HIDDEN[text.hidden];
    return text.includes("\n") ? heredoc(printLines([], lines(text), "create", 2, layout)) : quote(text);
  };
  const sides = [before, after].filter((text) => text !== undefined).map(show);
  return `${start}${sides.join(arrow(layout))}${action === "delete" ? ` ${layout.style.dim("-> null")}` : ""}\n`;
}
