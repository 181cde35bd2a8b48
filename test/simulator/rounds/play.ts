// Plays a history, and judges each act by the scenario, the hosts and the plan that the user saw.
import type { Played } from "../histories.ts";
import { FakeProvider } from "../provider.ts";
import { Random } from "../random.ts";
import { Scheduler } from "../scheduler.ts";
import { FakeTransport } from "../transport.ts";
import { type Act, type Box, type Episode, World } from "../world.ts";
import { type Ending, type RoundJson, RoundsEngine } from "./engine.ts";
import { type Config, filesOf, type History, type Layout, type Trouble } from "./scenario.ts";

const isUp = (box: Box, name: string): boolean => box.services.get(name)?.state === "up";

/** One apply, with all of its rounds. */
class Attempt implements Episode {
  readonly scheduler: Scheduler;
  /** The names of the blocks that the present round defers. */
  private deferred = new Set<string>();
  private readonly lastActs = new Map<Box, Act["kind"]>();
  private readonly started = new Set<string>();
  /** The boxes that served when the apply began. */
  private readonly serving: Box[];

  constructor(
    private readonly player: Player,
    private readonly config: Config | undefined,
    private readonly trouble: Trouble,
  ) {
    this.scheduler = new Scheduler(player.random);
    this.serving = player.world.boxes.filter((box) => box.exists && isUp(box, "agent"));
  }

  beginRound({ deferred_changes = [] }: RoundJson): void {
    const blocks = deferred_changes.filter(({ resource_change }) => resource_change.change.actions[0] !== "delete");
    this.deferred = new Set(blocks.map(({ resource_change }) => resource_change.name));
    this.player.world.log.push(`round, deferring: ${[...this.deferred]}`);
  }

  starting(act: Act): () => void {
    this.player.touched = true;
    if ("box" in act) this.lastActs.set(act.box, act.kind);
    if ("box" in act && this.config) {
      this.leavesDeferredAlone(act);
      this.isCalledFor(act, this.config);
    }
    if (act.kind === "delete") {
      for (const [name, { state }] of act.box.services)
        if (state === "up") this.player.violate(`${act.box.id} is deleted with ${name} not undone`);
    }
    if (act.kind === "undo" && act.service === "agent" && isUp(act.box, "app"))
      this.player.violate(`the agent of ${act.box.id} is undone before its app`);
    return () => this.keepsToBatch();
  }

  private leavesDeferredAlone(act: Act & { box: Box }): void {
    const block = "service" in act ? act.service : act.kind === "part" ? "name" : "node";
    if (this.deferred.has(block)) this.player.violate(`${act.kind} of the deferred ${block} on ${act.box.id}`);
    if (block === "node" && [...this.deferred].some((name) => isUp(act.box, name)))
      this.player.violate(`${act.kind} of ${act.box.id}, which has deferred runs`);
  }

  private isCalledFor(act: Act & { box: Box }, config: Config): void {
    const { box } = act;
    const stays = config.members.includes(box.member) && box.image === String(config.image);
    const isWanted = (name: string): boolean => stays && (name === "agent" || config.chosen.includes(box.member));
    if (act.kind === "delete" && stays) this.player.violate(`${box.id} is deleted, and should stay`);
    if (act.kind === "undo" && isWanted(act.service)) this.player.violate(`${act.service} is undone on ${box.id}`);
    if (act.kind !== "run") return;
    const key = `${act.service} on ${box.id}`;
    if (!isWanted(act.service)) this.player.violate(`${key} runs, and is not wanted`);
    if (this.started.has(key)) this.player.violate(`${key} runs twice in one apply`);
    if (this.player.recorded.get(key) === act.words.version && isUp(box, act.service))
      this.player.violate(`${key} runs again, so its record was lost`);
    this.started.add(key);
    this.player.recorded.delete(key);
  }

  /** Under the app's rollout alone, the members are the machines that have the app and keep it. */
  private keepsToBatch(): void {
    const { agentRolled, appRolled } = this.player.layout;
    const { config } = this;
    if (!config || !(agentRolled || appRolled)) return;
    const members = this.serving.filter(({ member, services }) =>
      agentRolled ? config.members.includes(member) : config.chosen.includes(member) && services.get("app")?.owed,
    );
    // A change to a member's record does not take it out of service.
    const isDown = (box: Box): boolean =>
      [...box.services.values()].some(({ state }) => state === "busy") ||
      (box.busy > 0 && ["update", "delete"].includes(this.lastActs.get(box) ?? ""));
    const busy = new Set(members.filter(isDown).map(({ member }) => member));
    if (busy.size > 1) this.player.violate(`more than a batch is down: ${[...busy]}`);
  }

  strikes(kind: string, member: string, service?: string): boolean {
    const { trouble } = this;
    return kind === "run" && trouble.kind === "failure" && trouble.member === member && trouble.service === service;
  }

  ran(box: Box, name: string): void {
    const service = box.services.get(name);
    if (!service) return;
    service.owed = true;
    this.player.recorded.set(`${name} on ${box.id}`, service.words.version);
  }

  check(box: Box): boolean {
    return isUp(box, "agent");
  }

  uploading(): void {}

  removing(): void {}

  strayed(command: string): void {
    this.player.violate(`a command reached no host: ${command}`);
  }
}

class Player {
  readonly world = new World();
  readonly random: Random;
  readonly layout: Layout;
  readonly played: Played = { violations: [], log: this.world.log, counts: {} };
  /** The version of each run that ended while the apply was alive. */
  readonly recorded = new Map<string, string | undefined>();
  /** Whether this step has begun any act. */
  touched = false;
  private size = 1;
  private readonly engine = new RoundsEngine(new FakeProvider(this.world, "fresh"), new FakeTransport(this.world));

  constructor(layout: Layout, seed: number) {
    this.layout = layout;
    this.random = new Random(seed);
  }

  violate(text: string): void {
    this.played.violations.push(text);
    this.world.log.push(`VIOLATION ${text}`);
  }

  count(what: string): void {
    this.played.counts[what] = (this.played.counts[what] ?? 0) + 1;
  }

  /** False if the configuration was refused. */
  async take(config: Config, trouble: Trouble): Promise<boolean> {
    this.world.log.push(`--- ${JSON.stringify(config)} ${JSON.stringify(trouble)}`);
    this.count("steps");
    this.touched = false;
    let ending = await this.attempt(config, trouble);
    if (!ending?.ok && !ending?.refusedIn && trouble.kind !== "none")
      ending = await this.attempt(config, { kind: "none" });
    if (ending?.refusedIn) {
      this.count("refused");
      // Machines whose own keys are deferred show their changes only in the second round.
      const isLate = this.touched || ending.refusedIn > (this.layout.fleetLookedUp ? 2 : 1);
      if (isLate || !this.mayBeRefused(config)) this.violate(`refused: ${ending.errors[0]?.summary}`);
      return false;
    }
    if (ending?.ok) await this.expectDone(config);
    else this.violate(`there is no way on: ${ending?.errors[0]?.summary}`);
    return true;
  }

  /** Only where the app's keys need a change that its runs would have to take part in. */
  private mayBeRefused(config: Config): boolean {
    const { asksAgents, agentRolled, appRolled } = this.layout;
    const withApp = this.world.boxes.filter((box) => box.exists && isUp(box, "app"));
    const isChanged = ({ image, member }: Box): boolean =>
      image !== String(config.image) || this.size !== config.size || (agentRolled && !config.members.includes(member));
    const due = withApp.filter((box) => box.services.get("agent")?.words.version !== String(config.agent));
    return asksAgents && (withApp.some(isChanged) || (appRolled && !agentRolled && due.length > 1));
  }

  private async expectDone(config: Config): Promise<void> {
    this.size = config.size;
    const describe = (member: string, image: unknown, agent: unknown, app: unknown): string =>
      `${member} image ${image} agent ${agent} app ${app}`;
    const versionOf = (box: Box, name: string) => isUp(box, name) && box.services.get(name)?.words.version;
    const found = this.world.boxes
      .filter((box) => box.exists && box !== this.world.control)
      .map((box) => describe(box.member, box.image, versionOf(box, "agent"), versionOf(box, "app")));
    const wanted = config.members.map((member) =>
      describe(member, config.image, config.agent, config.chosen.includes(member) && config.app),
    );
    if (String(found.sort()) !== String(wanted)) this.violate(`it ends with ${found}, not with ${wanted}`);
    await this.engine.start(filesOf(this.layout, config), false, ({ applyable, deferred_changes }) => {
      if (applyable || deferred_changes) this.violate("the next plan is not empty");
      return false;
    }).result;
  }

  async destroy(config: Config): Promise<void> {
    this.world.log.push("--- destroy");
    const ending = await this.attempt(config, { kind: "none" }, true);
    const left = this.world.boxes.filter((box) => box.exists && box !== this.world.control);
    if (!ending?.ok || left.length > 0) this.violate(`the destroy fails: ${ending?.errors[0]?.summary}`);
  }

  /** Undefined if it was killed. */
  private async attempt(config: Config, trouble: Trouble, destroy = false): Promise<Ending | undefined> {
    const attempt = new Attempt(this, destroy ? undefined : config, trouble);
    const { scheduler } = attempt;
    this.world.episode = attempt;
    const running = this.engine.start(filesOf(this.layout, config), destroy, (json, round) => {
      if (round > 1) this.count("later rounds");
      attempt.beginRound(json);
      if (round === 1 || trouble.kind !== "kill between rounds") return true;
      this.count("kills between rounds");
      scheduler.killed = true;
      running.kill();
      return false;
    });
    const ending = await scheduler.drive(running.result, "turns" in trouble ? trouble.turns : undefined, running.kill);
    this.world.episode = undefined;
    if (ending === "hung") throw new Error(`The apply hangs:\n${this.world.log.join("\n")}`);
    for (const { summary, detail } of ending.errors) this.world.log.push(`error: ${summary}: ${detail}`);
    return scheduler.killed ? undefined : ending;
  }
}

export async function play({ layout, steps }: History, seed: number): Promise<Played> {
  const player = new Player(layout, seed);
  player.world.log.push(JSON.stringify(layout));
  let last: Config | undefined;
  for (const { config, trouble } of steps) {
    if (player.played.violations.length === 0 && (await player.take(config, trouble))) last = config;
  }
  if (last && player.played.violations.length === 0) await player.destroy(last);
  return player.played;
}
