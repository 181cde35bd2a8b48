import type { InstanceAddress } from "../../addresses/address.ts";
import type { RecordedHost, RunRecord } from "../../state/run-record.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { UNKNOWN } from "../../values/construct.ts";
import type { Value } from "../../values/value.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { Member } from "../evaluate/expansion.ts";
import type { Connection } from "../ports/transport.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { Arguments } from "./arguments.ts";
import { connectionFrom, decodeConnection, namedConnection } from "./connection.ts";

/**
 * How to reach the host of an earlier run. The record says where it is. Credentials come from whatever is left
 * of the configuration, and failing that from the agent or `ssh_config`.
 */
export function recordedConnection(
  evaluator: Evaluator,
  secrets: Secrets,
  address: InstanceAddress,
  record: Pick<RunRecord, "object">,
  host: RecordedHost,
  self?: Value,
): Promise<Connection> {
  return evaluator.attempt(() => connectionFrom(remainingArguments(evaluator, address, record, self), secrets, host));
}

function remainingArguments(
  evaluator: Evaluator,
  address: InstanceAddress,
  record: Pick<RunRecord, "object">,
  self: Value | undefined,
): Arguments | undefined {
  const objectAddress = record.object === undefined ? undefined : parseInstanceAddress(record.object);
  const owner = objectAddress && evaluator.blockAt(objectAddress);
  const source = owner && { block: owner, member: owner.member(objectAddress.key) };
  const block = evaluator.blockAt(address);
  if (block) {
    const known = block.member(address.key);
    const member: Member = source ? { ...known, source } : { object: UNKNOWN, ...known };
    return namedConnection(block, member, [], self);
  }
  if (!source) return undefined;
  const { config } = source.block.node;
  const scope = source.block.scope(source.member, self ?? source.block.value(source.member.key));
  return decodeConnection(config.connection, config.range, scope, []);
}
