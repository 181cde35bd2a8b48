import { withKind } from "../names.ts";
import { escapeMarkup } from "../text.ts";
import type { RecordedStep, TimedStep } from "./record.ts";

const COLOURS = 8;

/** Gives each block's steps of one kind a colour class, in order of first use. */
export class Palette {
  readonly classes = new Map<string, string>();

  of(step: RecordedStep): string {
    const name = groupName(step);
    const colour = this.classes.get(name) ?? `c${this.classes.size % COLOURS}`;
    this.classes.set(name, colour);
    return colour;
  }
}

export function groupName(step: RecordedStep): string {
  return withKind(step.block, step.kind);
}

export function stepName(step: RecordedStep): string {
  return withKind(step.address, step.kind);
}

export function stepLink(step: TimedStep): string {
  return `<a href="#s${step.n}">${escapeMarkup(stepName(step))}</a>`;
}

export function outcome({ result, kind, spared }: TimedStep): string {
  if (spared) return spared === "teardown" ? "skipped in teardown" : spared;
  if (result === "done") return kind === "run" || kind === "verify" ? "passed" : "done";
  if (result === "tolerated") {
    return kind === "verify" ? "not passing yet" : kind === "undo" ? "given up" : "allowed to fail";
  }
  return { failed: "failed", skipped: "not started", unchanged: "not needed", none: "unfinished" }[result ?? "none"];
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${Number((milliseconds / 1000).toFixed(1))} s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)} min${seconds % 60 === 0 ? "" : ` ${seconds % 60} s`}`;
}
