import { setImmediate as untilIdle } from "node:timers/promises";
import type { Random } from "./random.ts";

/** The engine has hung when it has waited this many turns for something other than the simulator. */
const MOST_IDLE_TURNS = 50_000;

/** Decides in which order the steps of one apply end. One goes on at a time, whenever the engine is idle. */
export class Scheduler {
  killed = false;
  private readonly waiting: { resume: () => void; slow: boolean }[] = [];
  /** "overlap" lets every act begin that can before any ends. "newest" starves the acts that began first. */
  private readonly order: "overlap" | "random" | "newest";

  constructor(readonly random: Random) {
    this.order = random.weighted({ overlap: 6, random: 3, newest: 1 });
  }

  /** Resolves when it is the caller's turn again. `slow` is for the middle of an act. */
  pause(slow = false): Promise<void> {
    return this.killed ? Promise.resolve() : new Promise((resume) => this.waiting.push({ resume, slow }));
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
      if (this.waiting.length === 0) continue;
      idle = 0;
      if (turns++ === killAfter) {
        this.killed = true;
        kill();
        for (const { resume } of this.waiting.splice(0)) resume();
      } else this.giveTurn();
    }
    return "hung";
  }

  private giveTurn(): void {
    const { waiting, order } = this;
    const quick = order === "overlap" ? waiting.filter(({ slow }) => !slow) : [];
    const next = this.random.pick(order === "newest" ? waiting.slice(-1) : quick.length > 0 ? quick : waiting);
    waiting.splice(waiting.indexOf(next), 1);
    next.resume();
  }
}
