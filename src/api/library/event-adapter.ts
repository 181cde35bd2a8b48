import type * as engine from "../../engine/model/events.ts";
import type { EngineEvent, Step } from "./events.ts";
import { adaptRollout, type EveryField } from "./plan-adapter.ts";

const steps = new WeakMap<engine.Step, Step>();

export function adaptEvent(event: engine.EngineEvent): EngineEvent {
  switch (event.kind) {
    case "graph":
      return {
        kind: "graph",
        nodes: event.nodes.map(({ label, step, after }) => ({ label, step: step && adaptStep(step), after })),
        rollouts: event.rollouts.map(adaptRollout),
      };
    case "start":
      return { kind: "start", step: adaptStep(event.step), objectId: event.objectId };
    case "host":
      return { kind: "host", step: adaptStep(event.step), host: event.host, provisioner: event.provisioner };
    case "status":
      return { kind: "status", step: adaptStep(event.step), text: event.text };
    case "output":
      return {
        kind: "output",
        step: adaptStep(event.step),
        stream: event.stream,
        lines: event.lines,
        diagnosis: event.diagnosis,
      };
    case "finish": {
      const { result, objectId, problem, spared } = event;
      return { kind: "finish", step: adaptStep(event.step), result, objectId, problem, spared };
    }
    case "batch":
      return { kind: "batch", rollout: event.rollout, index: event.index, count: event.count, members: event.members };
    case "notice":
      return { kind: "notice", text: event.text };
  }
}

/** Programs key their tables by the step, so each step is adapted once. */
function adaptStep(step: engine.Step): Step {
  const known = steps.get(step);
  if (known) return known;
  const { id, kind, address, deposed, why, quiet, batch } = step;
  const adapted: EveryField<Step> = {
    id,
    kind,
    address,
    deposed,
    why,
    quiet,
    batch: batch && { rollout: batch.rollout, index: batch.index },
  };
  steps.set(step, adapted);
  return adapted;
}
