import type { Slots } from "./slots.ts";

export type Outcome = "done" | "failed" | "skipped";

interface Prerequisites {
  /** These must succeed. */
  readonly after: readonly number[];
  /** These must only be over. */
  readonly afterAny: readonly number[];
}

export interface Startable {
  readonly slots: Slots | undefined;
  /** Never rejects. It may give its slot back early, when only waiting is left. */
  start(releaseSlot: () => void): Promise<boolean>;
}

export interface Schedule {
  readonly tasks: readonly Prerequisites[];
  /** Asked once all that a task waits for has succeeded. Undefined means that there is nothing to do. */
  prepare(id: number): Startable | undefined;
  /** Once this is true, nothing more starts. */
  stopped(): boolean;
  settled(id: number, outcome: Outcome): void;
}

/** Runs a graph without cycles, each task as early as its waits and its slots allow. */
export function runSchedule(schedule: Schedule): Promise<void> {
  const { tasks } = schedule;
  const remaining = Int32Array.from(tasks, (task) => task.after.length + task.afterAny.length);
  const blocked = new Uint8Array(tasks.length);
  // A follower that needs success is listed by its id, any other by the complement.
  const followers: number[][] = tasks.map(() => []);
  for (const [id, task] of tasks.entries()) {
    for (const before of task.after) followers[before]?.push(id);
    for (const before of task.afterAny) followers[before]?.push(~id);
  }
  let ready = [...tasks.keys()].filter((id) => remaining[id] === 0);
  let open = tasks.length;

  return new Promise((resolve) => {
    const settle = (id: number, outcome: Outcome): void => {
      open--;
      schedule.settled(id, outcome);
      for (const entry of followers[id] ?? []) {
        const follower = entry < 0 ? ~entry : entry;
        if (entry >= 0 && outcome !== "done") blocked[follower] = 1;
        remaining[follower] = (remaining[follower] ?? 0) - 1;
        if (remaining[follower] === 0) ready.push(follower);
      }
    };
    const launch = async (id: number, work: Startable): Promise<void> => {
      let held = work.slots;
      const releaseSlot = (): void => {
        const slots = held;
        held = undefined;
        slots?.release();
      };
      // Leaves the stack of whoever freed the slot.
      await undefined;
      const outcome = schedule.stopped() ? "skipped" : (await work.start(releaseSlot)) ? "done" : "failed";
      releaseSlot();
      settle(id, outcome);
      drain();
    };
    const drain = (): void => {
      for (const id of ready) {
        const skip = blocked[id] === 1 || schedule.stopped();
        const work = skip ? undefined : schedule.prepare(id);
        if (!work) settle(id, skip ? "skipped" : "done");
        else if (work.slots) work.slots.request(() => void launch(id, work));
        else void launch(id, work);
      }
      ready = [];
      if (open === 0) resolve();
    };
    drain();
  });
}
