import { onOf } from "../../config/hooks.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import type { State } from "../../state/model.ts";
import type { Hook, RecordedDelegate, RunRecord } from "../../state/run-record.ts";
import type { Planning } from "../dependencies/planning.ts";
import { addressOf, known } from "../hosts/addresses.ts";
import { connectionFrom, recordedHost } from "../hosts/connection.ts";
import type { Delegates, Delegation } from "../hosts/delegates.ts";
import { isStandIn } from "../hosts/forecast.ts";
import { needsHost } from "../hosts/hook-spec.ts";
import { Hosts } from "../hosts/hosts.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import { recordedConnection } from "../hosts/recorded-connection.ts";
import { standingDelegates } from "../hosts/standing-delegates.ts";
import type { Step } from "../model/events.ts";
import { lazy } from "../model/maps.ts";
import type { Adoption, Drift, UnmetExpect } from "../model/plan.ts";
import { ConnectError } from "../ports/transport.ts";
import { DriftReader, type Reached, unrestored } from "./drift.ts";
import { driftDiffs } from "./drift-diff.ts";
import { type Expectation, tryExpect } from "./expect.ts";
import { failedProbe, renderExpect } from "./expect-spec.ts";
import { HostReader } from "./host-reader.ts";
import type { ChosenRun } from "./wanted.ts";

export type Inspected = Pick<ChosenRun, "block" | "key" | "spec" | "setting">;

export interface Findings {
  readonly drift: Drift | undefined;
  /** What the `expect` block left in `$STEMFORM_OUTPUT`, if it holds. */
  readonly output: ReadonlyMap<string, string> | undefined;
}

export const NO_FINDINGS: Findings = { drift: undefined, output: undefined };

/** All that a plan asks of hosts: their uploaded files, and the `expect` blocks. It changes nothing. */
export class Inspector {
  readonly reader: HostReader;
  private readonly uploads: DriftReader;
  private readonly pins: () => Hosts;
  private readonly delegates: () => Delegates;
  /** A host may print what an earlier apply gave it. */
  private readonly learnSecrets: () => void;

  constructor(
    private readonly planning: Planning,
    private readonly files: LocalFiles,
    state: State,
  ) {
    const { draft, options, session } = planning;
    this.reader = new HostReader(session, options.requireHosts === true);
    this.uploads = new DriftReader(session, this.reader, draft.instances.values());
    this.pins = lazy(() => new Hosts(session, state));
    this.delegates = lazy(() => {
      // `on` may name what is not planned yet, so it is read from the state.
      const stored = planning.evaluator.quietCopy((block, key) =>
        block.address.mode === "ephemeral"
          ? planning.evaluator.blockAt(block.address)?.value(key)
          : session.storedValue(draft.instances.get(block.instanceId(key))),
      );
      return standingDelegates(session, this.pins(), draft, stored);
    });
    this.learnSecrets = lazy(() => session.noteStored(state));
  }

  /** For a run that is not due for another reason. Its files and its probe are asked side by side, over one login. */
  async inspect(run: Inspected, record: RunRecord): Promise<Findings> {
    const { options, session } = this.planning;
    if (!options.refresh) return NO_FINDINGS;
    const { block, key, spec } = run;
    const untracked = new Set(spec.uploads.filter((upload) => !upload.tracked).map((upload) => upload.destination));
    const tracked = options.mode === "normal" ? record.files.filter((file) => file.tracked) : [];
    const files = tracked.filter(({ path }) => !untracked.has(path));
    const hook = this.probeOf(run);
    if (!hook && files.length === 0) return NO_FINDINGS;
    const own = await this.wayTo(run, record);
    const reached = record.delegate && files.length > 0 ? await this.wayToDelegate(run, record.delegate) : own;
    const [drifted, expectation] = await Promise.all([
      reached ? this.uploads.drifted(block.instance(key), record, files, reached, hook !== undefined) : [],
      hook && this.probe(run, hook, own, record),
    ]);
    const unmet = expectation?.kind === "unmet" ? this.describe(run, expectation) : undefined;
    const output = expectation?.kind === "holds" ? expectation.output : undefined;
    if (drifted.length === 0 && !unmet) return { drift: undefined, output };
    this.learnSecrets();
    const found = drifted.map((file) => file.found);
    const diffs = await session.runSlots.hold(async () => {
      const host = reached && found.length > 0 && (await this.reader.reach(reached.connection, reached.key));
      return host && !(host instanceof ConnectError) ? driftDiffs(host, found, record, spec, session.secrets) : [];
    });
    const differences = drifted.map(({ found: { path }, difference }) => ({ path, difference }));
    return {
      drift: { kind: "drift", files: differences, unrestored: unrestored(drifted, spec.uploads), diffs, unmet },
      output,
    };
  }

  /** Under `-require-hosts`, a host has to answer even if there is nothing to ask it. */
  async requireHost(run: Inspected, record: RunRecord): Promise<void> {
    const { options, session } = this.planning;
    const reached = options.requireHosts && record.type !== "local-exec" && (await this.wayTo(run, record));
    if (!reached) return;
    const host = await session.runSlots.hold(() => this.reader.reach(reached.connection, reached.key));
    if (host instanceof ConnectError) this.reader.noteUnread(reached.connection, "host", host.message);
  }

  /** For a run without a record. Undefined unless it has `adopt = true`. */
  async adoption(run: ChosenRun): Promise<Adoption | undefined> {
    const { draft, options, session } = this.planning;
    const { member, spec } = run;
    if (!spec.expect?.has("adopt") || spec.expect.flag("adopt") === false) return undefined;
    const isMade = [member.machine, member.hostMachine].some((machine) => {
      const change = draft.changes.get(machine ?? "");
      return (change?.action === "create" || change?.action === "replace") && !isStandIn(change.address);
    });
    const connection = spec.connection?.value.whollyKnown
      ? connectionFrom(spec.connection, session.secrets)
      : undefined;
    const hook =
      options.refresh &&
      !isMade &&
      (connection || !needsHost(spec.expect) || (!spec.connection && this.onOfExpect(run).some(Boolean))) &&
      this.probeOf(run);
    if (!hook) return { kind: "untried" };
    const machine = { object: spec.object, identity: typeof spec.identity === "string" ? spec.identity : undefined };
    const reached = connection && { connection, key: this.pins().keyOf(machine, recordedHost(connection, undefined)) };
    const expectation = await this.probe(run, hook, reached);
    if (expectation.kind === "holds") return expectation;
    return expectation.kind === "unmet"
      ? { kind: "unmet", unmet: this.describe(run, expectation) }
      : { kind: "untried" };
  }

  /** Undefined also while the probe is unknown, or an earlier step has yet to write its script. */
  private probeOf({ spec, setting }: Inspected): Hook | undefined {
    const { diagnostics, secrets } = this.planning.session;
    const script = spec.expect?.text("script");
    if (script !== undefined && setting.mayChange(script)) return undefined;
    const hook = renderExpect(spec, this.files, secrets);
    if (!hook || !("missing" in hook)) return hook;
    if (!setting.mayAppear)
      diagnostics.push(error("Invalid script argument", hook.missing, spec.expect?.range("script")));
    return undefined;
  }

  private async wayTo({ block, key, spec }: Inspected, record: RunRecord): Promise<Reached | undefined> {
    const { draft, evaluator, session } = this.planning;
    const { host } = record;
    if (spec.connection?.value.whollyKnown)
      return { connection: connectionFrom(spec.connection, session.secrets), key: host?.key };
    if (!host) return undefined;
    const self = draft.changes.get(record.object ?? "")?.before;
    const connection = await recordedConnection(evaluator, session.secrets, block.instance(key), record, host, self);
    return { connection, key: host.key };
  }

  /** Undefined once `on` no longer names the host that has the files. */
  private async wayToDelegate(
    { block, key, spec }: Inspected,
    delegate: RecordedDelegate,
  ): Promise<Reached | undefined> {
    const delegation = { address: block.instance(key), on: [spec.config.on] };
    if (!(await this.delegates().names(delegate, delegation))) return undefined;
    return { connection: await this.delegates().connectionTo(delegate, delegation), key: delegate.host.key };
  }

  private onOfExpect({ spec: { config } }: Inspected): Delegation["on"] {
    return config.expect ? onOf(config, config.expect) : [];
  }

  private probe(run: Inspected, hook: Hook, reached: Reached | undefined, record?: RunRecord): Promise<Expectation> {
    const { block, key, spec } = run;
    const { session } = this.planning;
    const step: Step = { id: undefined, kind: "refresh", address: block.instance(key) };
    const way = hook.kind === "command" ? undefined : reached;
    const on = hook.kind === "command" ? [] : this.onOfExpect(run);
    const delegation = {
      address: step.address,
      on,
      own: known(addressOf(spec.connection)),
      record: record?.salt,
      first: record?.delegate,
      once: true,
    };
    const choose = on.some(Boolean) ? this.delegates().chooser(step, delegation) : undefined;
    this.learnSecrets();
    return session.runSlots.hold(async () => {
      session.emit({ kind: "start", step });
      const chosen = await choose?.();
      const host =
        chosen instanceof ConnectError
          ? chosen
          : (chosen?.host ?? (way && (await this.reader.reach(way.connection, way.key))));
      // Retries are for a service that is slow to answer. A dead host has had its one attempt.
      const tried = await tryExpect(session, host instanceof ConnectError ? { ...hook, retries: 0 } : hook, {
        step,
        sensitive: spec.sensitive,
        host: way && host && { kind: way.connection.type, connect: async () => host },
        choose: choose && (async () => chosen),
        localEnvironment: async () => new Map(),
      });
      if (tried.kind === "unanswered") {
        const whose = host instanceof ConnectError && !chosen ? "" : `the expect block of ${block.instanceId(key)}: `;
        this.reader.noteUnread(way?.connection, "expect", whose + tried.failure.message);
      }
      session.emit({ kind: "finish", step, result: "done" });
      return tried;
    });
  }

  /** A plan may be saved, so its lines are masked even under `-show-sensitive`. */
  private describe({ spec }: Inspected, { failure, lines }: Exclude<Expectation, { kind: "holds" }>): UnmetExpect {
    const { secrets } = this.planning.session;
    const { name } = failedProbe(spec, failure);
    return {
      problem: failure.message,
      command: name && secrets.mask(name),
      lines: lines.map((line) => secrets.mask(line)),
      sensitive: spec.sensitive,
    };
  }
}
