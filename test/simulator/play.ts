// Plays a history: its steps, then the way on of promise 10, then its second spelling for promise 9.
import { edited, firstConfig, isReaddressed } from "./edits.ts";
import { Engine, type Flags, type Message, type PlanJson, type Planned } from "./engine.ts";
import { Apply } from "./episode.ts";
import { blockAddress, filesOf, machineAddress, runAddress } from "./hcl.ts";
import { comparePartial, machineChanges, plannedChanges } from "./plan-promises.ts";
import { checkEnd } from "./promises.ts";
import { FakeProvider } from "./provider.ts";
import { Random } from "./random.ts";
import {
  type Block,
  blockOf,
  type Config,
  coherent,
  type Fault,
  type Flag,
  type History,
  hasMachines,
  type Layout,
  type Member,
  nth,
  ROLLED,
  respelled,
} from "./scenario.ts";
import { Scheduler } from "./scheduler.ts";
import {
  type Aim,
  hasFixedOrder,
  isEstablished,
  isPartial,
  isUp,
  keyIn,
  mayStop,
  obstacleOf,
  rolledState,
  type Situation,
  sameMembers,
  without,
} from "./situation.ts";
import { FakeTransport } from "./transport.ts";
import { type Box, World } from "./world.ts";

export interface Violation {
  rule: string;
  text: string;
}

/** One plan, and its apply if there was one. */
export interface Attempt {
  title: string;
  config: Config;
  flags: Flags;
  log: string[];
  ending: "refused" | "killed" | "exit 0" | "exit 1";
  /** The planned batches, by the members' keys. */
  batches: string;
  undone: string[];
}

export interface Outcome {
  /** Those of the first apply that had any. The history ends there. */
  violations: Violation[];
  /** The cause of each refusal that the scenario allows. */
  refusals: string[];
  attempts: Attempt[];
  world: World;
}

export async function play(history: History): Promise<Outcome> {
  const layout = coherent(history.layout);
  const first = await new Player(history, layout).play();
  // A list of resources has no keys to find a machine's parts by, so its other spelling would not mean the same.
  if (layout.form === "bracket" && layout.parts.length > 0) return first;
  if (!history.twin || first.violations.length > 0) return first;
  const second = await new Player(history, respelled(layout)).play();
  if (second.violations.length > 0) return second;
  for (const [at, one] of first.attempts.entries()) {
    const other = second.attempts[at];
    if (!other) break;
    const whole = [one, other].every(({ ending }) => ending === "exit 0");
    const view = ({ ending, batches, undone }: Attempt): string =>
      ending === "refused" ? ending : `batches ${batches}${whole ? `, undone ${undone.toSorted().join(", ")}` : ""}`;
    if (view(one) !== view(other)) {
      const violations = [
        { rule: "9 spelling matters", text: `${one.title}: ${view(one)}; respelled: ${view(other)}` },
      ];
      const respelt = second.attempts.slice(0, at + 1).map((each) => ({ ...each, title: `respelled, ${each.title}` }));
      return { ...first, violations, attempts: [...first.attempts.slice(0, at + 1), ...respelt] };
    }
    // After a failure the two worlds differ by the luck of the schedule.
    if (!whole) break;
  }
  return first;
}

class Player implements Outcome {
  readonly violations: Violation[] = [];
  readonly refusals: string[] = [];
  readonly attempts: Attempt[] = [];
  readonly world = new World();
  private readonly engine: Engine;
  private config: Config;
  private past: Config[] = [];
  private settled = false;
  private everDoomed = new Set<Box>();
  private readonly created = new Set<string>();

  constructor(
    private readonly history: History,
    layout: Layout,
  ) {
    this.engine = new Engine(new FakeProvider(this.world, layout.addresses), new FakeTransport(this.world));
    this.config = firstConfig(history, layout);
  }

  private readonly blame = (rule: string, text: string): void => {
    if (this.violations.some((known) => known.rule === rule)) return;
    this.violations.push({ rule, text });
    this.world.log.push(`!!!!! promise ${rule}: ${text}`);
  };

  async play(): Promise<Outcome> {
    const { history, world } = this;
    try {
      for (const [at, step] of history.steps.entries()) {
        // A move in one spelling has no counterpart in the other.
        const edits = step.edits.filter(({ kind }) => !(history.twin && kind.startsWith("move")));
        const before = this.config;
        if (at > 0) this.config = edited(before, edits, this.past[0] ?? before, this.settled);
        world.provide(this.config);
        for (const fault of step.faults) this.strike(fault, before);
        await this.apply(`step ${at + 1}`, step.faults, this.aimOf(step.flag));
        world.control.alive = true;
        if (this.violations.length > 0) return this;
      }
      await this.recover();
    } catch (cause) {
      this.blame("10 internal error", cause instanceof Error ? (cause.stack ?? cause.message) : String(cause));
      this.attempts.at(-1)?.log.push(...world.log.splice(0));
    }
    return this;
  }

  /** The faults that come before the plan. */
  private strike(fault: Fault, { members, fleet }: Config): void {
    const { world } = this;
    const own = "member" in fault ? world.current(nth(members, fault.member).host) : undefined;
    const box = fault.kind === "control" ? world.control : own;
    if (!box || !["control", "die", "vanish"].includes(fault.kind)) return;
    const vanishes = fault.kind === "vanish" && fleet === "provider";
    if (vanishes) world.remove(box);
    box.alive = false;
    world.log.push(`fault ${box.id} ${vanishes ? "vanishes" : "is dead"}`);
  }

  private situation(aim: Aim | undefined): Situation {
    const { world, config, past, settled, created } = this;
    return { world, config, past, settled, aim, created, doomed: new Set(), everDoomed: new Set(this.everDoomed) };
  }

  private aimOf(flag: Flag | undefined): Aim | undefined {
    const { config } = this;
    // While standing hosts change keys, a key does not say which host is meant.
    if (!flag || (flag.kind !== "replace" && config.fleet !== "provider" && !sameMembers(this.situation(undefined)))) {
      return undefined;
    }
    if (flag.kind === "replace" && this.past.some((earlier) => isReaddressed(earlier, config))) return undefined;
    const what = flag.what === "machine" && !hasMachines(config) ? "run" : flag.what;
    return { kind: flag.kind, what, member: nth(config.members, flag.member), block: nth(config.blocks, flag.block) };
  }

  /** Promise 10: with the faults lifted and the dead replaced or removed, an apply succeeds and leaves nothing to do. */
  private async recover(): Promise<void> {
    const { world } = this;
    const dead = (): number => this.config.members.findIndex(({ host }) => world.current(host)?.alive === false);
    const { fleet } = this.config;
    if (fleet !== "indexed" && dead() >= 0 && (fleet !== "provider" || this.history.schedule % 2 === 0)) {
      const edit = { kind: this.history.schedule % 3 === 0 ? "swap" : "shrink", at: dead() } as const;
      this.config = edited(this.config, [edit], this.past[0] ?? this.config, this.settled);
      world.provide(this.config);
    }
    const config = structuredClone(this.config);
    const boxes = config.members.flatMap(({ host }) => world.current(host) ?? []);
    const replace = boxes.filter(({ alive }) => fleet === "provider" && !alive);
    // Nothing can replace a standing host, so one that cannot be taken out of the configuration is mended by hand.
    // So is one that owes the undo of a block that is gone, which promise 7 forbids to skip.
    const isGone = ({ service, generation }: Block) => blockOf(config, service)?.generation !== generation;
    const cannotLeave = fleet === "indexed" || (fleet === "objects" && this.past.some((c) => c.blocks.some(isGone)));
    for (const box of fleet === "provider" ? [] : cannotLeave ? world.boxes : boxes) {
      if (!box.alive) world.inDoubt.add(box.member);
      box.alive = true;
    }
    if (boxes.some((box) => ["sick", "crashed"].includes(rolledState(box) ?? ""))) {
      for (const block of config.blocks) if (block.service === ROLLED) block.release += 100;
    }
    this.config = config;
    for (const box of replace) this.everDoomed.add(box);
    for (let obstacle = this.obstacle(); obstacle; obstacle = this.obstacle())
      this.config = without(obstacle, this.config);
    // A gate over the whole group fails everywhere, so the user has to say whose service has died.
    const crashed =
      config.rollout?.gate === "quorum"
        ? config.members.filter(({ host }) => rolledState(world.current(host)) === "crashed")
        : [];
    const restarts = crashed.map(({ key }) => runAddress(config, blockOf(config, ROLLED) as Block, key));
    const flags = { replace: [...replace.map(({ member }) => machineAddress(config, member)), ...restarts] };
    const isLacking = replace.length > 0 || boxes.length < config.members.length;
    if (!this.settled || isLacking || JSON.stringify(this.config) !== JSON.stringify(this.past[0])) {
      await this.apply("the way on", [], undefined, flags);
    }
    if (this.violations.length > 0) return;
    const { json, messages, apply } = await this.engine.plan(filesOf(this.config), {});
    if (!apply) this.blame("10 last plan fails", errorsOf(messages));
    else if (json.applyable) this.blame("10 last plan is not empty", plannedChanges(json).join("; "));
    this.attempts.at(-1)?.log.push(...world.log.splice(0));
  }

  private obstacle() {
    return obstacleOf(this.situation(undefined));
  }

  /** `required` is given for an apply that has no excuse to fail. */
  private async apply(title: string, faults: readonly Fault[], aim: Aim | undefined, required?: Flags): Promise<void> {
    const situation = this.situation(aim);
    const { world, config } = situation;
    const flags = required ?? flagsOf(config, aim);
    const attempt: Attempt = { title, config, flags, log: [], ending: "refused", batches: "", undone: [] };
    this.attempts.push(attempt);
    const obstacle = obstacleOf(situation);
    const files = filesOf(config);
    const planned = await this.engine.plan(files, flags);
    const full = isPartial(situation) ? await this.engine.plan(files, {}) : undefined;
    let stopped = false;
    if (planned.apply) {
      if (full?.apply) comparePartial(situation, planned.json, full.json, this.blame);
      const cause = await this.carryOut(
        situation,
        planned,
        faults,
        attempt,
        obstacle !== undefined || hasFixedOrder(situation),
        !required,
      );
      stopped = cause !== undefined && mayStop(situation) && !title.endsWith("again");
      // An obstacle may show only once the addresses are known, or which members are down.
      if (cause !== undefined && obstacle !== undefined && !stopped)
        this.refusals.push(`${obstacle} (during the apply)`);
      else if (cause !== undefined && !stopped)
        this.blame(required ? "10 no way on" : "10 fails without a fault", cause);
    } else {
      world.log.push(`error ${errorsOf(planned.messages)}`);
      const cause = obstacle ?? (full && partialRefusal(situation, planned, full));
      if (cause) this.refusals.push(cause);
      else this.blame(`refusal ${kindOf(planned.messages)}`, errorsOf(planned.messages));
    }
    attempt.log = world.log.splice(0);
    if (!stopped || this.violations.length > 0) return;
    this.refusals.push("a shift that was unknown while planning (during the apply)");
    await this.apply(`${title}, again`, [], undefined, {});
  }

  /** Resolves to the errors of an apply that failed although nothing was wrong in the world. */
  private async carryOut(
    situation: Situation,
    planned: Planned,
    faults: readonly Fault[],
    attempt: Attempt,
    obstructed: boolean,
    mayBeTroubled: boolean,
  ): Promise<string | undefined> {
    const { world, config } = situation;
    const { json } = planned;
    for (const box of doomedBy(json, world)) {
      situation.doomed.add(box);
      situation.everDoomed.add(box);
    }
    // What is replaced may stand for another host afterwards, which is then started afresh too.
    for (const { address, change } of config.fleet === "data" ? machineChanges(json) : []) {
      const box =
        change.actions.length > 1 && world.byId(config.members.find(({ key }) => key === keyIn(address))?.host);
      if (box) situation.everDoomed.add(box);
    }
    attempt.batches = JSON.stringify(
      (json.rollouts ?? []).flatMap(({ batches }) => batches.map((each) => each.map(keyIn).sort())),
    );
    world.log.push(...plannedChanges(json).map((line) => `plan  ${line}`));
    const scheduler = new Scheduler(new Random(this.history.schedule, this.attempts.length));
    const episode = new Apply(situation, json, faults, scheduler, obstructed, this.blame);
    const healthy = config.members.filter(({ host }) => isEstablished(situation, host) && isUp(situation, host));
    world.episode = episode;
    const running = planned.apply?.((progress) => episode.listen(progress));
    const kill = faults.find((fault) => fault.kind === "kill");
    const result = running && (await scheduler.drive(running.result, kill?.after, running.kill));
    world.episode = undefined;
    if (!result || result === "hung") return void this.blame("10 hangs", "the apply waits for ever");
    attempt.ending = scheduler.killed ? "killed" : result.failed ? "exit 1" : "exit 0";
    attempt.undone = episode.undone;
    if (!scheduler.killed) world.log.push(...result.messages.map(({ severity, summary }) => `${severity} ${summary}`));
    this.settled = attempt.ending === "exit 0" && !isPartial(situation);
    this.past = this.settled
      ? [config]
      : [...(this.past.length > 0 ? this.past : [{ ...config, members: [] }]), config];
    this.everDoomed = this.settled ? new Set() : situation.everDoomed;
    if (scheduler.killed || !world.control.alive) episode.promises.cutShort(scheduler.killed);
    if (this.settled) {
      world.inDoubt.clear();
      checkEnd(situation, this.blame);
      episode.service.checkEnd();
      episode.checkWarnings([...planned.messages, ...result.messages]);
    }
    // A partial plan may leave out the very run that a gate asks about.
    const excused = mayBeTroubled && (episode.troubled || (isPartial(situation) && episode.gateFailed));
    if (attempt.ending !== "exit 1" || excused) return undefined;
    const harmed = healthy.filter(({ host }) => !isUp(situation, host)).map(({ host }) => host);
    if (harmed.length > 0) this.blame("10 gives up with a member down", harmed.join(", "));
    return errorsOf(result.messages);
  }
}

function flagsOf(config: Config, aim: Aim | undefined): Flags {
  if (!aim) return {};
  const { kind, what, member, block } = aim;
  const address = {
    machine: () => machineAddress(config, member.key),
    run: () => runAddress(config, block, member.key),
    block: () => blockAddress(config, block),
  }[what]();
  return { [kind === "replace" ? kind : `${kind}s`]: [address] };
}

/** Which machines go is Terraform's half of the plan, and the differential tests judge that. */
function doomedBy(plan: PlanJson, world: World): Box[] {
  return machineChanges(plan)
    .filter(({ change }) => change.actions.includes("delete"))
    .flatMap(
      ({ type, change: { before } }) =>
        (type === "sim_machine" ? world.byId(before?.id) : world.at(before?.input)) ?? [],
    );
}

function partialRefusal(situation: Situation, { messages }: Planned, { json }: Planned): string | undefined {
  const { config, world } = situation;
  const errors = errorsOf(messages);
  const mayBeDown = ({ host }: Member): boolean => !isUp(situation, host) || world.inDoubt.has(host);
  if (errors.includes("that is down") && config.members.some(mayBeDown))
    return "a partial plan leaves out a member that is down";
  if (config.moves.length > 0 && errors.includes("excluded by targeting")) return "a partial plan leaves out a move";
  if (config.rollout?.hooks && errors.includes("would stay out of service"))
    return "a partial plan leaves out the runs";
  const undoes = json.run_changes?.some((change) => change.undoes) ?? false;
  // No record says whether a member that is down ever had the run that it lacks.
  const mayHaveLost = !situation.settled && config.members.some(mayBeDown);
  return (undoes || mayHaveLost || machineChanges(json).length > 0) && /left out|leaves out/.test(errors)
    ? "a partial plan leaves out the runs"
    : undefined;
}

function errorsOf(messages: readonly Message[]): string {
  return messages
    .flatMap(({ severity, summary, detail }) => (severity === "error" ? `${summary}: ${detail}` : []))
    .join("\n");
}

/** The first error's summary, without its addresses. */
function kindOf(messages: readonly Message[]): string {
  return messages.find(({ severity }) => severity === "error")?.summary.replace(/\S+\.\S+/g, "X") ?? "without an error";
}
