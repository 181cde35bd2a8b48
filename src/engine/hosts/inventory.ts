import { compareInstances, formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { State } from "../../state/model.ts";
import { broughtConnection } from "../dependencies/brought-connection.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { resourceConfig } from "../model/block-config.ts";
import type { InventoryHost } from "../model/context.ts";
import { type Address, addressOf } from "./addresses.ts";
import type { Arguments } from "./arguments.ts";
import { decodeConnection, namedConnection } from "./connection.ts";

/** An instance's `connection`. A resource that has none of its own may have one in a provisioner. */
export function instanceConnection(
  evaluator: Evaluator,
  address: InstanceAddress,
  diagnostics: Diagnostics,
): Promise<Arguments | undefined> {
  return evaluator.run(diagnostics, (own) => {
    const block = evaluator.blockAt(address);
    if (!block?.module.isCalled() || !block.expansion().members.has(address.key)) return undefined;
    const config = resourceConfig(block.node);
    const member = block.member(address.key);
    if (!config) return namedConnection(block, member, own);
    const body = config.connection ?? config.provisioners.find((provisioner) => provisioner.connection)?.connection;
    return body && decodeConnection(body, config.range, block.scope(member, block.value(address.key)), own);
  });
}

/** Whether this is a run whose member brings its connection. */
export function bringsConnection(evaluator: Evaluator, address: InstanceAddress): Promise<boolean> {
  return evaluator.attempt(() => {
    const block = address.mode === "provisioner" ? evaluator.blockAt(address) : undefined;
    const member = block?.module.isCalled() ? block.expansion().members.get(address.key) : undefined;
    return block !== undefined && member !== undefined && broughtConnection(block, member) !== undefined;
  });
}

/** Resources before runs, each in address order. */
export function machinesFirst(left: InstanceAddress, right: InstanceAddress): number {
  return Number(left.mode === "provisioner") - Number(right.mode === "provisioner") || compareInstances(left, right);
}

/**
 * A host for each resource instance in the state whose `connection` is known, and for each member that brings another,
 * under the address of its first run. What is sensitive is left out.
 */
export async function inventoryOf(
  evaluator: Evaluator,
  state: State,
  diagnostics: Diagnostics,
): Promise<InventoryHost[]> {
  const addresses = [...state.instances.values()]
    .filter(({ address, current }) => address.mode !== "data" && current)
    .map(({ address }) => address);
  const hosts: InventoryHost[] = [];
  const seen = new Set<Address>();
  for (const address of addresses.sort(machinesFirst)) {
    const isRun = address.mode === "provisioner";
    if (isRun && !(await bringsConnection(evaluator, address))) continue;
    const given = await instanceConnection(evaluator, address, diagnostics);
    if (!given || (isRun && seen.has(addressOf(given)))) continue;
    seen.add(addressOf(given));
    const text = (name: string): string | undefined =>
      given.get(name).marks ? undefined : given.text(name) || undefined;
    const port = (name: string): number | undefined =>
      given.get(name).marks ? undefined : given.whole(name) || undefined;
    const type = text("type") === "local" ? "local" : "ssh";
    const host = text("host") ?? (type === "local" ? "localhost" : undefined);
    const bastion = text("bastion_host");
    if (host === undefined) continue;
    hosts.push({
      address: formatInstance(address),
      block: formatStatic(address),
      type,
      host,
      port: port("port"),
      user: text("user"),
      proxyCommand: text("proxy_command"),
      bastion:
        bastion === undefined
          ? undefined
          : { host: bastion, port: port("bastion_port") ?? port("port"), user: text("bastion_user") ?? text("user") },
    });
  }
  return hosts;
}
