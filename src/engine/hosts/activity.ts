import type { Step } from "../model/events.ts";

/** What the apply is doing to each member and machine. Members go by their name, and machines by their address. */
export interface Activity {
  /** `old` asks about the machine that the member's present one replaces. */
  isChanging(member: string, old: boolean): boolean;
  /** Its first runs are not all done. */
  isNew(member: string): boolean;
  /** Whether it passed its gates when they were last tried, and has not changed since. Undefined if nothing says. */
  isHealthy(member: string): boolean | undefined;
  machine(address: string): "changing" | "coming" | "made" | undefined;
  /** What the plan does with a record, by its salt. "gone" means that a refresh did not find the machine. */
  fateOf(record: string): "ends" | "gone" | undefined;
  /** A step that is looking for a host changes nothing meanwhile. */
  whileWaiting<T>(step: Step, wait: () => Promise<T>): Promise<T>;
}

/** Outside an apply nothing is under way. */
export const NO_ACTIVITY: Activity = {
  isChanging: () => false,
  isNew: () => false,
  isHealthy: () => undefined,
  machine: () => undefined,
  fateOf: () => undefined,
  whileWaiting: (_step, wait) => wait(),
};
