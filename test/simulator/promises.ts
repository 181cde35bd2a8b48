// The promises about the order of one apply, checked as each of its steps begins: 2 to 7, 10 and 11.
import { blockOf, hasGate, keyOf, ROLLED } from "./scenario.ts";
import {
  type Blame,
  batchSizes,
  isEstablished,
  isKnownDown,
  isPartial,
  isUp,
  isWanted,
  keyIn,
  mayRedo,
  rolledState,
  type Situation,
  stays,
  steadyBlock,
} from "./situation.ts";
import type { Act, Box } from "./world.ts";

type Change = Extract<Act, { box: Box }>;

/** Without a gate, nothing shows the death of a host that no run connects to. */
const isVisited = (box: Box): boolean => [...box.services.values()].some(({ delegated }) => !delegated);

export class Promises {
  /** Members that a step of this apply has begun on. */
  readonly touched = new Set<string>();
  /** Members on which something failed after that. */
  readonly failed = new Set<string>();
  /** Members that have failed a gate, for whatever reason, so that the apply cannot take them for healthy. */
  readonly suspect = new Set<string>();
  /** Members that have passed a gate. */
  readonly passed = new Set<string>();
  /** How many batches have begun. */
  batches = 0;
  /** A member died late, and no batch after this one may begin. */
  lastBatch: number | undefined;
  private batchKeys: (string | undefined)[] = [];
  private readonly allBatchKeys: (string | undefined)[] = [];
  private readonly ranOn = new Set<Box>();
  private readonly undoing = new Map<Box, Set<string>>();
  private readonly joining = new Set<Box>();
  private listUpdated = false;
  private readonly knownDown: string[];
  /** Those of them that have been up since. */
  private readonly mended = new Set<string>();
  /** Boxes that had every service up when the apply began. */
  private readonly intact: Set<Box>;
  /** Members that are dead or drained, or have a failed run or undo from an earlier apply. */
  private readonly hadFailed: Set<string>;
  /** Members with no machine alive when the apply began. */
  private readonly dead: Set<string>;
  private readonly downLeavers: Box[];
  /** Boxes that were new when the apply began, so that their first runs go unpaced. */
  private readonly unserved: Set<Box>;

  constructor(
    private readonly situation: Situation,
    /** No order can keep all the promises, so it is not asked that the members that are down go first. */
    private readonly obstructed: boolean,
    private readonly blame: Blame,
  ) {
    const { config, world } = situation;
    const isDown = (host: string): boolean => world.of(host).every((box) => isKnownDown(situation, box));
    this.knownDown = config.members
      .map(({ host }) => host)
      .filter((host) => isEstablished(situation, host) && isDown(host));
    const failed = world.boxes.filter(
      (box) => box.exists && [...box.services.values()].some(({ state }) => state === "broken"),
    );
    const isOutOfService = (box: Box): boolean => !box.alive || (config.rollout?.hooks === true && !box.enabled);
    this.hadFailed = new Set(
      [...failed, ...world.boxes.filter((box) => box.exists && isOutOfService(box))].map(({ member }) => member),
    );
    const members = world.boxes.map(({ member }) => member);
    this.dead = new Set(members.filter((member) => !world.of(member).some(({ alive }) => alive)));
    const isNew = (box: Box): boolean =>
      box.services.get(ROLLED)?.words.release === undefined ||
      (situation.everDoomed.has(box) && ["broken", "stopped"].includes(rolledState(box) ?? ""));
    this.unserved = new Set(world.boxes.filter(isNew));
    const isIntact = (box: Box): boolean =>
      box.alive &&
      rolledState(box) === "up" &&
      [...box.services].every(([name, { state }]) => state === "up" || !blockOf(config, name));
    this.intact = new Set(world.boxes.filter((box) => box.proven && isIntact(box)));
    const failsGate = (box: Box) => config.rollout?.gate === "member" && (!box.alive || rolledState(box) !== "up");
    const isOut = (box: Box): boolean => !box.exists || rolledState(box) === "broken" || failsGate(box);
    // Where every member fails its gate, the gate does not tell which of them are down.
    const isBlind = world.boxes.every((box) => !box.exists || !box.proven || failsGate(box));
    const isHidden = (box: Box): boolean => isBlind && (box.alive || !isVisited(box));
    this.downLeavers = world.boxes.filter(
      (box) => box.exists && box.proven && !isHidden(box) && this.isLeaving(box) && world.of(box.member).every(isOut),
    );
  }

  beginBatch(members: string[]): void {
    this.batches++;
    this.batchKeys = members.map(keyIn);
    this.allBatchKeys.push(...this.batchKeys);
  }

  /** Its turn may have had nothing to do, where the plan could only say "may run". */
  hasHadTurn(member: string): boolean {
    return this.touched.has(member) || this.batchKeys.includes(keyOf(this.situation.config, member) ?? "");
  }

  /** After a kill, or a step that never reached its host, the next apply cannot tell whether that step had begun. */
  cutShort(killed: boolean): void {
    const { config, past, world } = this.situation;
    const wentAhead = (member: string): boolean =>
      !world.of(member).some((box) => box.vouched) && !config.rollout?.paceNew;
    for (const member of killed ? this.touched : [])
      if (this.batches === 0 || wentAhead(member)) world.inDoubt.add(member);
    const keys = killed ? this.batchKeys : this.allBatchKeys;
    for (const { key, host } of [...past, config].flatMap(({ members }) => members))
      if (keys.includes(key)) world.inDoubt.add(host);
  }

  /** What it returns is called once the act has begun. */
  starting(act: Act): () => void {
    const { situation } = this;
    // Without a gate, an apply is not asked to doubt a member whose runs have all succeeded.
    const seemsMended = (box: Box): boolean =>
      !hasGate(situation.config) &&
      box.exists &&
      [...box.had].every((name) => ["up", "sick"].includes(box.services.get(name)?.state ?? ""));
    for (const host of this.knownDown)
      if (isUp(situation, host) || situation.world.of(host).some(seemsMended)) this.mended.add(host);
    if (act.kind === "list") this.listUpdated = true;
    if (act.kind === "create") {
      this.touched.add(act.member);
      this.listComesLast(act.member);
    }
    if (!("box" in act)) return () => {};
    const { member } = act.box;
    if (act.kind === "run") this.checkRun(act);
    if (act.kind === "undo") this.checkUndo(act);
    if (act.kind === "delete") this.checkDeletion(act.box);
    if (act.kind === "undo" || act.kind === "delete") this.checkRetirement(act);
    if (act.kind === "part") this.checkPart(act.box);
    // The successor of a dead machine has not been in service until it has had every block.
    const isBeingMade = this.dead.has(member) && !act.box.proven;
    const wasHealthy =
      !isBeingMade &&
      !this.unserved.has(act.box) &&
      stays(situation, member) &&
      isEstablished(situation, member) &&
      isUp(situation, member);
    this.touched.add(member);
    return () => {
      if (situation.config.rollout && wasHealthy && !isUp(situation, member)) this.checkTakedown(member);
    };
  }

  /** Promises 3, 10 and 11: a healthy member has just been taken down. */
  private checkTakedown(member: string): void {
    const { situation, blame } = this;
    const { config, world } = situation;
    const tolerated = config.rollout?.maxFailures ?? 0;
    // A death is not the apply's doing. Only a gate shows that a service never came up, and none does without a quorum.
    const anyPassed = [...this.passed].some((host) => stays(situation, host));
    const isQuorumLost = config.rollout?.gate === "quorum" && !anyPassed && this.suspect.has(member);
    const unseen = ["up", "crashed", ...(hasGate(config) && !isQuorumLost ? [] : ["sick"])];
    const seemsUp = (box: Box): boolean =>
      box.exists &&
      (box.busy === 0 || this.unserved.has(box)) &&
      [...box.had].every((name) => unseen.includes(box.services.get(name)?.state ?? ""));
    // A partial plan may leave a member down that was so before.
    const counted = [...this.touched].filter((host) => !isPartial(situation) || !this.knownDown.includes(host));
    const down = counted.filter(
      (host) => stays(situation, host) && isEstablished(situation, host) && !world.of(host).some(seemsUp),
    );
    const limit = batchSizes(situation).largest + tolerated;
    if (down.length > limit) blame("3 too many down", `${down.join(", ")} are down at once, and the limit is ${limit}`);
    if (this.lastBatch !== undefined && this.batches > this.lastBatch) {
      blame("11 went on after a late death", `${member} is taken down in batch ${this.batches}`);
    }
    const mendMayHaveFailed = tolerated > 0 && world.boxes.some((box) => box.exists && !box.alive);
    if (isPartial(situation) || this.obstructed || mendMayHaveFailed || world.inDoubt.has(member)) return;
    if (this.knownDown.includes(member) || this.suspect.has(member)) return;
    if (this.hadFailed.has(member)) return;
    // One that was mended and has died again is a matter for promise 11.
    const diedAgain = (host: string) => this.touched.has(host) && rolledState(world.current(host)) === "crashed";
    const waiting = this.knownDown.filter(
      (host) =>
        host !== member &&
        !isUp(situation, host) &&
        !this.mended.has(host) &&
        !this.failed.has(host) &&
        !diedAgain(host),
    );
    if (waiting.length > 0)
      blame("10 healthy before broken", `${member} is taken down while ${waiting.join(", ")} is down`);
  }

  private checkRun({ box, service, words }: Extract<Act, { kind: "run" | "undo" }>): void {
    const { situation, blame } = this;
    const { config, aim } = situation;
    const text = `${service} on ${box.id}`;
    const block = blockOf(config, service);
    const before = box.services.get(service);
    this.ranOn.add(box);
    if (!block || !isWanted(situation, box)) return void blame("2 run that is not wanted", text);
    if ([...(this.undoing.get(box) ?? [])].some((name) => box.services.get(name)?.state === "busy")) {
      blame("2 run during an undo", text);
    }
    this.undoing.delete(box);
    const last = steadyBlock(situation, box, block);
    const repeats =
      before?.state === "up" && JSON.stringify([before.words, last?.files]) === JSON.stringify([words, block.files]);
    if (repeats && !(aim?.kind === "replace" && aim.member.host === box.member)) blame("2 needless run", text);
    if (!box.proven && before?.words.release === undefined) this.listComesLast(box.member);
    if (service === ROLLED && !before && !isEstablished(situation, box.member)) this.checkJoin(box);
  }

  /** Promises 3 and 4: a new member starts its rolled run for the first time. */
  private checkJoin(box: Box): void {
    const { situation, blame } = this;
    const { config, world } = situation;
    if (!config.rollout || world.of(box.member).some(rolledState)) return;
    const others = [...this.joining].filter((other) => rolledState(other) === "busy");
    this.joining.add(box);
    if (config.rollout.paceNew && others.length >= batchSizes(situation).largest) {
      blame("3 too many join at once", [...others, box].map(({ id }) => id).join(", "));
    }
    // Under promise 6 no machine goes before the list is updated, and that waits for the new ones.
    if (config.list && config.createBeforeDestroy) return;
    if (isPartial(situation) || this.obstructed || !this.joiners().includes(box.member)) return;
    const remains = (each: Box): boolean => config.fleet === "provider" || each.services.get(ROLLED)?.owed === true;
    const leaver = this.downLeavers.find((each) => remains(each) && !this.touched.has(each.member));
    if (leaver) blame("4 joins before a down member left", `${box.id} joins while ${leaver.id} is down`);
  }

  private checkUndo({ box, service }: Extract<Act, { kind: "run" | "undo" }>): void {
    const { situation, blame } = this;
    const text = `${service} on ${box.id}`;
    const block = blockOf(situation.config, service);
    const state = box.services.get(service);
    this.undoing.set(box, (this.undoing.get(box) ?? new Set<string>()).add(service));
    if (!state) blame("2 undo of what never ran", text);
    else if (state.undone) blame("2 undone twice", text);
    else if (block && isWanted(situation, box) && !mayRedo(situation, box, block))
      blame("2 undo on a host that stays", text);
    else if (this.ranOn.has(box)) blame("2 undo after a run", text);
  }

  /** Promise 7. */
  private checkDeletion(box: Box): void {
    const { config, past } = this.situation;
    if (isWanted(this.situation, box)) return;
    // A resource that an earlier apply was to point at another host no longer stands for this one.
    const key = past[0] && keyOf(past[0], box.member);
    const isGivenAway = past
      .slice(1)
      .some(({ members }) => members.some((m) => m.key === key && m.host !== box.member));
    if (config.fleet === "data" && !config.replaces && isGivenAway) return;
    const owed = [...box.services].filter(([, service]) => service.owed).map(([name]) => name);
    if (owed.length > 0) this.blame("7 deleted before its undo", `${owed.join(", ")} for ${box.id}`);
  }

  /** Promises 4, 5 and 6: a box that served begins to be taken away for good. */
  private checkRetirement({ box, kind }: Change): void {
    const { situation, blame } = this;
    const { config, world } = situation;
    if (!this.intact.has(box) || isWanted(situation, box) || !box.alive || rolledState(box) === "crashed") return;
    const gated = hasGate(config) && !isPartial(situation);
    // A member that fails its gate while another passes is down, as far as anyone can tell.
    // So is one that has never passed it.
    const seemsDown =
      (gated && !box.vouched) ||
      world.inDoubt.has(box.member) ||
      (this.suspect.has(box.member) && this.passed.size > 0);
    if (config.rollout && this.isLeaving(box) && !isPartial(situation) && !seemsDown) {
      const hasJoined = (each: Box): boolean => (gated ? each.vouched : each.had.has(ROLLED));
      const waiting = this.joiners().filter((host) => !world.of(host).some(hasJoined));
      if (waiting.length > 0)
        blame("4 shrinks before it grows", `${box.id} leaves before ${waiting.join(", ")} joined`);
    }
    const successors = this.successors(box);
    if (!config.createBeforeDestroy || !successors) return;
    if (!successors.some((each) => each.proven && (each.vouched || !gated))) {
      blame("5 old one goes too soon", `${kind} on ${box.id} before its successor has passed`);
    }
    if (config.list && config.rollout && !isPartial(situation) && world.listed.includes(box.id)) {
      blame("6 leaves while listed", `${kind} on ${box.id}`);
    }
  }

  /** Promise 6. */
  private checkPart(box: Box): void {
    const { config, doomed } = this.situation;
    if (!config.rollout || !doomed.has(box) || !this.intact.has(box) || isPartial(this.situation)) return;
    if (!this.batchKeys.includes(box.member)) this.blame("6 outside its machine's batch", `a resource of ${box.id}`);
  }

  /** Promise 6: a machine's successor is made, or has a first run. */
  private listComesLast(member: string): void {
    const { config, doomed } = this.situation;
    const replaces = [...doomed].some((box) => box.member === member && this.intact.has(box));
    if (this.listUpdated && replaces && config.createBeforeDestroy && config.rollout && !config.rollout.hooks) {
      this.blame("6 list before the last batch", `${member} changes after the list`);
    }
  }

  /** The boxes that take over from one. Undefined if none does, or if a shift has a part in it. */
  private successors(box: Box): Box[] | undefined {
    const { config, world } = this.situation;
    if (config.fleet === "provider") {
      const all = world.of(box.member);
      return stays(this.situation, box.member) ? all.slice(all.indexOf(box) + 1) : undefined;
    }
    const [key, ...otherKeys] = this.keysOf(box.member);
    const heir = config.members.find((member) => member.key === key);
    if (!heir || otherKeys.length > 0 || this.keysOf(heir.host).length > 1 || !config.replaces) return undefined;
    return world.boxes.filter((each) => each !== box && this.keysOf(each.member).includes(heir.key));
  }

  /** Every key that a host has had since the last whole apply. */
  private keysOf(host: string): string[] {
    const { config, past } = this.situation;
    return [...new Set([...past, config].flatMap((each) => keyOf(each, host) ?? []))];
  }

  /** Its host and its key are both gone. */
  private isLeaving({ member }: Box): boolean {
    const keys = this.keysOf(member);
    return keys.length > 0 && !this.situation.config.members.some(({ key }) => keys.includes(key));
  }

  /** Members whose host and key are both new. */
  private joiners(): string[] {
    const { config, past } = this.situation;
    const isNew = (key: string, host: string): boolean =>
      past.every(({ members }, at) =>
        members.every(
          (old) => (old.key !== key && old.host !== host) || (at > 0 && old.key === key && old.host === host),
        ),
      );
    return config.members.filter(({ key, host }) => isNew(key, host)).map(({ host }) => host);
  }
}

/** Promises 2, 7 and 11, once a whole apply has exited 0. */
export function checkEnd(situation: Situation, blame: Blame): void {
  const { config, world } = situation;
  for (const { host } of config.members) {
    const box = world.current(host);
    if (!box) blame("2 machine missing", host);
    for (const block of box ? config.blocks : []) {
      const service = box?.services.get(block.service);
      const text = `${block.service} on ${box?.id}`;
      const ids = config.members.map((member) => world.current(member.host)?.id).join();
      const peers = service?.words.peers?.split(",") ?? [];
      if (!service || service.state === "stopped" || service.state === "broken") blame("2 not in effect", text);
      else if (service.words.release !== String(block.release)) blame("2 old release", text);
      else if (block.peers !== "none" && peers.length !== config.members.length) blame("2 old peers", text);
      else if (block.peers === "ids" && peers.join() !== ids) blame("2 old peers", text);
      else if (block.files.some((file) => !box?.files.has(`${block.service}/${file}`))) blame("2 file missing", text);
    }
    const ails = !box?.alive || rolledState(box) === "sick" || rolledState(box) === "crashed";
    if (box && hasGate(config) && ails) blame("11 exit 0 with a member down", box.id);
  }
  for (const box of world.boxes) {
    const wanted = isWanted(situation, box);
    if (config.fleet === "provider" && box !== world.control && box.exists && !wanted)
      blame("2 machine left over", box.id);
    for (const [name, { owed, delegated }] of box.services) {
      if (!owed || (wanted && blockOf(config, name))) continue;
      const reachable = delegated ? world.control.alive : box.alive;
      blame(reachable ? "2 never undone" : "7 undo dropped", `${name} for ${box.id}`);
    }
  }
}
