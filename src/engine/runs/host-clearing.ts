import { formatInstance } from "../../addresses/address.ts";
import type { Step } from "../model/events.ts";
import { append, memo } from "../model/maps.ts";
import type { RunChange } from "../model/plan.ts";
import type { LateMatching } from "./late-matching.ts";
import type { Records } from "./records.ts";

/** "paced" is an undo that must wait for its batch, since the run that asks for it is in none. */
export type EarlyUndo = "done" | "failed" | "paced";

/** Performs an undo's operation ahead of its place in the order, unless that has happened. */
export type UndoEarly = (change: RunChange, run: Step) => Promise<EarlyUndo>;

interface Obstruction {
  /** The undo's address. */
  readonly id: string;
  readonly why: EarlyUndo;
}

/**
 * On one host all undos come before all runs. The order of the apply sees to that where the host was known while
 * planning. Where it was not, a run brings forward the undos that it finds still waiting on its host.
 */
export class HostClearing {
  /** By the own host of their member, dependents first. */
  private readonly undos = new Map<string, RunChange[]>();
  private readonly cleared = new Map<readonly RunChange[], Promise<Obstruction | undefined>>();

  constructor(
    runs: readonly RunChange[],
    records: Records,
    private readonly matching: LateMatching,
    private readonly perform: UndoEarly,
  ) {
    const depth = ({ undo }: RunChange): number => records.find(undo?.record ?? "")?.stored.dependencies.length ?? 0;
    for (const change of runs.filter(({ undo }) => undo?.executes).sort((left, right) => depth(right) - depth(left))) {
      if (change.undo?.member.host !== undefined) append(this.undos, change.undo.member.host, change);
    }
  }

  /** Gives an undo that is still in the way, if there is one. The first run on a host settles that for the others. */
  async clear(host: string | undefined, run: Step): Promise<Obstruction | undefined> {
    const undos = host === undefined ? undefined : this.undos.get(host);
    return undos && memo(this.cleared, undos, () => this.performAll(undos, run));
  }

  private async performAll(undos: readonly RunChange[], run: Step): Promise<Obstruction | undefined> {
    for (const change of undos) {
      await this.matching.settle(change);
      const why = this.matching.isLeaving(change) ? await this.perform(change, run) : "done";
      if (why !== "done") return { id: formatInstance(change.address), why };
    }
    return undefined;
  }
}
