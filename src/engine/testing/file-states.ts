import { setMaxListeners } from "node:events";
import type { RunBlock, TestFile } from "../../config/tests/model.ts";
import { DiagnosticError, type Diagnostics } from "../../diagnostics/diagnostic.ts";
import { EMPTY_STATE, type State } from "../../state/model.ts";
import { apply } from "../commands/apply.ts";
import { plan } from "../commands/plan.ts";
import { inRounds } from "../commands/rounds.ts";
import type { EngineContext } from "../model/context.ts";
import type { Plan, PlanOptions } from "../model/plan.ts";
import type { StateWriter } from "../ports/state-store.ts";
import { type CleanupResult, heldIn, type ScratchState, type TestSetting } from "./model.ts";

interface Held {
  readonly scratch: ScratchState;
  state: State;
  /** The last block that applied to it, whose variables, providers and mocks the destroy takes. */
  readonly run: RunBlock;
  readonly context: EngineContext;
}

const DESTROY: PlanOptions = {
  mode: "destroy",
  refresh: false,
  targets: [],
  excludes: [],
  replace: [],
  resume: false,
  rollout: true,
  defer: true,
  ignorePreventDestroy: true,
};

/** A thrown refusal becomes diagnostics, so that the cleanup still comes. */
export async function guarded<T>(diagnostics: Diagnostics, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (cause) {
    if (!(cause instanceof DiagnosticError)) throw cause;
    diagnostics.push(...cause.diagnostics);
    return undefined;
  }
}

/** The states of one test file, by key, from the first apply to the destroy. */
export class FileStates {
  private readonly held = new Map<string, Held>();

  constructor(
    private readonly setting: TestSetting,
    private readonly file: TestFile,
  ) {}

  of(run: RunBlock): State {
    return this.held.get(run.stateKey)?.state ?? EMPTY_STATE;
  }

  change<T>(run: RunBlock, context: EngineContext, plan: Plan, work: (writer: StateWriter) => Promise<T>): Promise<T> {
    const scratch = this.held.get(run.stateKey)?.scratch ?? this.setting.newState();
    const held = { scratch, state: this.of(run), run, context };
    this.held.set(run.stateKey, held);
    return this.write(held, plan, work);
  }

  /** The state that was applied last goes first, since it may be built on the others. A failure stops none of them. */
  async cleanUp(): Promise<CleanupResult[]> {
    const { file, setting } = this;
    const results: CleanupResult[] = [];
    const position = ({ run }: Held): number => file.runs.indexOf(run);
    for (const held of [...this.held.values()].sort((left, right) => position(right) - position(left))) {
      const { run, scratch } = held;
      if (heldIn(held.state).length > 0) {
        await setting.report({ kind: "cleanup-start", file, run });
        const diagnostics: Diagnostics = [];
        await guarded(diagnostics, () => this.destroy(held, diagnostics));
        const result = { run, diagnostics, state: held.state, place: scratch.place };
        results.push(result);
        await setting.report({ kind: "cleanup-end", file, result });
      }
      if (heldIn(held.state).length === 0) scratch.discard();
    }
    return results;
  }

  private async destroy(held: Held, diagnostics: Diagnostics): Promise<void> {
    const { signal } = new AbortController();
    setMaxListeners(Number.MAX_SAFE_INTEGER, signal);
    const context = { ...held.context, signal };
    await inRounds({
      plan: async (earlier) => {
        const planned = await plan(context, held.state, DESTROY, earlier);
        diagnostics.push(...planned.diagnostics);
        return planned.plan.errored ? undefined : planned.plan;
      },
      apply: async (round) => {
        const applied = await this.write(held, round, (writer) => apply(context, round, writer));
        diagnostics.push(...applied.diagnostics);
        return !applied.failed;
      },
    });
  }

  private async write<T>(held: Held, plan: Plan, work: (writer: StateWriter) => Promise<T>): Promise<T> {
    const { run, scratch } = held;
    const writer = await scratch.open();
    try {
      await this.setting.report({ kind: "apply-start", file: this.file, run, plan, writer, place: scratch.place });
      return await work(writer);
    } finally {
      held.state = writer.state;
      await writer.close();
    }
  }
}
