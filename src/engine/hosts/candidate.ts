import { idOfInstance } from "../dependencies/machines.ts";
import { idOf } from "../model/object-id.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { connectionFrom, recordedHost } from "./connection.ts";
import type { Candidate } from "./first-answering.ts";
import type { Hosts } from "./hosts.ts";
import type { NamedHost } from "./on-value.ts";

/** A host from `on`, or with no element and no machine, one from a `connection` block. */
export type GivenHost = Pick<NamedHost, "connection"> & Partial<NamedHost>;

/** How to connect to a host, and the machine under which its key is held. */
export function candidateOf(
  given: GivenHost,
  hosts: Hosts,
  secrets: Secrets,
): Pick<Candidate, "connection" | "machine"> {
  const connection = connectionFrom(given.connection, secrets);
  const machine = { object: given.machine && idOfInstance(given.machine), identity: idText(given) ?? connection.host };
  return { connection, machine: hosts.knownAs(machine, recordedHost(connection, undefined)) };
}

export function idText({ element }: GivenHost): string | undefined {
  const id = idOf(element?.value());
  return typeof id === "string" ? id : undefined;
}
