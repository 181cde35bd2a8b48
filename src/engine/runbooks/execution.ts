import { formatInstance } from "../../addresses/address.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import type { GraphNode, Step } from "../model/events.ts";
import type { RolloutSummary } from "../model/plan.ts";
import { Slots } from "../schedule/slots.ts";
import { attemptOf, runCheck, tryCheck } from "../verify/check.ts";
import { evaluateCheck } from "../verify/spec.ts";
import type { ManualRun } from "./choose.ts";
import { executeManual, type ManualResult, type RunbookSetting } from "./manual-run.ts";
import { intoBatches, type Pace, type PacedMember } from "./pacing.ts";

/** A member that hangs for this long is taken to be down. */
const FIRST_TRY_MS = 30_000;

export function summarise(pace: Pace, batches: readonly (readonly PacedMember[])[]): RolloutSummary {
  const gates = [...pace.members.flatMap((member) => member.gates), ...pace.groupGates];
  return {
    name: pace.name,
    gates: [...new Set(gates.map(({ block }) => block.id))],
    maxFailures: pace.maxFailures,
    soakMs: pace.soakMs,
    repeated: [],
    hooks: [],
    owed: [],
    ahead: [],
    batches: batches.map((batch) => batch.map(({ name }) => name)),
    unpaced: [],
  };
}

/** The runs that no rollout paces. They go all at once. */
function unpacedAmong(runs: readonly ManualRun[], paces: readonly Pace[]): ManualRun[] {
  const paced = new Set(paces.flatMap(({ members }) => members.flatMap((member) => member.runs)));
  return runs.filter((run) => !paced.has(run));
}

/** Executes the chosen runs of a runbook, batch by batch where a rollout is over their machines. */
export class RunbookExecution {
  /** A run that did not start has none. */
  readonly results = new Map<ManualRun, ManualResult>();
  private readonly nodes: GraphNode[] = [];
  /** The steps that have yet to start, by their run or gate. */
  private readonly waiting = new Map<Instance, Step>();

  /** Members that act for one another go one at a time. */
  private readonly oneAtATime = new Slots(1);

  constructor(private readonly setting: RunbookSetting) {}

  async perform(runs: readonly ManualRun[], paces: readonly Pace[]): Promise<void> {
    const { session } = this.setting;
    const sequences = await Promise.all(
      paces.map(async (pace) => {
        const down = await this.findDown(pace);
        return { pace, down, batches: intoBatches(pace, down) };
      }),
    );
    const unpaced = unpacedAmong(runs, paces);
    for (const run of unpaced) this.addStep("run", run, []);
    for (const { pace, batches } of sequences) this.addBatches(pace, batches);
    const rollouts = sequences.map(({ pace, batches }) => summarise(pace, batches));
    session.emit({ kind: "graph", nodes: this.nodes, rollouts });
    await Promise.all([
      ...unpaced.map((run) => this.run(run)),
      ...sequences.map(({ pace, batches, down }) => this.roll(pace, batches, down)),
    ]);
    for (const step of this.waiting.values()) session.emit({ kind: "finish", step, result: "skipped" });
  }

  private addStep(kind: "run" | "verify", instance: Instance, after: readonly number[], batch?: Step["batch"]): number {
    const [id, address] = [this.nodes.length, instance.block.instance(instance.key)];
    const step: Step = { id, kind, address, batch, why: kind === "run" ? "named by stemform run" : undefined };
    this.nodes.push({ label: `${kind === "run" ? "run" : "check"} ${formatInstance(address)}`, step, after });
    this.waiting.set(instance, step);
    return id;
  }

  private addBatches({ name }: Pace, batches: readonly (readonly PacedMember[])[]): void {
    let previous: number[] = [];
    for (const [index, members] of batches.entries()) {
      const batch = { rollout: name, index };
      const start = this.nodes.push({ label: `batch ${index + 1} of ${name}`, step: undefined, after: previous }) - 1;
      previous = members.flatMap(({ runs, gates }) => {
        const ran = runs.map((run) => this.addStep("run", run, [start], batch));
        return [...ran, ...gates.map((gate) => this.addStep("verify", gate, ran, batch))];
      });
    }
  }

  private async findDown({ members }: Pace): Promise<Set<PacedMember>> {
    const { session } = this.setting;
    const fails = async ({ block, key }: Instance): Promise<boolean> => {
      const spec = await block.module.evaluator.run([], (own) => evaluateCheck(block, block.member(key), own));
      const step: Step = { id: undefined, kind: "verify", address: block.instance(key), why: "before the rollout" };
      return !spec?.known || (await tryCheck(this.setting, step, attemptOf(spec, session), FIRST_TRY_MS)) !== undefined;
    };
    const failing = await Promise.all(
      members.map(async ({ gates }) => (await Promise.all(gates.map(fails))).includes(true)),
    );
    const down = members.filter((_, index) => failing[index]);
    for (const { name } of down.filter(({ runs }) => runs.length > 0))
      session.emit({ kind: "notice", text: `${name} fails its gate already, so it goes first.` });
    return new Set(down);
  }

  private async roll(pace: Pace, batches: readonly PacedMember[][], down: ReadonlySet<PacedMember>): Promise<void> {
    const { session } = this.setting;
    const { name, members, maxFailures, groupGates, soakMs } = pace;
    const failed = new Set<PacedMember>();
    const failingAgain = async (among: readonly PacedMember[]): Promise<string> => {
      const asked = among.filter((member) => !failed.has(member));
      const passed = await Promise.all(asked.map(({ gates }) => this.checkAll(gates)));
      return namesOf(asked.filter((_, index) => !passed[index]));
    };
    const isHealthy = (index: number): boolean => batches[index]?.some((member) => !down.has(member)) ?? false;
    const reasonToStop = async (index: number): Promise<string | undefined> => {
      if (failed.size > maxFailures) return `${namesOf([...failed])} failed, and max_failures is ${maxFailures}.`;
      const died = await failingAgain(batches[index - 2] ?? []);
      if (died) return `${died} passed the gate at first, and fails it now.`;
      if (!isHealthy(index)) return undefined;
      const blocking = isHealthy(index - 1)
        ? ""
        : await failingAgain([...down].filter(({ runs }) => runs.length === 0));
      if (blocking) return `${blocking} fails its gate, so no other member is taken down.`;
      const isWell = await this.checkAll(groupGates, index > 0 ? soakMs : 0);
      return isWell ? undefined : `The whole group fails ${groupGates.map(({ block }) => block.id).join(" or ")}.`;
    };
    for (const [index, batch] of batches.entries()) {
      const reason = await reasonToStop(index);
      if (session.context.signal.aborted) return;
      if (reason !== undefined) {
        const where = index === 0 ? "has not started" : `stopped before batch ${index + 1} of ${batches.length}`;
        const detail = `${reason} With -rollout=false the runbook runs all at once, without gates.`;
        session.diagnostics.push(error(`The rollout of ${name} ${where}`, detail, pace.config.range));
        return;
      }
      const names = batch.map((member) => member.name);
      session.emit({ kind: "batch", rollout: name, index, count: batches.length, members: names });
      await Promise.all(
        batch.map(async (member) => {
          const ran = await Promise.all(member.runs.map((run) => this.run(run)));
          if (ran.includes(false) || !(await this.checkAll(member.gates, soakMs))) failed.add(member);
        }),
      );
    }
    if (failed.size > maxFailures) return;
    await this.checkAll(groupGates, soakMs);
    await failingAgain(members.filter((member) => member.runs.length > 0 || !down.has(member)));
  }

  private run(run: ManualRun): Promise<boolean> {
    return run.on?.group ? this.oneAtATime.hold(() => this.execute(run)) : this.execute(run);
  }

  private execute(run: ManualRun): Promise<boolean> {
    const { session } = this.setting;
    return session.runSlots.hold(async () => {
      const step = this.waiting.get(run);
      if (!step || session.context.signal.aborted) return false;
      this.waiting.delete(run);
      session.emit({ kind: "start", step });
      const outcome = await executeManual(this.setting, step, run);
      this.results.set(run, outcome);
      session.emit({ kind: "finish", step, result: outcome.result, problem: outcome.problem });
      return outcome.result !== "failed";
    });
  }

  /** A gate that has no step waiting is tried once more, and shows only if it fails. */
  private async checkAll(gates: readonly Instance[], soakMs = 0): Promise<boolean> {
    const { session } = this.setting;
    if (session.context.signal.aborted) return false;
    const check = async (gate: Instance): Promise<boolean> => {
      const { block, key } = gate;
      const again: Step = {
        id: undefined,
        kind: "verify",
        address: block.instance(key),
        why: "tried again",
        quiet: true,
      };
      const step = this.waiting.get(gate) ?? again;
      this.waiting.delete(gate);
      session.emit({ kind: "start", step });
      const problem = await runCheck(this.setting, step, block, key, session.diagnostics, soakMs);
      session.emit({ kind: "finish", step, result: problem === undefined ? "done" : "failed", problem });
      return problem === undefined;
    };
    return !(await Promise.all(gates.map(check))).includes(false);
  }
}

function namesOf(members: readonly PacedMember[]): string {
  return members.map(({ name }) => name).join(", ");
}
