import { formatInstance } from "../addresses/address.ts";
import type { RunBlock, TestFile } from "../config/tests/model.ts";
import { heldIn, type TestEvent } from "../engine/testing/model.ts";
import type { State } from "../state/model.ts";

export interface Holding {
  readonly run: RunBlock;
  readonly state: State;
  readonly place: string;
  /** What the apply under way would create, and the state does not have yet. */
  readonly creating: readonly string[];
}

/** Follows what the present test file has made, for a second interrupt to report. */
export class Holdings {
  file: TestFile | undefined;
  private readonly applies = new Map<string, TestEvent & { kind: "apply-start" }>();
  private readonly underWay = new Set<RunBlock>();

  follow(event: TestEvent): void {
    this.file = event.file;
    if (event.kind === "apply-start") this.applies.set(event.run.stateKey, event);
    if (event.kind === "run-start") this.underWay.add(event.run);
    if (event.kind === "run-end") this.underWay.delete(event.result.run);
    if (event.kind === "cleanup-end") this.applies.delete(event.result.run.stateKey);
    if (event.kind === "file-end") this.applies.clear();
  }

  now(): Holding[] {
    return [...this.applies.values()]
      .map(({ run, plan, writer: { state }, place }) => {
        const creating = (this.underWay.has(run) ? plan.resources : [])
          .filter(({ action }) => action === "create" || action === "replace")
          .map(({ address }) => formatInstance(address))
          .filter((id) => !state.instances.has(id));
        return { run, state, place, creating };
      })
      .filter(({ state, creating }) => heldIn(state).length + creating.length > 0);
  }
}
