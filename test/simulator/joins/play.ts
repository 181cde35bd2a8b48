// Plays a history, and judges each join, removal and repair by what the simulated cluster really is.
import type { Played } from "../histories.ts";
import { FakeProvider } from "../provider.ts";
import { Random } from "../random.ts";
import { type Ending, RoundsEngine } from "../rounds/engine.ts";
import { Scheduler } from "../scheduler.ts";
import { FakeTransport } from "../transport.ts";
import { type Act, type Box, type Episode, World } from "../world.ts";
import { type Config, filesOf, type History, type Layout, type Trouble } from "./scenario.ts";

type Command = Extract<Act, { service: string }>;

const stateOf = (box: Box, name: string) => box.services.get(name)?.state;
/** Its join is on record, and has not been undone. */
const hasJoined = (box: Box): boolean => box.services.get("member")?.owed === true;

class Attempt implements Episode {
  readonly scheduler: Scheduler;

  constructor(
    private readonly player: Player,
    private readonly config: Config | undefined,
    private readonly trouble: Trouble,
  ) {
    this.scheduler = new Scheduler(player.random);
  }

  starting(act: Act): () => void {
    if (act.kind === "delete" && this.config && hasJoined(act.box))
      this.player.violate(`${act.box.id} is deleted, and stays a member`);
    if ("service" in act && act.service === "member") this.checkMembership(act);
    if ("service" in act && act.service === "svc" && act.kind === "run") this.checkService(act);
    return () => {};
  }

  private checkMembership({ box, kind, via }: Command): void {
    const { player } = this;
    const { world, founders } = player;
    const host = world.at(via);
    const others = world.boxes.filter((other) => other !== box && other.exists);
    if (!this.config) player.violate(`a destroy removes ${box.id} from its group`);
    if (world.boxes.some((each) => stateOf(each, "member") === "busy"))
      player.violate(`the ${kind} for ${box.id} goes beside another`);
    if (kind === "run" && hasJoined(box)) player.violate(`${box.id} joins again`);
    if (host !== box) {
      player.count(kind === "run" ? "joins" : "removals");
      if (!host || !hasJoined(host)) player.violate(`the ${kind} for ${box.id} is on ${via}, which is no member`);
      else if (host.busy > 0) player.violate(`the ${kind} for ${box.id} is on ${via}, which is being changed`);
      return;
    }
    // A founder that never passed has no members, and gives way if it is being replaced or removed.
    const isWanted = ({ member, image }: Box) =>
      this.config?.members.includes(member) && image === `${this.config.image}`;
    const rival = others.find(
      (other) => hasJoined(other) || (kind === "run" && founders.has(other) && isWanted(other)),
    );
    if (rival) player.violate(`${box.id} ${kind === "run" ? "founds a group" : "removes itself"} beside ${rival.id}`);
    else if (kind === "run" && player.hasFormed) player.violate(`${box.id} founds the group a second time`);
    if (kind === "run") founders.add(box);
  }

  private checkService({ box, words }: Command): void {
    const { player } = this;
    if (!hasJoined(box)) player.violate(`the service starts on ${box.id}, which is no member`);
    const before = box.services.get("svc");
    if (before?.state === "crashed") player.count("repairs");
    if (before?.state === "up" && player.releases.get(box) === words.release)
      player.violate(`the service on ${box.id} runs again for no reason`);
    player.releases.delete(box);
  }

  strikes(kind: string, member: string, service?: string): boolean {
    const { trouble } = this;
    return (
      trouble.kind === "failure" && trouble.act === kind && trouble.member === member && trouble.service === service
    );
  }

  ran(box: Box, name: string): void {
    const service = box.services.get(name);
    if (service) service.owed = true;
    if (name === "svc") this.player.unprobed.set(box, service?.words.release);
  }

  /** A run is on record once its `expect` has been answered. */
  check(box: Box): boolean {
    const { releases, unprobed } = this.player;
    if (unprobed.has(box)) releases.set(box, unprobed.get(box));
    unprobed.delete(box);
    return box.alive && stateOf(box, "svc") === "up";
  }

  strayed(command: string): void {
    this.player.violate(`a command reached no host: ${command}`);
  }
}

class Player {
  readonly world = new World();
  readonly random: Random;
  readonly played: Played = { violations: [], log: this.world.log, counts: {} };
  /** The boxes that have tried to found the group. */
  readonly founders = new Set<Box>();
  readonly releases = new Map<Box, string | undefined>();
  readonly unprobed = new Map<Box, string | undefined>();
  /** A whole apply has succeeded, so from now on there is data to lose. */
  hasFormed = false;
  private readonly engine = new RoundsEngine(new FakeProvider(this.world, "fresh"), new FakeTransport(this.world));

  constructor(
    private readonly layout: Layout,
    seed: number,
  ) {
    this.random = new Random(seed);
  }

  violate(text: string): void {
    this.played.violations.push(text);
    this.world.log.push(`VIOLATION ${text}`);
  }

  count(what: string): void {
    this.played.counts[what] = (this.played.counts[what] ?? 0) + 1;
  }

  async take({ config, trouble, hasty }: History["steps"][number]): Promise<void> {
    const { world } = this;
    world.log.push(`--- ${JSON.stringify(config)} ${JSON.stringify(trouble)}`);
    const box = "member" in trouble && this.hasFormed ? world.current(trouble.member) : undefined;
    const service = box?.services.get("svc");
    if (trouble.kind === "drift" && service?.state === "up") service.state = "crashed";
    const isSpare = world.boxes.some((other) => other !== box && other.exists && hasJoined(other));
    if (trouble.kind === "vanish" && box && isSpare) world.remove(box);
    let ending = await this.attempt(config, trouble);
    if (!ending?.ok && (trouble.kind === "kill" || trouble.kind === "failure")) {
      if (hasty) return;
      world.log.push("--- again");
      ending = await this.attempt(config, { kind: "none" });
    }
    if (ending?.ok) await this.expectDone(config);
    else this.violate(`there is no way on: ${ending?.errors[0]?.summary}`);
  }

  private async expectDone(config: Config): Promise<void> {
    const { world } = this;
    this.hasFormed = true;
    const ids = (boxes: (Box | undefined)[]): string => String(boxes.map((box) => box?.id).sort());
    const wanted = config.members.map((name) => world.current(name));
    const members = world.boxes.filter(hasJoined);
    if (ids(members) !== ids(wanted)) this.violate(`the members are ${ids(members)}, not ${ids(wanted)}`);
    for (const box of wanted) {
      const service = box?.services.get("svc");
      if (service?.state !== "up" || service.words.release !== String(config.release))
        this.violate(`exit 0 without the service on ${box?.id}`);
    }
    await this.attempt(config, { kind: "none" }, "plan");
  }

  async destroy(config: Config): Promise<void> {
    this.world.log.push("--- destroy");
    const ending = await this.attempt(config, { kind: "none" }, "destroy");
    const left = this.world.boxes.filter((box) => box.exists && box !== this.world.control);
    if (!ending?.ok || left.length > 0) this.violate(`the destroy fails: ${ending?.errors[0]?.summary}`);
  }

  /** Undefined if it was killed. */
  private async attempt(config: Config, trouble: Trouble, command = "apply"): Promise<Ending | undefined> {
    const attempt = new Attempt(this, command === "destroy" ? undefined : config, trouble);
    const { scheduler } = attempt;
    this.world.episode = attempt;
    const running = this.engine.start(filesOf(this.layout, config), command === "destroy", ({ applyable }) => {
      if (command === "plan" && applyable) this.violate("the next plan is not empty");
      return command !== "plan";
    });
    const ending = await scheduler.drive(running.result, "turns" in trouble ? trouble.turns : undefined, running.kill);
    this.world.episode = undefined;
    this.unprobed.clear();
    if (ending === "hung") return void this.violate("the apply hangs");
    for (const { summary, detail } of ending.errors) this.world.log.push(`error: ${summary}: ${detail}`);
    return scheduler.killed ? undefined : ending;
  }
}

export async function play({ layout, steps }: History, seed: number): Promise<Played> {
  const player = new Player(layout, seed);
  const isSound = (): boolean => player.played.violations.length === 0;
  player.world.log.push(JSON.stringify(layout));
  for (const step of steps) if (isSound()) await player.take(step);
  const last = steps.at(-1);
  if (last && isSound()) await player.destroy(last.config);
  return player.played;
}
