// What follows from the scenario and the world alone: who stays, what may be redone, and which plans may be refused.
import { runAddress } from "./hcl.ts";
import { type Block, blockOf, type Config, type Flag, keyOf, type Member, ROLLED } from "./scenario.ts";
import { type Box, serves, type World } from "./world.ts";

/** A broken promise. `rule` is the promise's number and which part of it, such as "2 undone twice". */
export type Blame = (rule: string, text: string) => void;

export interface Aim {
  kind: Flag["kind"];
  what: Flag["what"];
  member: Member;
  block: Block;
}

/** Everything that is known when an apply starts. */
export interface Situation {
  world: World;
  config: Config;
  /** The last configuration that was applied whole, then each that was tried since. */
  past: Config[];
  /** Nothing was tried since. */
  settled: boolean;
  aim: Aim | undefined;
  /** Boxes whose machine this plan deletes or replaces. */
  doomed: Set<Box>;
  /** The same, for any plan since the last whole apply. */
  everDoomed: Set<Box>;
  /** Files that a run of today created, as "box path". */
  created: Set<string>;
}

const same = (left: unknown, right: unknown): boolean => JSON.stringify(left) === JSON.stringify(right);

export const isPartial = ({ aim }: Situation): boolean => aim !== undefined && aim.kind !== "replace";
export const stays = ({ config }: Situation, member: string): boolean => keyOf(config, member) !== undefined;
export const isUp = ({ world }: Situation, member: string): boolean => world.of(member).some(serves);
export const isEstablished = ({ world }: Situation, member: string) => world.of(member).some((box) => box.established);
export const sameMembers = ({ past, config }: Situation) => past.every(({ members }) => same(members, config.members));

/** Whether the configuration names this very box. */
export function isWanted(situation: Situation, box: Box): boolean {
  const { config, world, doomed } = situation;
  const replaced = config.fleet === "provider" && (doomed.has(box) || box !== world.current(box.member));
  return stays(situation, box.member) && !replaced;
}

/** The member's key within an address such as `module.node["k1"].sim_machine.node`. */
export function keyIn(address: string): string | undefined {
  return [...address.matchAll(/\[\\?"?(\w+)\\?"?\]/g)].at(-1)?.[1];
}

export function batchSizes({ config, past }: Situation): { smallest: number; largest: number } {
  const everyone = [config, ...past].flatMap(({ members }) => members);
  const most = Math.max(new Set(everyone.map(({ host }) => host)).size, new Set(everyone.map(({ key }) => key)).size);
  const sizes = (group: number): number[] =>
    (config.rollout?.batch ?? [group]).map((size) =>
      typeof size === "number" ? size : Math.max(1, Math.floor((group * Number.parseInt(size, 10)) / 100)),
    );
  return { smallest: Math.min(...sizes(config.members.length)), largest: Math.max(...sizes(most)) };
}

/** Whether a service that the configuration still wants on a box may be undone there, to be run again. */
export function mayRedo({ config, past, everDoomed }: Situation, box: Box, block: Block): boolean {
  const isReason = (earlier: Config): boolean => {
    const old = blockOf(earlier, block.service);
    const key = keyOf(earlier, box.member);
    if (!old) return false;
    if (key === undefined || old.generation !== block.generation) return true;
    // Without `resource`, a member is its key. One that gives way to a new key has left, even from the same host.
    const isNewKey = !earlier.members.some((member) => member.key === keyOf(config, box.member));
    const isRenamed = isNewKey && !config.members.some((member) => member.key === key);
    if (config.fleet === "indexed" && config.keyed === "for_each" && isRenamed) return true;
    const sameCommands =
      old.release === block.release &&
      same(old.files, block.files) &&
      block.mentions !== "key" &&
      block.peers === "none";
    const sameAddress = earlier.members.some((m) =>
      config.members.some(({ address }) => address === m.address && m.key === key),
    );
    return config.keyed === "for_each" && key !== keyOf(config, box.member) && !(sameCommands && sameAddress);
  };
  return everDoomed.has(box) || past.some(isReason);
}

/** The block as it last ran on a box, if that is beyond doubt and the run is still the same one. */
export function steadyBlock(situation: Situation, box: Box, block: Block): Block | undefined {
  const { config, past, settled } = situation;
  const [last] = past;
  const key = keyOf(config, box.member);
  if (!settled || !last || key === undefined || key !== keyOf(last, box.member)) return undefined;
  const samePlace = runAddress(config, block, key) === runAddress({ ...config, members: last.members }, block, key);
  return samePlace && !mayRedo(situation, box, block) ? blockOf(last, block.service) : undefined;
}

/** Whether an apply can tell that a box is down: from its own records, from a refresh, or from the member's gate. */
export function isKnownDown({ config }: Situation, box: Box): boolean {
  const states = [...box.had].map((name) => box.services.get(name)?.state ?? "stopped");
  if (!box.exists || states.includes("broken") || states.includes("stopped")) return true;
  return config.rollout?.gate === "member" && !serves(box);
}

/** Whether the undos on a dead box itself may be skipped. */
export function maySkipUndos(situation: Situation, box: Box): boolean {
  const { config, past, everDoomed } = situation;
  if (everDoomed.has(box)) return true;
  if (stays(situation, box.member)) return false;
  const isSwapped = (earlier: Config) => config.members.some(({ key }) => key === keyOf(earlier, box.member));
  return config.fleet !== "indexed" || past.some(isSwapped);
}

/** A shift that shows only during the apply may stop it once. */
export function mayStop(situation: Situation): boolean {
  const { config, past } = situation;
  const isShifted = ({ members }: Config) => members.some(({ host, key }) => (keyOf(config, host) ?? key) !== key);
  const isUnplanned = config.rollout !== undefined || (config.fleet === "data" && !config.replaces);
  const isUnknown = config.source === "hidden" || (config.source === "output" && config.fleet !== "data");
  // The records of a block that is gone are found by their hosts alone.
  const isGone = ({ service, generation }: Block) => blockOf(config, service)?.generation !== generation;
  const losesBlock = config.rollout !== undefined && past.some(({ blocks }) => blocks.some(isGone));
  // An apply that did not finish may have set a host aside as leaving, and now it is back.
  const [whole, ...tried] = past;
  const isBack = (host: string) => whole && keyOf(whole, host) && tried.some((each) => !keyOf(each, host));
  return (
    isUnknown && isUnplanned && (losesBlock || past.some(isShifted) || config.members.some(({ host }) => isBack(host)))
  );
}

/** Where hosts shift and their resources are replaced, each key must be given up before the next host can have it. */
export function hasFixedOrder({ config, past, aim, everDoomed }: Situation): boolean {
  const isShifted = ({ members }: Config) => members.some(({ host, key }) => (keyOf(config, host) ?? key) !== key);
  const isReplaced =
    config.replaces ||
    aim?.kind === "replace" ||
    everDoomed.size > 0 ||
    past.some(({ image }) => image !== config.image);
  return config.fleet === "data" && isReplaced && past.some(isShifted);
}

export type Obstacle = "hosts trade keys" | "a shift past a member that is down" | "barrier";

/** Why no order can keep the promises, which is the only excuse for a refusal. */
export function obstacleOf(situation: Situation): Obstacle | undefined {
  const { config, past, world, aim } = situation;
  const { fleet, rollout, blocks, members, createBeforeDestroy } = config;
  const forced = aim?.kind === "replace" && aim.what === "machine" ? aim.member : undefined;
  const newImage = past.some(({ image }) => image !== config.image);
  if (fleet === "data" && (config.replaces || newImage || forced || situation.everDoomed.size > 0)) {
    const trading = tradingKeys(situation);
    if (trading > 0 && (createBeforeDestroy || (rollout && batchSizes(situation).smallest < trading))) {
      return "hosts trade keys";
    }
  }
  if (!rollout) return undefined;
  const boxes = members.flatMap(({ host }) => world.current(host) ?? []);
  const isReplaced = (box: Box): boolean => {
    if (box.member === forced?.host || (situation.everDoomed.has(box) && box.exists)) return true;
    if (fleet === "provider") return box.image !== String(config.image);
    return fleet === "data" && past.length > 0 && (newImage || !sameMembers(situation));
  };
  const replaced = boxes.filter(isReplaced);
  const down = members.filter(({ host }) => isEstablished(situation, host) && !isUp(situation, host));
  const isAiling = down.length > 0 || boxes.some(({ alive }) => !alive);
  if (isAiling && hasFixedOrder(situation) && batchSizes(situation).smallest < members.length) {
    return "a shift past a member that is down";
  }
  // A member that loses a service behind a barrier stays down until every other has run the block before it.
  const barrier = blocks.findIndex(({ after }, at) => at > 0 && after === "whole");
  if (barrier > 0) {
    const redone = boxes.filter((box) =>
      blocks.slice(barrier).some((block) => box.had.has(block.service) && mayRedo(situation, box, block)),
    );
    const stopped = [...(fleet === "provider" && createBeforeDestroy ? [] : replaced), ...redone];
    // A run that was cut short is on record as such, whether or not it had begun.
    const mayBeDown = members.filter((member) => down.includes(member) || world.inDoubt.has(member.host));
    const affected = new Set([...stopped.map(({ member }) => member), ...mayBeDown.map(({ host }) => host)]).size;
    const othersRun = !situation.settled || !same(past[0], config) || blocks.some(({ peers }) => peers !== "none");
    if (affected > (othersRun ? 0 : 1)) return "barrier";
  }
  return undefined;
}

/** How many keys lie on a ring, in which each takes over the host of the next. */
function tradingKeys({ config, past }: Situation): number {
  const heirs = (key: string): string[] =>
    past
      .flatMap(({ members }) => members.filter((member) => member.key === key))
      .flatMap(({ host }) => keyOf(config, host) ?? [])
      .filter((heir) => heir !== key);
  return config.members.filter(({ key }) => {
    const reached = new Set(heirs(key));
    for (const each of reached) for (const heir of heirs(each)) reached.add(heir);
    return reached.has(key);
  }).length;
}

/** The edit that a user would make on being told of an obstacle. */
export function without(obstacle: Obstacle, given: Config): Config {
  const config = structuredClone(given);
  for (const block of config.blocks) {
    if (obstacle === "barrier" && block.after === "whole") block.after = "indexed";
  }
  if (obstacle === "hosts trade keys") config.createBeforeDestroy = false;
  if (config.rollout && (obstacle === "hosts trade keys" || obstacle === "a shift past a member that is down")) {
    config.rollout.batch = [config.members.length];
  }
  return config;
}

export function rolledState(box: Box | undefined) {
  return box?.services.get(ROLLED)?.state;
}
