import type { Step } from "../model/events.ts";
import type { Executing } from "../model/services.ts";
import { ConnectError, type Connection } from "../ports/transport.ts";
import { hostLabel } from "./connection.ts";
import type { Chosen } from "./execute.ts";
import type { Connector, Machine } from "./hosts.ts";
import { pause } from "./pause.ts";

/** A host that `on` may choose. */
export interface Candidate {
  readonly connection: Connection;
  readonly machine: Machine;
  /** For a host that is known from a record: the key that it had then. */
  readonly knownKey?: string | undefined;
  /** It is the member's own host. */
  readonly own: boolean;
  /** Its machine was made by this apply, and may still be setting up its logins. */
  readonly isNew?: boolean | undefined;
}

/** The candidates at one moment. */
export interface Candidates {
  /** In the order in which to try them. */
  readonly ready: readonly Candidate[];
  /** The names of those that are being changed right now, which is worth waiting for. */
  readonly changing: readonly string[];
  /** The names of those that this apply has yet to create. */
  readonly coming: readonly string[];
}

export interface Search {
  readonly step: Step;
  /** Asked before each round. Undefined means that the member's own host is to be used. */
  list(): Promise<Candidates | ConnectError | undefined>;
  /** One round, with no waiting. */
  readonly once?: boolean | undefined;
  /** Less patience than the connections ask for. */
  readonly limitMs?: number | undefined;
  onSilent?(candidate: Candidate): void;
}

const BETWEEN_ROUNDS_MS = 2_000;
const POLL_MS = 200;
/** For a host that has no connection to say it yet. */
const DEFAULT_TIMEOUT_MS = 5 * 60_000;
/** A change that never ends must not hold the apply for ever. */
const LONGEST_CHANGE_MS = 60 * 60_000;

/** Goes round the candidates until one answers, for as long as their connections' `timeout` allows. */
export async function firstAnswering(
  session: Executing,
  hosts: Connector,
  { step, list, once, limitMs = Number.POSITIVE_INFINITY, onSilent }: Search,
): Promise<Chosen | ConnectError | undefined> {
  const { signal } = session.context;
  const began = Date.now();
  let patientSince = began;
  let said = "";
  for (;;) {
    const candidates = await list();
    if (!candidates || candidates instanceof ConnectError) return candidates;
    const { ready, changing, coming } = candidates;
    const failures: [Candidate, ConnectError][] = [];
    for (const candidate of ready) {
      const { connection, machine, knownKey, own } = candidate;
      const host = await hosts.connect(step, connection, { machine, knownKey, once: true });
      if (!(host instanceof ConnectError)) return { host, connection, machine, own };
      if (host.reason === "cancelled") return host;
      if (host.reason === "unreachable") onSilent?.(candidate);
      failures.push([candidate, host]);
    }
    const reasons = [
      ...failures.map(([{ connection }, { message }]) => `${hostLabel(connection)}: ${message}`),
      ...changing.map((name) => `${name} is being changed`),
      ...coming.map((name) => `${name} does not exist yet`),
    ];
    const mayAnswer = failures.some(
      ([{ isNew }, { reason }]) => reason === "unreachable" || (reason === "authentication" && isNew),
    );
    if (changing.length > 0 && Date.now() - began < LONGEST_CHANGE_MS) patientSince = Date.now();
    const timeouts = ready.length > 0 ? ready.map(({ connection }) => connection.timeoutMs) : [DEFAULT_TIMEOUT_MS];
    const patience = Math.min(
      limitMs,
      timeouts.reduce((most, each) => Math.max(most, each)),
    );
    const left = patientSince + patience - Date.now();
    if (once || left <= 0 || (!mayAnswer && changing.length + coming.length === 0))
      return noneAnswers(failures, reasons);
    const text = session.secrets.mask(`waiting for a host: ${reasons[0]?.split("\n", 1)[0]}`);
    if (text !== said) session.emit({ kind: "status", step, text });
    said = text;
    await pause(Math.min(ready.length > 0 ? BETWEEN_ROUNDS_MS : POLL_MS, left), signal);
    if (signal.aborted) return new ConnectError("cancelled", "interrupted while waiting for a host");
  }
}

function noneAnswers(failures: readonly [Candidate, ConnectError][], reasons: readonly string[]): ConnectError {
  if (reasons.length === 0) return new ConnectError("settings", '"on" names no host that exists');
  const reason = failures.map(([, failure]) => failure.reason).find((each) => each !== "unreachable") ?? "unreachable";
  return new ConnectError(reason, `none of the hosts in "on" answers:${reasons.map((line) => `\n  ${line}`).join("")}`);
}
