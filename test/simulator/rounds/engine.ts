// The engine's loop of rounds, on the simulator's ports.
import { planJsonText } from "../../../src/api/plan-json.ts";
import { planOptionsFrom } from "../../../src/api/plan-options.ts";
import { loadConfiguration } from "../../../src/config/load.ts";
import { snapshotReader } from "../../../src/config/reader.ts";
import { type Diagnostic, throwIfErrors } from "../../../src/diagnostics/diagnostic.ts";
import { apply } from "../../../src/engine/commands/apply.ts";
import { plan } from "../../../src/engine/commands/plan.ts";
import { inRounds } from "../../../src/engine/commands/rounds.ts";
import { NO_FILES } from "../../../src/language/function.ts";
import { parseState, serialiseState } from "../../../src/state/format.ts";
import { EMPTY_STATE } from "../../../src/state/model.ts";
import { catalogOf, type Message, messagesOf, type PlanJson, transportOf, writerOf } from "../engine.ts";
import type { FakeProvider } from "../provider.ts";
import type { FakeTransport } from "../transport.ts";

export interface RoundJson extends PlanJson {
  deferred_changes?: { resource_change: { name: string; change: { actions: string[] } } }[];
}

export interface Ending {
  ok: boolean;
  /** The round whose plan was refused, if one was. */
  refusedIn: number | undefined;
  errors: Message[];
}

export class RoundsEngine {
  private stateText = serialiseState({ ...EMPTY_STATE, lineage: "simulated" });

  constructor(
    private readonly provider: FakeProvider,
    private readonly transport: FakeTransport,
  ) {}

  /** `approve` sees each round's plan. After `kill`, nothing more is recorded. */
  start(texts: Record<string, string>, destroy: boolean, approve: (json: RoundJson, round: number) => boolean) {
    const files = new Map(Object.entries(texts).map(([name, text]) => [name, { name, text }]));
    const diagnostics: Diagnostic[] = [];
    const configuration = loadConfiguration({ reader: snapshotReader(files), locate: () => undefined }, diagnostics);
    throwIfErrors(diagnostics);
    const controller = new AbortController();
    const providers = catalogOf(this.provider);
    const context = {
      ...{ configuration, providers, transport: transportOf(this.transport), variables: new Map(), files: NO_FILES },
      ...{ workspace: "default", originalDirectory: "/", signal: controller.signal, listener: () => undefined },
      ...{ parallelism: 10, runParallelism: 64, showSensitive: false },
    };
    const writer = writerOf(parseState(this.stateText, "the simulated state"));
    const save = (): void => {
      if (!controller.signal.aborted) this.stateText = serialiseState(writer.state);
    };
    const options = planOptionsFrom({ mode: destroy ? "destroy" : "normal" });
    let refusedIn: number | undefined;
    const rounds = inRounds({
      async plan(earlier) {
        const made = await plan(context, writer.state, options, earlier);
        diagnostics.push(...made.diagnostics);
        if (made.plan.errored) refusedIn = made.plan.round;
        if (made.plan.errored || controller.signal.aborted) return undefined;
        const json = JSON.parse(await planJsonText(made.plan, configuration, providers));
        return approve(json, made.plan.round) ? made.plan : undefined;
      },
      async apply(round) {
        const applied = await apply(context, round, writer);
        diagnostics.push(...applied.diagnostics);
        return !applied.failed;
      },
    });
    const result = rounds.then((ok): Ending => {
      save();
      return { ok, refusedIn, errors: messagesOf(diagnostics).filter(({ severity }) => severity === "error") };
    });
    const kill = (): void => {
      save();
      controller.abort();
    };
    return { result, kill };
  }
}
