import { formatInstance } from "../addresses/address.ts";
import { fail, throwIfErrors } from "../diagnostics/diagnostic.ts";
import { connections } from "../engine/commands/inventory.ts";
import type { Connection } from "../engine/ports/transport.ts";
import type { Secrets } from "../engine/secrets/secrets.ts";
import { targetFrom } from "./plan-options.ts";
import type { Project } from "./project.ts";

export interface Reachable {
  readonly name: string;
  readonly connection: Connection;
  /** The host key that the state has pinned. */
  readonly knownKey: string | undefined;
}

/** The connections of the instances under an address: at least one. */
export async function hostsAt(project: Project, address: string): Promise<{ hosts: Reachable[]; secrets: Secrets }> {
  const target = targetFrom(address);
  const found = await connections(project.context(await project.variables()), await project.readState(), target);
  project.diagnostics.push(...found.diagnostics);
  throwIfErrors(project.diagnostics);
  if (found.hosts.length === 0) {
    fail(
      "No such host",
      `Nothing at ${address} is in the state and has a connection. A module's address leaves out a named provisioner with a connection block of its own, so give that one's address. "stemform state list" shows the addresses.`,
    );
  }
  const hosts = found.hosts.map(({ address, connection, knownKey }) => ({
    name: formatInstance(address),
    connection,
    knownKey,
  }));
  return { hosts, secrets: found.secrets };
}
