import { setImmediate as untilIdle } from "node:timers/promises";
import type { Random } from "./random.ts";

/** The engine has hung when it has waited this many turns for something other than the simulator. */
const MOST_IDLE_TURNS = 50_000;

/** Decides in which order the steps of one apply end. One goes on at a time, whenever the engine is idle. */
export class Scheduler {
  killed = false;
  private readonly waiting: (() => void)[] = [];
  private readonly order: "random" | "oldest" | "newest";

  constructor(readonly random: Random) {
    this.order = random.weighted({ random: 4, oldest: 1, newest: 1 });
  }

  /** Resolves when it is the caller's turn again. */
  pause(): Promise<void> {
    return this.killed ? Promise.resolve() : new Promise((resolve) => this.waiting.push(resolve));
  }

  /** Gives turns until the work ends. After `killAfter` of them it calls `kill`, and lets the rest drain. */
  async drive<T>(work: Promise<T>, killAfter: number | undefined, kill: () => void): Promise<T | "hung"> {
    let ended = false;
    const end = (): void => {
      ended = true;
    };
    work.then(end, end);
    for (let turns = 0, idle = 0; idle < MOST_IDLE_TURNS; idle++) {
      await untilIdle();
      if (ended) return work;
      const count = this.waiting.length;
      if (count === 0) continue;
      idle = 0;
      if (turns++ === killAfter) {
        this.killed = true;
        kill();
        for (const resume of this.waiting.splice(0)) resume();
      }
      const next = { oldest: 0, newest: count - 1, random: this.random.below(count) }[this.order];
      this.waiting.splice(next, 1)[0]?.();
    }
    return "hung";
  }
}
