import type { InstanceAddress } from "../../addresses/address.ts";
import { hostAddress } from "../../state/run-record.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { resourceConfig } from "../model/block-config.ts";
import type { Arguments } from "./arguments.ts";
import { decodeConnection, namedConnection } from "./connection.ts";

/** As `hostAddress` gives it. Undefined where there is no connection, or it leads to this machine. */
export type Address = string | { readonly unknown: true } | undefined;

export function addressOf(connection: Arguments | undefined): Address {
  if (!connection) return undefined;
  if (["type", "host", "port", "bastion_host"].some((name) => connection.get(name).kind === "unknown"))
    return { unknown: true };
  return hostAddress({
    type: connection.text("type") === "local" ? "local" : "ssh",
    host: connection.text("host") || "local",
    port: connection.whole("port") || undefined,
    bastionHost: connection.text("bastion_host") || undefined,
  });
}

export function known(address: Address): string | undefined {
  return typeof address === "string" ? address : undefined;
}

/** Where the `connection` of a resource instance, a run or a check leads. Mistakes in it are for others to report. */
export function addressAt(evaluator: Evaluator, instance: InstanceAddress): Address {
  const block = evaluator.blockAt(instance);
  const member = block?.expansion().members.get(instance.key);
  if (!block || !member) return undefined;
  const config = resourceConfig(block.node);
  if (!config) return addressOf(namedConnection(block, member, []));
  return addressOf(decodeConnection(config.connection, config.range, block.scope(member, block.value(member.key)), []));
}
