import { type Diagnostic, error, messageOf, warning } from "../../diagnostics/diagnostic.ts";
import { hostId, hostLabel, recordedHost } from "../hosts/connection.ts";
import { acceptsNewKey } from "../hosts/hosts.ts";
import { memo } from "../model/maps.ts";
import type { CommandServices } from "../model/services.ts";
import { ConnectError, type Connection, type Host } from "../ports/transport.ts";

const UNREAD = {
  files: ["Uploaded files could not be checked for drift", "The plan assumes that the files on it are unchanged."],
  expect: ["An expect block could not be tried", "The plan assumes that nothing on it has drifted."],
  host: ["A host could not be read", "The plan assumes that nothing on it has drifted."],
} as const;

/** A plan's way to the hosts: one short attempt at each, which all of its runs share, and one message if it fails. */
export class HostReader {
  private readonly hosts = new Map<string, Promise<Host | ConnectError>>();
  private readonly unread = new Map<string, Diagnostic>();

  constructor(
    private readonly session: CommandServices,
    /** Set by `-require-hosts`. */
    private readonly required: boolean,
  ) {}

  /** They are kept back to the end of the plan, so that one dead host hides nothing about the others. */
  diagnostics(): Diagnostic[] {
    return [...this.unread.values()];
  }

  reach(connection: Connection, pinnedKey: string | undefined): Promise<Host | ConnectError> {
    const { context } = this.session;
    const knownKey = acceptsNewKey(context, connection) ? undefined : pinnedKey;
    return memo(this.hosts, JSON.stringify([connection, knownKey]), () =>
      context.transport
        .connect(connection, { stock: false, once: true, knownKey, signal: context.signal })
        .catch((cause) => (cause instanceof ConnectError ? cause : new ConnectError("settings", messageOf(cause)))),
    );
  }

  /** Without a connection, it is this machine. */
  noteUnread(connection: Connection | undefined, what: keyof typeof UNREAD, problem: string): void {
    const [summary, assumption] = UNREAD[what];
    const label = connection ? hostLabel(connection) : "this machine";
    memo(this.unread, connection ? hostId(recordedHost(connection, undefined)) : "", () =>
      this.required
        ? error(`${label} could not be read`, `${problem}\n-require-hosts makes this an error.`)
        : warning(summary, `${problem.startsWith(label) ? "" : `${label}: `}${problem}\n${assumption}`),
    );
  }
}
