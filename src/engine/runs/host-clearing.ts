import { formatInstance } from "../../addresses/address.ts";
import { append } from "../model/maps.ts";
import type { RunChange } from "../model/plan.ts";
import type { LateMatching } from "./late-matching.ts";
import type { Records } from "./records.ts";

/**
 * On one host all undos come before all runs. The order of the apply sees to that where the host was known while
 * planning. Where it was not, a run brings forward the undos that it finds still waiting on its host.
 */
export class HostClearing {
  /** By the own host of their member, dependents first. */
  private readonly undos = new Map<string, RunChange[]>();

  constructor(
    runs: readonly RunChange[],
    records: Records,
    private readonly matching: LateMatching,
    /** Performs an undo's operation unless that has happened. True if it succeeded. */
    private readonly perform: (change: RunChange) => Promise<boolean>,
  ) {
    const depth = ({ undo }: RunChange): number => records.find(undo?.record ?? "")?.stored.dependencies.length ?? 0;
    for (const change of runs.filter(({ undo }) => undo?.executes).sort((left, right) => depth(right) - depth(left))) {
      if (change.undo?.member.host !== undefined) append(this.undos, change.undo.member.host, change);
    }
  }

  /** Gives the address of an undo that did not succeed, if there is one. */
  async clear(host: string | undefined): Promise<string | undefined> {
    for (const change of (host !== undefined && this.undos.get(host)) || []) {
      await this.matching.settle(change);
      if (this.matching.isLeaving(change) && !(await this.perform(change))) return formatInstance(change.address);
    }
    return undefined;
  }
}
