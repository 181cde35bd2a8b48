import { formatBlock, formatInstance } from "../../addresses/address.ts";
import { hasChanges, type Plan, type ResourceChange, type RolloutSummary } from "../../engine/model/plan.ts";
import { symbol } from "../diff/layout.ts";
import type { Diff } from "../diff/model.ts";
import { printDiff } from "../diff/print.ts";
import { groupBy } from "../group-by.ts";
import { diffObject, type SchemaLookup, schemaFor } from "../object-diff.ts";
import type { Style } from "../style.ts";
import { counted, listSome, printable, withRanges, wrap } from "../text.ts";
import { renderRequested, renderTriggered } from "./actions.ts";
import { countChanges, planSummary } from "./counts.ts";
import { renderDeferred } from "./deferred.ts";
import { driftToShow } from "./drift.ts";
import { notesOf } from "./notes.ts";
import { actionSymbol, renderDrift, renderResource } from "./resources.ts";
import { renderRuns, runSymbol } from "./runs.ts";

export interface PlanView {
  readonly schemas: SchemaLookup;
  readonly style: Style;
  readonly width: number | undefined;
  readonly showSensitive: boolean;
}

const LEGEND_ORDER = [
  "create",
  "update",
  "destroy",
  "destroy and",
  "create rep",
  "forget and",
  "read",
  "forget",
  "run",
];

/** Such a plan has no "Plan:" line, so Terratest and others look for the stock tools' words. */
const ONLY_OUTPUTS =
  "You can apply this plan to save these new output values to the Stemform state, without changing any real infrastructure.";

/** The plan in pieces, so that a large one is never held as one string. */
export function* renderPlan(plan: Plan, view: PlanView): Generator<string> {
  const { style, width } = view;
  // As in the stock tools, a refresh shows its moves, though they need no approval.
  const changing = hasChanges(plan) || (plan.options.mode === "refresh-only" && plan.drift.length > 0);
  if (plan.round > 1) yield `\n${style.bold(`Round ${plan.round}:`)} what was deferred\n`;
  if (changing) yield* renderOutsideChanges(plan, view);
  if (!changing && !plan.errored) yield renderNoChanges(plan, view);
  const acting =
    (plan.options.mode !== "refresh-only" || plan.options.invoke !== undefined) && (yield* renderActions(plan, view));
  const outputs = renderOutputChanges(plan, view);
  yield outputs;
  if (outputs !== "" && !acting && !plan.errored) yield `\n${wrap(ONLY_OUTPUTS, width)}\n`;
  for (const rollout of plan.rollouts) yield renderRollout(rollout, style);
  yield renderDeferred(plan.deferred, style, width);
  for (const note of notesOf(plan)) yield `\n${wrap(`Note: ${printable(note)}`, width)}\n`;
  if (plan.verifications.length > 0 && !plan.errored) {
    const names = listSome([...new Set(plan.verifications.map(formatBlock))], 5);
    yield `\n${wrap(`${style.bold("Checks:")} ${plan.verifications.length} to run on apply (${names}).`, width)}\n`;
  }
}

function diffOf(change: ResourceChange, view: PlanView): Diff {
  const schema = schemaFor(view.schemas, change.provider.source, change.address);
  const shown = change.action === "forget" ? { before: change.before, after: change.before } : change;
  return diffObject(shown, schema, view.showSensitive);
}

function renderNoChanges({ options }: Plan, { style, width }: PlanView): string {
  const verdict = {
    normal: "Your infrastructure matches the configuration.",
    destroy: "No objects need to be destroyed.",
    "refresh-only": "Your infrastructure still matches the configuration.",
  }[options.mode];
  return `\n${wrap(style.bold(`${style.green("No changes.")} ${verdict}`), width)}\n`;
}

function* renderOutsideChanges(plan: Plan, view: PlanView): Generator<string> {
  const { style, width } = view;
  const drift = driftToShow(plan)
    .map((change) => [change, diffOf(change, view)] as const)
    .filter(([change, diff]) => diff.action !== "no-op" || change.previousAddress);
  if (drift.length === 0) return;
  yield `\n${style.bold(`${style.cyan("Note:")} Objects have changed outside of Stemform`)}\n`;
  for (const [change, diff] of drift) yield `\n${renderDrift(change, diff, style)}`;
  const meaning = plan.options.invoke
    ? "Applying this plan also records these values in the state."
    : plan.options.mode === "refresh-only"
      ? "This plan only refreshes. Applying it records these values in the state, and changes no remote object."
      : "The plan below may undo these changes, unless the configuration now agrees with them or ignores them.";
  yield `\n${wrap(meaning, width)}\n`;
}

/** Returns whether there was any action to show. */
function* renderActions(plan: Plan, view: PlanView): Generator<string, boolean> {
  const { style } = view;
  const resources = plan.resources.filter(
    ({ action, address, previousAddress, importing, resumeFrom }) =>
      (address.mode === "managed" || action === "read") &&
      (action !== "no-op" || previousAddress || importing || resumeFrom !== undefined),
  );
  const runs = plan.runs.filter((change) => change.action !== "no-op" || change.previousAddress);
  if (resources.length + runs.length + plan.invocations.length === 0) {
    if (plan.errored) yield `\n${style.bold(style.red("Planning failed."))}\n`;
    return false;
  }
  const legend = new Map<string, string>();
  for (const change of resources) legend.set(...actionSymbol(change, style));
  for (const change of runs) legend.set(...runSymbol(change, style));
  legend.delete("   ");
  const rank = (meaning: string): number => LEGEND_ORDER.findLastIndex((start) => meaning.startsWith(start)) >>> 0;
  const rows = [...legend].sort(([, left], [, right]) => rank(left) - rank(right)).map((row) => `${row.join(" ")}\n`);
  if (rows.length > 0) yield `\nThe plan uses these symbols:\n${rows.join("")}`;
  yield plan.errored
    ? "\nStemform planned the following actions, and then met an error:\n"
    : "\nStemform will perform the following actions:\n";
  const byCaller = groupBy(plan.invocations, ({ caller, trigger }) =>
    caller && trigger ? formatInstance(caller) : "",
  );
  for (const change of resources) {
    yield `\n${renderResource(change, diffOf(change, view), style)}`;
    const triggered = change.deposed === undefined && byCaller.get(formatInstance(change.address));
    if (triggered) yield renderTriggered(triggered, view);
  }
  for (const text of renderRuns(runs, style, view.showSensitive)) yield `\n${text}`;

  const counts = countChanges(plan);
  yield `\n${style.bold("Plan:")} ${planSummary(counts)}\n`;
  const steps = {
    "to run": counts.run,
    "that may run": counts.mayRun,
    "to adopt": counts.adopt,
    "to undo": counts.undo,
    "that may be undone": counts.mayUndo,
    "to resume": counts.resume,
  };
  const parts = Object.entries(steps).flatMap(([what, count]) => (count > 0 ? [`${count} ${what}`] : []));
  if (parts.length > 0) yield `${style.bold("Runs:")} ${parts.join(", ")}.\n`;
  for (const invocation of byCaller.get("") ?? []) yield `\n${renderRequested(invocation, view)}`;
  return true;
}

function renderOutputChanges(plan: Plan, { style, showSensitive }: PlanView): string {
  const changes = plan.outputs.filter(({ action }) => action !== "no-op");
  if (changes.length === 0) return "";
  const layout = { style, symbols: true, showUnchanged: false };
  const width = plan.outputs.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  const lines = changes.map((change) => {
    const diff = diffObject(change, undefined, showSensitive);
    const action = diff.action === "no-op" ? change.action : diff.action;
    return `${symbol(action, layout)}${change.name.padEnd(width)} = ${printDiff(diff, 0, layout)}\n`;
  });
  return `\n${style.bold("Changes to Outputs:")}\n${lines.join("")}`;
}

function renderRollout(rollout: RolloutSummary, style: Style): string {
  const { name, gates, hooks, owed, soakMs, maxFailures, ahead, batches, unpaced } = rollout;
  if (ahead.length + batches.length + owed.length === 0) return "";
  const terms = [counted(batches.length, "batch", "batches")];
  if (gates.length > 0) terms.push(`gated by ${gates.join(", ")}`);
  if (soakMs > 0) terms.push(`with a soak of ${soakMs / 1000}s`);
  const around = hooks.filter((hook) => hook !== "last");
  if (around.length > 0) terms.push(`with ${around.join(" and ")} for each member`);
  if (maxFailures > 0) terms.push(`tolerating ${counted(maxFailures, "failure")}`);
  const lines = batches.map((members, index) => `  batch ${index + 1}: ${withRanges(members).join(", ")}\n`);
  if (ahead.length > 0) lines.unshift(`  first, all at once: ${withRanges(ahead).join(", ")}\n`);
  if (unpaced.length > 0) lines.unshift(`  first runs on new members, unpaced: ${withRanges(unpaced).join(", ")}\n`);
  if (owed.length > 0)
    lines.unshift(`  out of service since an earlier apply, and owed its after: ${withRanges(owed).join(", ")}\n`);
  if (hooks.includes("last") && batches.length > 1)
    lines.push("  Apply asks last of each member, and moves those that it picks to the end.\n");
  return `\n${style.bold(`Rollout of ${name}:`)} ${terms.join(", ")}\n${lines.join("")}`;
}
