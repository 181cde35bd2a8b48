import { rmSync } from "node:fs";
import { Project } from "../../rig/project.ts";
import type { Document } from "../harness-normalise.ts";
import type { History, Step } from "./model.ts";
import { type OrderNode, type Outcome, type StateFile, stateAfter, stateText, viewsOf, withTaints } from "./outcome.ts";

/** Starting OpenTofu costs more than a small graph does, and large graphs cost it more than their share. */
const SIDE_BY_SIDE = 10;
const ENVIRONMENT = { GOGC: "800", GOMAXPROCS: "1" };

interface Turn {
  name: string;
  step: Step;
  state: StateFile;
  done(outcome: Outcome): void;
}

/**
 * What OpenTofu makes of each step of each history. Steps of unrelated histories share a configuration and a state
 * for the length of one plan and apply, if they are of a kind: a failed provisioner stops only what depends on it.
 */
export async function askOracle(histories: History[]) {
  const outcomes = histories.map((): Outcome[] => []);
  for (;;) {
    const kinds = new Map<string, Turn[]>();
    for (const [index, { name, steps }] of histories.entries()) {
      const past = outcomes[index];
      const step = steps[past.length];
      if (!step) continue;
      const kind = [step.destroy, step.refresh, step.targets.length > 0, step.excludes.length > 0].join();
      const state = withTaints(stateAfter(past.at(-1)), step.taint);
      kinds.set(kind, [...(kinds.get(kind) ?? []), { name, step, state, done: (outcome) => past.push(outcome) }]);
    }
    // The others wait for company.
    const [commonest] = [...kinds.values()].sort((left, right) => right.length - left.length);
    if (!commonest) return outcomes;
    await takeTogether(commonest.slice(0, SIDE_BY_SIDE));
  }
}

async function takeTogether(turns: Turn[]) {
  const project = new Project();
  const refusal = await planAndApply(project, turns);
  rmSync(project.dir, { recursive: true });
  if (!refusal) return;
  const errorsOf = ({ name }: Turn) => refusal.errors.filter((text) => turns.length === 1 || text.includes(`${name}_`));
  const refused = turns.filter((turn) => errorsOf(turn).length > 0);
  for (const turn of refused) {
    turn.done({
      verdict: refusal.verdict,
      errors: errorsOf(turn),
      refusedPlan: refusal.plan && planOf(refusal.plan, turn),
      state: turn.state,
      effects: [],
      graph: [],
    });
  }
  // The others get another turn, but not in the same company if nobody is to blame.
  if (refused.length === 0) for (const turn of turns) await takeTogether([turn]);
}

function prepare(project: Project, turns: Turn[]) {
  const modules = turns.flatMap(({ step }) => Object.entries(step.modules));
  const installed = modules.map(([Key, Dir]) => ({ Key, Dir, Source: `./${Key.split(".").at(-1)}` }));
  for (const { name, step } of turns) project.write({ ...step.files, [`${name}_effects.log`]: "" });
  project.write({
    ".terraform/modules/modules.json": JSON.stringify({ Modules: [{ Key: "", Source: "", Dir: "." }, ...installed] }),
    "terraform.tfstate": stateText({
      resources: turns.flatMap(({ state }) => state.resources),
      outputs: Object.assign({}, ...turns.map(({ state }) => state.outputs)),
    }),
  });
}

/** Gives the refusal, if OpenTofu would not start on the changes: that stops all the histories. */
async function planAndApply(project: Project, turns: Turn[]) {
  prepare(project, turns);
  const tofu = (args: string[], env = {}) => project.stock("tofu", args, { env: { ...ENVIRONMENT, ...env } });
  const flags = turns.flatMap(({ step }) => [
    ...step.targets.map((address) => `-target=${address}`),
    ...step.excludes.map((address) => `-exclude=${address}`),
    ...step.replace.map((address) => `-replace=${address}`),
  ]);
  const { destroy, refresh } = turns[0].step;
  const mode = [`-destroy=${destroy}`, `-refresh=${refresh !== "never"}`, `-refresh-only=${refresh === "only"}`];
  const planned = await tofu(["plan", "-json", "-out=plan", ...mode, ...flags]);
  const plan = project.exists("plan") ? JSON.parse((await tofu(["show", "-json", "plan"])).stdout || "null") : null;
  if (planned.code !== 0) return { verdict: "plan failed", errors: errorsIn(planned), plan } as const;
  const applied = await tofu(["apply", "-json", "plan"], { TF_LOG_CORE: "trace", TF_LOG_PATH: "trace.log" });
  const errors = errorsIn(applied);
  const graph = applyGraph(project.read("trace.log"));
  if (!graph || (turns.length > 1 && errors.some((text) => !/h\d+_/.test(text)))) {
    return { verdict: "apply failed", errors, plan } as const;
  }
  const state = project.state();
  for (const turn of turns) {
    const { name, done } = turn;
    const owns = (text: string) => text.includes(`${name}_`);
    const ownErrors = turns.length > 1 ? errors.filter(owns) : errors;
    done({
      verdict: ownErrors.length > 0 ? "apply failed" : "ok",
      errors: ownErrors,
      plan: planOf(plan, turn),
      state: {
        resources: state.resources.filter((resource: Document) => owns(resource.module ?? resource.name)),
        outputs: entriesOwned(state.outputs, owns),
      },
      effects: project.read(`${name}_effects.log`).split("\n").filter(Boolean),
      graph: orderOf(graph, owns),
    });
  }
  return undefined;
}

function entriesOwned(items: Record<string, Document> | undefined, owns: (key: string) => boolean) {
  return Object.fromEntries(Object.entries(items ?? {}).filter(([key]) => owns(key)));
}

/** One history's part of a shared plan. */
function planOf(plan: Document, { name }: Turn) {
  const owns = (text: string) => text.includes(`${name}_`);
  return {
    changes: (plan.resource_changes ?? []).filter(({ address }: Document) => owns(address)),
    outputs: entriesOwned(plan.output_changes, owns),
    views: viewsOf(plan, owns),
  };
}

/** One line each, which ends with the instance, if there is one, and the file and line. */
function errorsIn({ code, stdout, stderr }: { code: number | null; stdout: string; stderr: string }) {
  const errors = stdout
    .split("\n")
    .filter((line) => line.startsWith('{"@level":"error"'))
    .flatMap((line) => JSON.parse(line).diagnostic ?? [])
    .map(({ summary, detail, address, range }) =>
      [summary, detail, address, range && `${range.filename}:${range.start.line}`].join(" ").replaceAll("\n", " "),
    );
  return code !== 0 && errors.length === 0 ? [stderr] : errors;
}

/** The graph that is walked, with its redundant edges still in: each node, and under it those that it waits for. */
function applyGraph(log: string) {
  const walk = log.search(/Starting graph walk: walk(Apply|Destroy)/);
  if (walk < 0) return undefined;
  const start = log.lastIndexOf(
    "with new graph:\n",
    log.lastIndexOf("Executing graph transform *tofu.TransitiveReduction", walk),
  );
  const graph = new Map<string, string[]>();
  let waits: string[] = [];
  for (const line of log.slice(start, log.indexOf("  ------", start)).split("\n").slice(1, -1)) {
    if (line.startsWith("    ")) waits.push(line.trim());
    else {
      waits = graph.get(line.trim()) ?? [];
      graph.set(line.trim(), waits);
    }
  }
  return graph;
}

function orderOf(graph: Map<string, string[]>, owns: (text: string) => boolean): OrderNode[] {
  const labels = [...graph.keys()].filter(owns);
  return labels.map((label) => {
    const after = (graph.get(label) ?? []).filter(owns).map((other) => labels.indexOf(other));
    const found =
      /^(\S+)(?: \(.*?(?:deposed (\w+))?\))? - \*tofu\.Node(Applyable|Destroy|Forget)\w*ResourceInstance/.exec(label);
    if (!found) return { after };
    const [, address, deposed, kind] = found;
    // Dropping a data source from the state does nothing that could be out of order.
    if (kind !== "Applyable" && address.includes("terraform_remote_state")) return { after };
    return { after, operation: { kind: kind === "Applyable" ? "write" : "delete", address, deposed } };
  });
}
