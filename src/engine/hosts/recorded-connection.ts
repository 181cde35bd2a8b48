import type { InstanceAddress } from "../../addresses/address.ts";
import type { RecordedHost, RunRecord } from "../../state/run-record.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { UNKNOWN } from "../../values/construct.ts";
import type { Value } from "../../values/value.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { Member } from "../evaluate/expansion.ts";
import type { Connection } from "../ports/transport.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { Arguments } from "./arguments.ts";
import { connectionFrom, machineConnection, namedConnection } from "./connection.ts";

/**
 * How to reach the host of an earlier run. The record says where it is. Credentials come from whatever is left
 * of the configuration, and failing that from the agent or `ssh_config`.
 */
export function recordedConnection(
  evaluator: Evaluator,
  secrets: Secrets,
  address: InstanceAddress,
  record: Pick<RunRecord, "object" | "member">,
  host: RecordedHost,
  self?: Value,
): Promise<Connection> {
  return evaluator.attempt(() => connectionFrom(remainingArguments(evaluator, address, record, self), secrets, host));
}

function remainingArguments(
  evaluator: Evaluator,
  address: InstanceAddress,
  record: Pick<RunRecord, "object" | "member">,
  self: Value | undefined,
): Arguments | undefined {
  const objectAddress = record.object === undefined ? undefined : parseInstanceAddress(record.object);
  const owner = objectAddress && evaluator.blockAt(objectAddress);
  const source = owner && { block: owner, member: owner.member(objectAddress.key) };
  const block = evaluator.blockAt(address);
  if (block) {
    const known = block.member(address.key);
    const member: Member = source ? { ...known, source } : { object: UNKNOWN, ...known };
    const hasLeft = !source && !block.node.config.connection && !block.expansion().members.has(address.key);
    // In a module instance that is going away, the member's object can no longer be worked out.
    if (!hasLeft) return namedConnection(block, member, [], self) ?? connectionAt(evaluator, record.member?.machine);
    return connectionAt(evaluator, record.member?.machine) ?? neighboursLogin(block);
  }
  return connectionAt(evaluator, record.object ?? record.member?.machine, self);
}

/** The `connection` of the resource instance with this address, also if it is going away. */
export function connectionAt(evaluator: Evaluator, machine: string | undefined, self?: Value): Arguments | undefined {
  const address = machine === undefined ? undefined : parseInstanceAddress(machine);
  const block = address && evaluator.blockAt(address);
  return block && machineConnection({ block, key: address.key }, [], self);
}

/** A member that brought its own connection has taken that with it. The members that stay most likely log in alike. */
function neighboursLogin(block: BlockInstance): Arguments | undefined {
  const [member] = block.expansion().members.values();
  return member && namedConnection(block, member, [])?.without("host_key");
}
