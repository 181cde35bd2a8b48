// One apply: it injects the step's faults, answers the gates, and shows every act to the promises.
import type { Message, PlanJson, Progress } from "./engine.ts";
import { Approved, checkDroppedFiles, checkRemoval } from "./plan-promises.ts";
import { Promises } from "./promises.ts";
import { blockOf, type Fault, hasGate, nth, ROLLED } from "./scenario.ts";
import type { Scheduler } from "./scheduler.ts";
import { ServicePromises } from "./service-promises.ts";
import {
  type Blame,
  isEstablished,
  isUp,
  isWanted,
  maySkipUndos,
  rolledState,
  type Situation,
  stays,
  steadyBlock,
} from "./situation.ts";
import type { Act, Box, Episode } from "./world.ts";

export class Apply implements Episode {
  /** Something was or went wrong in the world, so the apply may fail. */
  troubled: boolean;
  gateFailed = false;
  /** Each undo, as "service box". */
  readonly undone: string[] = [];
  readonly promises: Promises;
  readonly service: ServicePromises;
  private readonly approved: Approved;
  private readonly rolled = new Set<Box>();
  private readonly skipped: Box[] = [];
  /** Boxes whose service dies when a batch begins, and by how many batches that follows their own. */
  private readonly dying = new Map<Box, { batch: number; delay: number }>();

  constructor(
    private readonly situation: Situation,
    private readonly plan: PlanJson,
    private readonly faults: readonly Fault[],
    readonly scheduler: Scheduler,
    obstructed: boolean,
    private readonly blame: Blame,
  ) {
    const { world } = situation;
    this.forgetWhatLeaves();
    this.promises = new Promises(situation, obstructed, blame);
    this.service = new ServicePromises(situation, blame);
    this.approved = new Approved(plan, blame);
    const ailing = (box: Box): boolean => !box.alive || rolledState(box) === "sick" || rolledState(box) === "crashed";
    this.troubled = world.boxes.some((box) => box.exists && ailing(box));
  }

  /** A host or service that leaves is new if it comes back, and a dead box's own undos are no longer due. */
  private forgetWhatLeaves(): void {
    const { situation } = this;
    const { config, world, created } = situation;
    for (const box of world.boxes) {
      const staying = stays(situation, box.member);
      box.established &&= staying;
      box.proven ||= this.hasRunAll(box);
      for (const name of box.had) if (!staying || !blockOf(config, name)) box.had.delete(name);
      for (const path of box.files.keys()) {
        const block = blockOf(config, path.split("/")[0] ?? "");
        if (!block || !steadyBlock(situation, box, block)) created.delete(`${box.id} ${path}`);
      }
      const isKept = config.fleet === "provider" && isWanted(situation, box);
      if (box.alive || isKept || !maySkipUndos(situation, box)) continue;
      const own = [...box.services.values()].filter(({ owed, delegated }) => owed && !delegated);
      for (const service of own) service.owed = false;
      if (own.length > 0 && !staying) this.skipped.push(box);
      else if (own.length > 0 && config.fleet === "provider") this.skipped.push(box);
    }
  }

  /** Promise 7, once a whole apply has exited 0. */
  checkWarnings(messages: readonly Message[]): void {
    if (this.skipped.length === 0 || messages.some(({ severity }) => severity === "warning")) return;
    this.blame("7 skipped without a warning", this.skipped.map(({ id }) => id).join(", "));
  }

  listen(progress: Progress): void {
    const { promises } = this;
    const { world, config } = this.situation;
    if (progress.kind === "start") return void this.approved.announce(progress.step);
    world.log.push(`batch ${progress.members.join(", ")}`);
    promises.beginBatch(progress.members);
    for (const [box, { batch, delay }] of this.dying) {
      const service = box.services.get(ROLLED);
      if (batch !== promises.batches || service?.state !== "up") continue;
      service.state = "crashed";
      this.troubled = true;
      world.log.push(`fault ${ROLLED} on ${box.id} dies`);
      if (delay === 1 && config.rollout?.maxFailures === 0) promises.lastBatch ??= batch;
    }
  }

  strikes(...[kind, member, service]: Parameters<Episode["strikes"]>): boolean {
    const strikes = this.faults.some((fault) => {
      if (fault.kind !== kind || !("member" in fault)) return false;
      // An undo is more often of something that the configuration no longer has.
      const { config, past } = this.situation;
      const { members, blocks } = kind === "undo" && past[0]?.members.length ? past[0] : config;
      const wanted = "block" in fault ? nth(blocks, fault.block).service : kind === "sick" ? ROLLED : undefined;
      return nth(members, fault.member).host === member && service === wanted;
    });
    if (!strikes) return false;
    this.troubled = true;
    // No apply can tell whether a hook that failed has had its effect.
    if (kind === "drain" || kind === "enable") this.situation.world.inDoubt.add(member);
    if (kind !== "sick" || !hasGate(this.situation.config)) this.promises.failed.add(member);
    this.situation.world.log.push(`fault ${kind} ${service ?? "machine"} of ${member}`);
    return true;
  }

  starting(act: Act): () => void {
    if (act.kind === "run" || act.kind === "undo") this.approved.execute(act);
    if (act.kind === "run") checkDroppedFiles(this.situation, this.plan, act, this.blame);
    if (act.kind === "undo") this.undone.push(`${act.service} ${act.box.id}`);
    if (act.kind === "run" && act.service === ROLLED && rolledState(act.box) === "crashed") {
      this.promises.lastBatch = undefined;
    }
    this.service.starting(act);
    return this.promises.starting(act);
  }

  ran(box: Box, name: string): void {
    const { config } = this.situation;
    const service = box.services.get(name);
    if (service) service.owed = blockOf(config, name)?.undo ?? false;
    if (name === ROLLED) this.rolled.add(box);
    box.had.add(name);
    box.established ||= config.blocks.every((block) => box.had.has(block.service));
    box.proven ||= this.hasRunAll(box);
  }

  private hasRunAll(box: Box): boolean {
    return this.situation.config.blocks.every((block) => box.services.get(block.service)?.words.release !== undefined);
  }

  check(box: Box): boolean {
    const { config } = this.situation;
    const { promises } = this;
    const passed = box.alive && rolledState(box) === "up" && (config.rollout?.gate !== "quorum" || this.hasQuorum(box));
    box.vouched ||= passed;
    this.service.checked(box, passed);
    this.gateFailed ||= !passed;
    (passed ? promises.passed : promises.suspect).add(box.member);
    if (!passed && promises.hasHadTurn(box.member)) promises.failed.add(box.member);
    for (const fault of passed && this.rolled.delete(box) && promises.batches > 0 ? this.faults : []) {
      if (fault.kind !== "late" || nth(config.members, fault.member).host !== box.member) continue;
      this.dying.set(box, { batch: promises.batches + fault.delay, delay: fault.delay });
    }
    return passed;
  }

  /** The group is well while no service is up in name only. A member's own gate finds that too, unless it has left. */
  checkGroup(): boolean {
    const { config, world } = this.situation;
    const passed = config.members.every(
      ({ host }) => !["sick", "crashed"].includes(rolledState(world.current(host)) ?? ""),
    );
    world.log.push(`      gate of the group ${passed ? "passes" : "fails"}`);
    this.gateFailed ||= !passed;
    return passed;
  }

  leads(box: Box): boolean {
    return this.service.leads(box);
  }

  balancing(box: Box, enabled: boolean): void {
    this.service.balancing(box, enabled);
  }

  /** A real gate would wait for a member that is being changed, so such a member has its vote until it fails. */
  private hasQuorum({ member }: Box): boolean {
    const { situation } = this;
    const { touched, failed } = this.promises;
    // A member that leaves still asks the peers that it was last told of.
    const former = stays(situation, member)
      ? undefined
      : situation.past.find(({ members }) => members.some(({ host }) => host === member));
    const all = (former ?? situation.config).members.map(({ host }) => host);
    const established = former ? [] : all.filter((host) => isEstablished(situation, host));
    // Where every host is new to a group that was tried before, the first to run is established as soon as it is up.
    const founders = former || situation.past.length === 0 ? all : [member];
    const voters = established.length > 0 ? established : founders;
    const votes = voters.filter(
      (host) =>
        (touched.has(host) && !failed.has(host) && !isUp(situation, host)) ||
        situation.world.of(host).some((box) => box.alive && ["up", "busy"].includes(rolledState(box) ?? "")),
    );
    return votes.length * 2 > voters.length;
  }

  uploading(box: Box, path: string): void {
    if (!box.files.has(path)) this.situation.created.add(`${box.id} ${path}`);
  }

  removing(box: Box, path: string): void {
    checkRemoval(this.situation, box, path, this.blame);
  }

  strayed(command: string): void {
    this.blame("2 command for no machine", command);
  }
}
