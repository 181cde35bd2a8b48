import { rmSync } from "node:fs";
import {
  type ApplyOptions,
  apply,
  type EngineEvent,
  formatAddress,
  type PlanResult,
  plan,
  planJson,
} from "../../../src/index.ts";
import { Project } from "../../rig/project.ts";
import type { Step } from "./model.ts";
import { type OrderNode, type Outcome, type StateFile, stateText, viewsOf } from "./outcome.ts";

const KINDS: Record<string, "write" | "delete"> = {
  create: "write",
  update: "write",
  read: "write",
  provision: "write",
  delete: "delete",
  forget: "delete",
};

export interface Witnessed extends Outcome {
  /** The starts and the successful ends of the graph's nodes, as they happened. */
  timeline: { node: number; event: "start" | "end" }[];
}

/** Takes one step in this process, with or without a plan file. */
export async function takeStep(name: string, step: Step, state: StateFile, saved: boolean): Promise<Witnessed> {
  const project = new Project();
  project.write({ ...step.files, [`${name}_effects.log`]: "", "terraform.tfstate": stateText(state) });
  let graph: OrderNode[] = [];
  const timeline: Witnessed["timeline"] = [];
  const onEvent = (event: EngineEvent) => {
    if (event.kind === "graph") {
      graph = event.nodes.map(({ label, step, after }, node) => {
        // Checking the conditions of an unchanged instance is no step, so nothing tells when it ends.
        const confirmed = /^confirm (.*)/.exec(label)?.[1];
        if (confirmed) timeline.push({ node, event: "end" });
        const address = step ? formatAddress(step.address) : confirmed;
        const operation = address && { kind: step ? KINDS[step.kind] : "write", address, deposed: step?.deposed };
        return { after: [...after], operation };
      });
    }
    if (event.kind === "start" && event.step.id !== undefined) timeline.push({ node: event.step.id, event: "start" });
    if (event.kind === "finish" && event.step.id !== undefined && /done|unchanged/.test(event.result)) {
      timeline.push({ node: event.step.id, event: "end" });
    }
  };
  const { targets, excludes, replace } = step;
  const common = { directory: project.dir, environment: project.environment(), onEvent };
  const mode = step.destroy ? "destroy" : step.refresh === "only" ? "refresh-only" : "normal";
  const options = { ...common, mode, refresh: step.refresh !== "never", targets, excludes, replace } as const;
  const { planned, applied } = await (saved ? throughFile(options) : directly(options));
  const shown = planned?.ok && planned.plan && (await planJson(planned.plan));
  const errors = ((applied ?? planned)?.diagnostics ?? []).filter(({ severity }) => severity === "error");
  const { resources, outputs } = project.state();
  const effects = project.read(`${name}_effects.log`).split("\n").filter(Boolean);
  rmSync(project.dir, { recursive: true });
  return {
    verdict: !shown ? "plan failed" : applied?.ok ? "ok" : "apply failed",
    errors: errors.map(({ summary, detail }) => `${summary} ${detail}`),
    plan: shown
      ? { changes: shown.resource_changes ?? [], outputs: shown.output_changes ?? {}, views: viewsOf(shown) }
      : undefined,
    state: { resources, outputs },
    effects,
    graph,
    timeline,
  };
}

async function throughFile(options: ApplyOptions) {
  const planned = await plan({ ...options, out: "plan" });
  const { directory, environment, onEvent } = options;
  return {
    planned,
    applied: planned.ok ? await apply({ directory, environment, onEvent, planFile: "plan" }) : undefined,
  };
}

async function directly(options: ApplyOptions) {
  let planned: PlanResult | undefined;
  const approve = (result: PlanResult) => {
    planned = result;
    return true;
  };
  const applied = await apply({ ...options, approve });
  return { planned, applied };
}
