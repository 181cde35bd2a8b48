import type { EngineEvent, Spared, StepKind } from "../../engine/model/events.ts";
import { remoteHost } from "../names.ts";
import type { Style } from "../style.ts";
import { formatSeconds, listSome, printable, withRanges } from "../text.ts";
import type { StepEvent, TrackedStep } from "./steps.ts";

/** What a step is doing, and what it is called. For resources these are Terraform's words, which scripts look for. */
export const WORDS: Readonly<Record<StepKind, readonly [doing: string, noun: string]>> = {
  refresh: ["Refreshing state", "Refresh"],
  import: ["Importing", "Import"],
  read: ["Reading", "Read"],
  open: ["Opening", "Opening"],
  close: ["Closing", "Closing"],
  create: ["Creating", "Creation"],
  update: ["Modifying", "Modifications"],
  delete: ["Destroying", "Destruction"],
  forget: ["Forgetting", "Removal from state"],
  provision: ["Provisioning", "Provisioning"],
  run: ["Running", "Run"],
  undo: ["Undoing", "Undo"],
  verify: ["Checking", "Check"],
  before: ["Running before", "Before"],
  after: ["Running after", "After"],
  invoke: ["Invoking", "Action"],
};

const SPARED: Readonly<Record<Spared, string>> = {
  teardown: "Not undone: its whole group goes, and it has teardown = false",
  adopted: "Adopted without running: its expect block holds",
};

function idNote({ objectId }: TrackedStep): string {
  return objectId ? ` [id=${printable(objectId)}]` : "";
}

/** One sentence for an event other than output, or undefined where there is nothing to tell. */
export function stepMessage(event: StepEvent, tracked: TrackedStep, now: number): string | undefined {
  const { name, step } = tracked;
  if (step.quiet && event.kind !== "status" && tracked.result !== "failed") return undefined;
  if (step.kind === "invoke") return actionMessage(event, tracked);
  switch (event.kind) {
    case "start":
      return step.kind === "provision" ? undefined : `${name}: ${WORDS[step.kind][0]}...${idNote(tracked)}`;
    case "host":
      return isNested(tracked) && event.provisioner
        ? `${name}: Provisioning with '${event.provisioner}'...`
        : undefined;
    case "status":
      return `${name}: ${event.text}`;
    case "output":
      return undefined;
    case "finish":
      return finishMessage(tracked, formatSeconds(now - tracked.startedAt));
  }
}

function actionMessage(event: StepEvent, { name, result, problem }: TrackedStep): string | undefined {
  if (event.kind === "start") return `Action started: ${name}`;
  if (event.kind !== "finish" || result === "skipped") return undefined;
  if (result === "done") return `Action complete: ${name}`;
  if (result === "unchanged") return `Action not invoked: ${name} - its condition is false`;
  const cause = problem ? ` - ${printable(problem.split("\n", 1)[0] ?? "")}` : "";
  return `Action failed${result === "tolerated" ? ", continuing" : ""}: ${name}${cause}`;
}

function isNested({ step }: TrackedStep): boolean {
  return step.address.mode === "managed";
}

function finishMessage(tracked: TrackedStep, elapsed: string): string | undefined {
  const { name, step, result, problem, host } = tracked;
  const noun = WORDS[step.kind][1];
  const place = remoteHost(tracked) ? ` [host=${host}]` : "";
  if (result === "skipped" || step.kind === "refresh") return undefined;
  if (tracked.spared) return `${name}: ${SPARED[tracked.spared]}${place}`;
  if (result === "unchanged" && (step.kind === "before" || step.kind === "after")) return undefined;
  if (result === "unchanged")
    return `${name}: ${step.kind === "undo" ? "Nothing to undo: its host stays" : "Nothing to do: its inputs are unchanged"}`;
  const cause = problem ? `: ${printable(problem.split("\n", 1)[0] ?? "")}` : "";
  if (result === "failed") return `${name}: ${noun} failed after ${elapsed}${place}${cause}`;
  if (result === "tolerated") {
    return step.kind === "undo"
      ? `${name}: Undo given up after ${elapsed}${place}${cause}`
      : `${name}: ${noun} failed after ${elapsed}${place}, continuing${cause}`;
  }
  const outcome = step.kind === "verify" ? "passed" : "complete";
  return `${name}: ${noun} ${outcome} after ${elapsed}${step.kind === "delete" ? "" : idNote(tracked)}${place}`;
}

export function stillMessage(tracked: TrackedStep, now: number): string {
  const id = tracked.objectId ? `id=${printable(tracked.objectId)}, ` : "";
  const doing = WORDS[tracked.step.kind][0].toLowerCase();
  return `${tracked.name}: Still ${doing}... [${id}${formatSeconds(now - tracked.startedAt)} elapsed]`;
}

export function outputPrefix(tracked: TrackedStep): string {
  const source = isNested(tracked) ? tracked.provisioner : tracked.host;
  return source === undefined ? `${tracked.name}:` : `${tracked.name} (${source}):`;
}

export function batchMessage({ rollout, index, count, members }: EngineEvent & { kind: "batch" }): string {
  return `Rollout of ${rollout}: batch ${index + 1} of ${count}: ${listSome(withRanges(members), 5)}`;
}

/** The lines for an event, each with its line end. */
export function stepLines(event: StepEvent, tracked: TrackedStep, now: number, style: Style): string {
  if (event.kind === "output") {
    const prefix = style.dim(outputPrefix(tracked));
    // Providers set an action's message off with empty lines.
    const lines = tracked.step.kind === "invoke" ? event.lines.filter((line) => line !== "") : event.lines;
    return lines.map((line) => `${prefix} ${line}\n`).join("");
  }
  const message = stepMessage(event, tracked, now);
  if (message === undefined) return "";
  if (tracked.result === "tolerated") return `${style.yellow(message)}\n`;
  return `${tracked.result === "failed" ? style.red(message) : event.kind === "status" ? message : style.bold(message)}\n`;
}

export function waitingForLock(holder: string): string {
  return `Waiting for the state lock: ${holder}`;
}
