import { formatInstance, type InstanceAddress, type Target, targetContains } from "../../addresses/address.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { State, StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { type Address, addressOf } from "../hosts/addresses.ts";
import { connectionFrom, recordedHost } from "../hosts/connection.ts";
import { Hosts } from "../hosts/hosts.ts";
import { bringsConnection, instanceConnection, inventoryOf, machinesFirst } from "../hosts/inventory.ts";
import type { EngineContext, InventoryHost } from "../model/context.ts";
import { idOf } from "../model/object-id.ts";
import type { Connection } from "../ports/transport.ts";
import { Secrets } from "../secrets/secrets.ts";
import { withSession } from "./session.ts";
import { openingsOf, stateEvaluator } from "./state-evaluator.ts";

export async function inventory(
  context: EngineContext,
  state: State,
): Promise<{ readonly hosts: InventoryHost[]; readonly diagnostics: Diagnostic[] }> {
  const { result, diagnostics } = await withSession(context, state, (session) =>
    inventoryOf(stateEvaluator(session, state), state, session.diagnostics),
  );
  return { hosts: result ?? [], diagnostics };
}

export interface ReachableHost {
  readonly address: InstanceAddress;
  readonly connection: Connection;
  readonly knownKey: string | undefined;
}

/** How to reach the instances, or the hosts of the runs, that a target names. */
export async function connections(
  context: EngineContext,
  state: State,
  target: Target,
): Promise<{ readonly hosts: ReachableHost[]; readonly secrets: Secrets; readonly diagnostics: Diagnostic[] }> {
  const { result, diagnostics } = await withSession(context, state, async (session) => {
    const evaluator = stateEvaluator(session, state);
    session.noteStored(state);
    const pins = new Hosts(session, state);
    const isInModule = ({ mode }: InstanceAddress): boolean => mode !== "managed" && target.kind !== "block";
    const named: StoredInstance[] = [];
    for (const instance of state.instances.values()) {
      const { address, current } = instance;
      if (!current || !targetContains(target, address)) continue;
      if (!isInModule(address) || (await bringsConnection(evaluator, address))) named.push(instance);
    }
    named.sort((left, right) => machinesFirst(left.address, right.address));
    await openingsOf(session, evaluator, pins).openFor(
      new Set(named.flatMap(({ address }) => evaluator.blockAt(address)?.node ?? [])),
    );
    const hosts: ReachableHost[] = [];
    const seen = new Set<Address>();
    for (const instance of named) {
      const { address, current } = instance;
      const given = await instanceConnection(evaluator, address, session.diagnostics);
      if (!given || !current || given.get("host").kind === "unknown") continue;
      if (isInModule(address) && seen.has(addressOf(given))) continue;
      seen.add(addressOf(given));
      const connection = connectionFrom(given, session.secrets);
      const id = idOf(session.storedValue(instance));
      const machine =
        address.mode === "provisioner"
          ? decodeRun(current, address)
          : { object: formatInstance(address), identity: typeof id === "string" ? id : undefined };
      hosts.push({ address, connection, knownKey: pins.keyOf(machine, recordedHost(connection, undefined)) });
    }
    return { hosts, secrets: session.secrets };
  });
  return { hosts: result?.hosts ?? [], secrets: result?.secrets ?? new Secrets(), diagnostics };
}
