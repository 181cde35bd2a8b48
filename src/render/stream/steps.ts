import type { StepKind } from "../../engine/model/events.ts";
import { outputPrefix, stepMessage, stillMessage } from "../progress/lines.ts";
import type { StepEvent, TrackedStep } from "../progress/steps.ts";
import { actionMessages } from "./actions.ts";
import { type Message, resourceJson } from "./message.ts";

/** The first part of a message's type. "run" and "verify" are Stemform's own. */
const FAMILIES: Readonly<Record<StepKind, string>> = {
  refresh: "refresh",
  import: "import",
  read: "apply",
  open: "ephemeral_op",
  close: "ephemeral_op",
  create: "apply",
  update: "apply",
  delete: "apply",
  forget: "forget",
  provision: "provision",
  run: "run",
  undo: "run",
  verify: "verify",
  before: "run",
  after: "run",
  invoke: "action",
};

function hook(type: string, text: string, tracked: TrackedStep, extra: object = {}): Message {
  const { step, objectId, host, provisioner } = tracked;
  const fields = {
    resource: resourceJson(step.address),
    action: step.kind === "refresh" || step.kind === "provision" ? undefined : step.kind,
    provisioner,
    id_key: objectId ? "id" : undefined,
    id_value: objectId || undefined,
    host,
    ...extra,
  };
  return { type, text, fields: { hook: fields } };
}

function elapsed(tracked: TrackedStep, now: number): object {
  return { elapsed_seconds: Math.round((now - tracked.startedAt) / 1000) };
}

/** `previous` is the nested provisioner that was under way before this event. */
export function stepMessages(
  event: StepEvent,
  tracked: TrackedStep,
  previous: string | undefined,
  now: number,
): Message[] {
  const { step, name } = tracked;
  if (step.kind === "invoke") return actionMessages(event, tracked);
  const family = FAMILIES[step.kind];
  const nested = step.address.mode === "managed";
  const text = stepMessage(event, tracked, now);
  const provisioned = (outcome: "complete" | "errored"): Message[] =>
    nested && previous !== undefined
      ? [
          hook(`provision_${outcome}`, `${name}: (${previous}) Provisioning ${outcome}`, tracked, {
            provisioner: previous,
          }),
        ]
      : [];
  switch (event.kind) {
    case "start":
      return text === undefined ? [] : [hook(`${family}_start`, text, tracked, { why: step.why })];
    case "host":
      return text === undefined ? [] : [...provisioned("complete"), hook("provision_start", text, tracked)];
    case "status":
      return [hook("step_status", `${name}: ${event.text}`, tracked, { status: event.text })];
    case "output": {
      const type = nested ? "provision_progress" : `${family}_output`;
      const prefix = outputPrefix(tracked);
      return event.lines.map((output) =>
        hook(type, `${prefix} ${output}`, tracked, { output, stream: event.stream, diagnosis: event.diagnosis }),
      );
    }
    case "finish": {
      if (step.quiet) return [];
      if (event.result === "skipped") return [hook("step_skipped", `${name}: Not started`, tracked)];
      const outcome = event.result === "failed" || event.result === "tolerated" ? "errored" : "complete";
      if (step.kind === "provision") return provisioned(outcome);
      const extra = {
        ...elapsed(tracked, now),
        problem: event.problem,
        unchanged: event.result === "unchanged" || undefined,
        spared: event.spared,
        tolerated: event.result === "tolerated" || undefined,
      };
      const last = hook(`${family}_${outcome}`, text ?? `${name}: Refresh ${outcome}`, tracked, extra);
      return [...provisioned(outcome), last];
    }
  }
}

export function progressMessage(tracked: TrackedStep, now: number): Message {
  const family = FAMILIES[tracked.step.kind];
  if (family === "action") return { type: "log", text: stillMessage(tracked, now) };
  const type = `${family === "provision" ? "apply" : family}_progress`;
  return hook(type, stillMessage(tracked, now), tracked, elapsed(tracked, now));
}
