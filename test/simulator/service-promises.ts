// What `before`, `after` and `last` promise: no member changes in service, and none is left drained.
import { nth, ROLLED } from "./scenario.ts";
import { type Blame, batchSizes, isPartial, isWanted, rolledState, type Situation, stays } from "./situation.ts";
import type { Act, Box } from "./world.ts";

export class ServicePromises {
  private readonly drained = new Set<string>();
  /** The boxes whose gate has passed since their last change in this apply. */
  private readonly passed = new Set<Box>();

  constructor(
    private readonly situation: Situation,
    private readonly blame: Blame,
  ) {}

  starting(act: Act): void {
    if (!("box" in act) || !this.situation.config.rollout?.hooks) return;
    const { box, kind } = act;
    if (kind === "run" && act.service === ROLLED) this.passed.delete(box);
    // Deleting a resource that only stands for a host does nothing to a host that stays.
    const isHarmless = kind === "delete" && box.image === undefined && isWanted(this.situation, box);
    if (box.enabled && box.alive && !isHarmless) this.blame("service changed while in it", `${kind} on ${box.id}`);
  }

  checked(box: Box, passed: boolean): void {
    if (passed) this.passed.add(box);
    else this.passed.delete(box);
  }

  balancing(box: Box, enabled: boolean): void {
    const { situation, blame } = this;
    const { config, world } = situation;
    if (enabled) {
      this.drained.delete(box.member);
      if (!isWanted(situation, box) && !isPartial(situation)) blame("service for what leaves", box.id);
      if (config.rollout?.gate !== "none" && !this.passed.has(box)) blame("service before its gate", box.id);
      if (["broken", "busy", "stopped", undefined].includes(rolledState(box))) blame("service before its run", box.id);
      return;
    }
    if (!box.enabled || !box.alive || rolledState(box) !== "up" || !stays(situation, box.member)) return;
    if (world.of(box.member).some((other) => other !== box && other.exists && other.enabled)) return;
    this.drained.add(box.member);
    const limit = batchSizes(situation).largest + (config.rollout?.maxFailures ?? 0);
    // Without a quorum no gate passes, so members are mended together and none can be put back before the others.
    const isMendedTogether = config.rollout?.gate === "quorum" && this.passed.size === 0;
    if (this.drained.size > limit && !isMendedTogether) blame("service too many drained", [...this.drained].join(", "));
  }

  leads(box: Box): boolean {
    const { config, past } = this.situation;
    const { members } = past[0]?.members.length ? past[0] : config;
    return box.alive && nth(members, config.rollout?.leader ?? 0).host === box.member;
  }

  /** Once a whole apply has exited 0. */
  checkEnd(): void {
    const { config, world } = this.situation;
    for (const { host } of config.rollout?.hooks ? config.members : [])
      if (world.current(host)?.enabled === false) this.blame("service left drained", host);
  }
}
