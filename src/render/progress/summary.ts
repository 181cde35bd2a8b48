import { compareInstances, formatInstance, formatStatic } from "../../addresses/address.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { Step, StepKind } from "../../engine/model/events.ts";
import { isBeforeEvent } from "../../engine/model/invocation.ts";
import { groupBy } from "../group-by.ts";
import { onHost } from "../names.ts";
import type { Style } from "../style.ts";
import { counted, printable, shellWord, wrap } from "../text.ts";
import { WORDS } from "./lines.ts";
import type { StepTracker, TrackedStep } from "./steps.ts";

const CHANGES: readonly StepKind[] = ["create", "update", "delete", "provision", "run", "undo"];

const DIAGNOSIS_LINES = 5;

const TAINTED_ADVICE =
  'An instance whose provisioner failed is tainted, and the next apply replaces it. "stemform apply -resume" keeps it, and goes on from that provisioner.';

/** Terraform's closing line, word for word. */
export function completionLine(tracker: StepTracker, destroying: boolean, imported: number, forgotten: number): string {
  const done = (kind: StepKind): number => tracker.count(kind, "done");
  const actions = done("invoke") > 0 ? ` Actions: ${done("invoke")} invoked.` : "";
  if (destroying) return `Destroy complete! Resources: ${done("delete")} destroyed.${actions}`;
  return `Apply complete! ${resourceCounts(tracker, imported, forgotten)}${actions}`;
}

export function resourceCounts(tracker: StepTracker, imported = 0, forgotten = 0): string {
  const done = (kind: StepKind): number => tracker.count(kind, "done");
  const counts = `${done("create")} added, ${done("update")} changed, ${done("delete")} destroyed`;
  return `Resources: ${imported > 0 ? `${imported} imported, ` : ""}${counts}${forgotten > 0 ? `, ${forgotten} forgotten` : ""}.`;
}

/** "Runs: 3 passed, 1 undone." and the like for checks. Nothing for a configuration that has neither. */
export function runAndCheckCounts(tracker: StepTracker): string[] {
  const line = (title: string, counts: Readonly<Record<string, number>>): string[] => {
    const parts = Object.entries(counts).flatMap(([what, count]) => (count > 0 ? [`${count} ${what}`] : []));
    return parts.length > 0 ? [`${title}: ${parts.join(", ")}.`] : [];
  };
  const count = tracker.count.bind(tracker);
  return [
    ...line("Runs", {
      passed: count("run", "done"),
      adopted: count("run", "adopted"),
      "not needed": count("run", "unchanged"),
      undone: count("undo", "done"),
      "not undone": count("undo", "tolerated"),
      "skipped in teardown": count("undo", "teardown"),
      "allowed to fail": count("run", "tolerated"),
      failed: count("run", "failed") + count("undo", "failed"),
      "not started": count("run", "skipped") + count("undo", "skipped"),
    }),
    ...line("Hooks", {
      before: count("before", "done"),
      after: count("after", "done"),
      skipped: count("before", "tolerated"),
      failed: count("before", "failed") + count("after", "failed"),
    }),
    ...line("Checks", {
      passed: count("verify", "done"),
      failed: count("verify", "failed"),
      "not started": count("verify", "skipped"),
    }),
  ];
}

/** The instances of one block that failed in the same way. */
export function groupFailures(failures: readonly TrackedStep[]): TrackedStep[][] {
  const sorted = failures.toSorted((left, right) => compareInstances(left.step.address, right.step.address));
  const groups = groupBy(sorted, ({ step, problem, name }) =>
    [formatStatic(step.address), step.kind, problem ?? name].join("\0"),
  );
  return [...groups.values()];
}

/** The first of a group of failed commands speaks for all that failed at the same command. The summary names them. */
export function withoutRepeatedFailures(
  diagnostics: readonly Diagnostic[],
  groups: readonly (readonly TrackedStep[])[],
): Diagnostic[] {
  const commands = new Map(diagnostics.flatMap(({ address, failedAt }) => (failedAt ? [[address, failedAt]] : [])));
  const repeats = groups
    .flatMap((group) => [...groupBy(group, ({ step }) => commands.get(formatInstance(step.address)) ?? "").values()])
    .flatMap((alike) => alike.slice(1))
    .filter(hasLog);
  const addresses = new Set(repeats.map(({ step }) => formatInstance(step.address)));
  return diagnostics.filter(({ severity, address }) => severity !== "error" || !addresses.has(address ?? ""));
}

function hasLog({ step }: TrackedStep): boolean {
  return ["run", "undo", "verify", "provision", "before", "after"].includes(step.kind);
}

export function renderFailures(groups: readonly (readonly TrackedStep[])[], style: Style): string {
  return groups
    .map((group) => {
      const [first] = group;
      if (!first) return "";
      const what = `${WORDS[first.step.kind][1].toLowerCase()} failed`;
      const problem = first.problem ? `: ${printable(first.problem).replaceAll("\n", "\n      ")}` : "";
      const title = `  ${style.red(`${group.length} × ${formatStatic(first.step.address)}`)} ${what}${problem}\n`;
      const members = group.map((member) => member.name + onHost(member) + endOfDiagnosis(member, style));
      const more = members.length > 11 ? [`and ${members.splice(10).length} more`] : [];
      return title + [...members, ...more].map((member) => `      ${member}\n`).join("");
    })
    .join("");
}

function endOfDiagnosis({ diagnosis = [] }: TrackedStep, { dim }: Style): string {
  return diagnosis
    .slice(-DIAGNOSIS_LINES)
    .map((line) => `\n        ${dim("|")} ${line}`)
    .join("");
}

const LOST_ADVICE =
  "An action that follows a change is not tried again, nor are those after it. Invoke them with -invoke, or repeat the change with -replace.";

/** Whether it is an action whose change is over, so that the next apply has no cause for it. */
function isLost({ cause }: Step): boolean {
  const { event, onFailure } = cause?.trigger ?? {};
  return event !== undefined && !isBeforeEvent(event) && !(event === "after_create" && onFailure === "taint");
}

const DOUBT_ADVICE = "A create is in doubt: look for its object, and import or delete it. Only then";

/** What to do next. */
export function failureAdvice(
  tracker: StepTracker,
  command: "Apply" | "Destroy",
  diagnostics: readonly Diagnostic[],
  width: number | undefined,
): string {
  const inDoubt = diagnostics.some(({ code }) => code === "create-in-doubt");
  const failed = tracker.failures.filter(
    ({ step }) => step.kind !== "verify" && step.kind !== "provision" && !isLost(step),
  ).length;
  const waiting = CHANGES.reduce((sum, kind) => sum + tracker.count(kind, "skipped"), 0);
  const tasks = [
    ...(failed > 0 ? [`repeat ${counted(failed, "failed step")}`] : []),
    ...(waiting > 0 ? [`start ${counted(waiting, "step")} that waited`] : []),
  ];
  const sentences = [
    ...(tasks.length > 0
      ? [`${inDoubt ? `${DOUBT_ADVICE} ${command.toLowerCase()}` : command} again to ${tasks.join(" and ")}.`]
      : []),
    ...(tracker.count("provision", "failed") > 0 ? [TAINTED_ADVICE] : []),
    ...(tracker.failures.some(({ step }) => isLost(step)) ? [LOST_ADVICE] : []),
  ];
  const lines = sentences.length > 0 ? [wrap(`What finished is on record. ${sentences.join(" ")}`, width)] : [];
  const logged = groupFailures(tracker.failures).flat().find(hasLog);
  if (logged) lines.push(`Full output: stemform logs ${shellWord(formatInstance(logged.step.address))}`);
  return lines.map((line) => `${line}\n`).join("");
}
