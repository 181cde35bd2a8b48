import { formatInstance } from "../../addresses/address.ts";
import { error, messageOf, warning } from "../../diagnostics/diagnostic.ts";
import { RUN_PROVIDER } from "../../state/run-codec.ts";
import type { RecordedHost, RecordedUndo, RunRecord } from "../../state/run-record.ts";
import { scriptBytes } from "../hosts/commands.ts";
import { hostId, hostLabel } from "../hosts/connection.ts";
import { recordedConnection } from "../hosts/recorded-connection.ts";
import { Transcript, withLastLine } from "../hosts/transcript.ts";
import type { RunChange } from "../model/plan.ts";
import { ConnectError, type Host } from "../ports/transport.ts";
import { type Applying, DONE, type OperationContext, type Result } from "../resources/applying.ts";
import { type Fate, fateOf } from "./machines.ts";
import { triesOf, uninterrupted } from "./run-job.ts";

/** How long a machine that is about to be deleted gets to answer. */
const DYING_HOST_TIMEOUT_MS = 15_000;

type Problem = { readonly text: string; readonly tolerated: boolean } | undefined;

/** Undoes runs from their records alone, since their blocks may be gone. */
export class Undoer {
  /** So that each undo on a dead machine does not wait for it again. */
  private readonly dead = new Map<string, ConnectError>();

  /** Records that are being undone claim nothing, or two that go together would each leave a file to the other. */
  private readonly leaving = new Set<string>();

  constructor(
    private readonly applying: Applying,
    /** Performs an undo's operation ahead of its place in the graph. */
    readonly undoEarly: (change: RunChange) => Promise<Result>,
  ) {}

  async undo(change: RunChange, turn: OperationContext): Promise<Result> {
    const { recorder, records, session } = this.applying;
    const { address } = change;
    const deposed = records.keyOf(change);
    const record = records.get(address, deposed);
    if (!record || !change.undoes) {
      await recorder.record([recorder.put(address, RUN_PROVIDER, undefined, deposed)]);
      return DONE;
    }
    // From here the run is no longer whole, so if it stays after all, it must run again.
    const stored = recorder.object(address, deposed);
    const end = await recorder.begin(
      "undo",
      address,
      stored ? [recorder.put(address, RUN_PROVIDER, { ...stored, tainted: true }, deposed)] : [],
    );
    turn.start();
    const problem = await this.execute(change, record, deposed, turn);
    const failed = problem !== undefined && !problem.tolerated;
    await recorder.record(failed ? [end] : [recorder.put(address, RUN_PROVIDER, undefined, deposed), end]);
    if (!problem) return DONE;
    const id = formatInstance(address);
    const summary = session.secrets.mask(
      `Undoing ${id} ${failed ? "failed" : "was skipped"}${record.host ? ` on ${hostLabel(record.host)}` : ""}`,
    );
    const wayOut = `\nTo drop it without undoing it, run: stemform state rm '${id}'\nor, once its block is gone, add a removed block with lifecycle { destroy = false }.`;
    const range = this.applying.before.blockAt(address)?.node.range;
    turn.diagnostics.push({
      ...(failed ? error(summary, problem.text + wayOut, range) : warning(summary, problem.text, range)),
      address: id,
    });
    return { result: failed ? "failed" : "tolerated", problem: session.secrets.mask(problem.text) };
  }

  private fate({ previousObject, deposed }: RunChange): Fate {
    if (previousObject === undefined) return "stays";
    const machine = this.applying.plan.priorState.instances.get(previousObject);
    if (deposed !== undefined && machine && machine.deposed.size > 0) return "deleted";
    return fateOf(this.applying.changes.get(previousObject), machine?.current !== undefined);
  }

  private async execute(
    change: RunChange,
    record: RunRecord,
    deposed: string | undefined,
    turn: OperationContext,
  ): Promise<Problem> {
    const { undo, host: place } = record;
    const fate = this.fate(change);
    const unclaimed = (path: string): boolean =>
      place !== undefined &&
      this.applying.records
        .claims(place, path, deposed === undefined ? change.address : undefined)
        .every((other) => this.leaving.has(other.salt));
    this.leaving.add(record.salt);
    const files =
      record.type === "file" && fate === "stays"
        ? record.files.filter((file) => file.created && unclaimed(file.path))
        : [];
    let host: Host | undefined;
    if (place && (files.length > 0 || (undo && undo.kind !== "command"))) {
      // Nobody deletes a host that was only named in a list, but it may have been taken out because it is dead.
      const prospect = change.objectGone ? "deleted" : fate;
      const reached = await this.connect(change, record, place, prospect, turn);
      if (reached instanceof ConnectError)
        return { text: reached.message, tolerated: isDead(reached, prospect) || (undo?.continueOnFailure ?? false) };
      host = reached;
    }
    const failure = undo && (await this.runCommands(undo, record, host, turn));
    if (failure !== undefined && !undo?.continueOnFailure) return { text: failure, tolerated: false };
    try {
      if (files.length > 0)
        await host?.remove(
          files.map((file) => file.path),
          record.sudo,
        );
    } catch (cause) {
      return { text: messageOf(cause), tolerated: false };
    }
    return failure === undefined ? undefined : { text: failure, tolerated: true };
  }

  private async connect(
    change: RunChange,
    record: RunRecord,
    place: RecordedHost,
    fate: Fate,
    turn: OperationContext,
  ): Promise<Host | ConnectError> {
    const { before, hosts, plan, session } = this.applying;
    const machine = `${change.previousObject} ${hostId(place)}`;
    const known = this.dead.get(machine);
    if (known && fate !== "stays") return known;
    // A machine that a refresh found gone is still in the state that was read, with what its connection needs.
    const self =
      fate === "gone" ? session.storedValue(plan.previousState.instances.get(record.object ?? "")) : undefined;
    // With its block gone, a run that was only traced to its machine has no other connection to go by.
    const object = before.blockAt(change.address) ? record.object : change.previousObject;
    const connection = await recordedConnection(before, session.secrets, change.address, { object }, place, self);
    const timeoutMs = fate === "stays" ? connection.timeoutMs : Math.min(connection.timeoutMs, DYING_HOST_TIMEOUT_MS);
    const reach = { machine: record, knownKey: place.key, once: fate === "gone" };
    const host = await hosts.connect(turn.step, { ...connection, timeoutMs }, reach);
    if (host instanceof ConnectError && isDead(host, fate)) this.dead.set(machine, host);
    return host;
  }

  private async runCommands(
    undo: RecordedUndo,
    record: RunRecord,
    host: Host | undefined,
    turn: OperationContext,
  ): Promise<string | undefined> {
    const { session } = this.applying;
    const transcript = new Transcript(
      session,
      turn.step,
      record.sensitive && !session.context.showSensitive ? "hidden" : "shown",
    );
    const remote = undo.kind === "command" ? undefined : host;
    const environment = new Map([
      ...(remote && record.host?.type === "ssh" ? [] : await turn.localEnvironment()),
      ...undo.environment,
    ]);
    const { timeoutMs, workingDirectory, interpreter, commands } = undo;
    const run = triesOf(this.applying, record, true);
    const common = {
      run,
      onOutput: transcript.sink,
      signal: uninterrupted(),
      timeoutMs,
      environment,
      workingDirectory,
    };
    const job =
      undo.kind === "inline"
        ? ({ kind: "inline", commands } as const)
        : ({ kind: "scripts", scripts: commands.map(scriptBytes) } as const);
    const { failure } = await (remote
      ? remote.run({ ...common, uploads: [], commands: job, sudo: record.sudo, pty: false, reboot: false })
      : session.context.transport.runLocal({ ...common, command: commands.join("\n"), interpreter, named: true }));
    const lines = transcript.end();
    return failure && withLastLine(failure.message, lines);
  }
}

/** A machine that is going away and does not answer, or whose address another has taken. */
function isDead({ reason }: ConnectError, fate: Fate): boolean {
  if (fate === "stays" || reason === "cancelled") return false;
  return reason === "unreachable" || reason === "changed-key" || fate === "gone";
}
