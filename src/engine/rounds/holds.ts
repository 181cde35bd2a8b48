// What could be planned now, but must not change without a block that is deferred. Such a block is held: deferred too.
import { formatInstance } from "../../addresses/address.ts";
import type { BlockNode, Node } from "../../config/graph/model.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import { labelOf } from "../dependencies/deferrals.ts";
import type { Planning } from "../dependencies/planning.ts";
import { isStandIn } from "../hosts/forecast.ts";
import { append } from "../model/maps.ts";
import type { ResourceChange } from "../model/plan.ts";
import type { DeferredRecord, Situation } from "./situation.ts";

/** Holds all of the blocks, or none if the holder cannot be planned until one of them is applied. */
export function hold({ deferrals }: Planning, blocks: readonly BlockNode[], holder: Node): boolean {
  const cause = deferrals.heldFor(holder);
  if (blocks.some(({ label }) => cause.needs.has(label))) return false;
  for (const block of blocks) deferrals.retract(block, cause);
  return true;
}

/** "provisioner.mount is deferred until provisioner.disks.output is known" */
export function whyDeferred({ deferrals }: Planning, holder: Node): string {
  return `${labelOf(holder)} is deferred, and waits for ${deferrals.heldFor(holder).waitsFor.join(", ")}`;
}

/** The deferred records by the address of the machine that they are for, and of the one that they executed on. */
export function recordsByMachine({ records }: Situation): Map<string, DeferredRecord[]> {
  const byMachine = new Map<string, DeferredRecord[]>();
  for (const record of records) {
    const { machine, hostMachine } = record.member;
    for (const id of new Set([machine, hostMachine])) if (id !== undefined) append(byMachine, id, record);
  }
  return byMachine;
}

/** A resource that merely lists the hosts, as `resource = terraform_data.fleet.output` does, is nobody's machine. */
export function isMachineOf({ action, address }: ResourceChange, { member }: DeferredRecord): boolean {
  if (member.machine === formatInstance(address)) return member.followsMachine || !isStandIn(address);
  return action !== "update" && !isStandIn(address);
}

/** Holds the machines with deferred runs on them, and the replacement of what deferred objects depend on. */
export function holdResources(situation: Situation): void {
  const { planning, plan } = situation;
  const byMachine = recordsByMachine(situation);
  const refused = new Set<BlockNode>();
  for (const change of plan.resources) {
    const node = situation.nodeOf(change);
    if (!node || (change.action !== "update" && change.action !== "replace")) continue;
    for (const record of byMachine.get(formatInstance(change.address)) ?? []) {
      if (hold(planning, [node], record.holder) || !isMachineOf(change, record) || refused.has(node)) continue;
      refused.add(node);
      refuseMachine(situation, change, record.holder);
    }
    const user = change.action === "replace" && !situation.paced.has(change) && situation.userOf(change);
    if (user) hold(planning, [node], user);
  }
}

export function refuseMachine(situation: Situation, change: ResourceChange, holder: Node): void {
  const { planning } = situation;
  const id = formatInstance(change.address);
  const done = change.action === "update" ? "updated" : change.action === "replace" ? "replaced" : "deleted";
  const detail =
    `${whyDeferred(planning, holder)}. For that, ${id} would have to be ${done} first, while the runs of ${labelOf(holder)} on it could be neither undone nor paced. ` +
    `Change the machine on its own, with -target='${id}', and then apply the rest. Or take the keys from values that are known while planning.`;
  const { range } = situation.nodeOf(change)?.config ?? holder;
  planning.session.diagnostics.push(error(`${id} cannot be ${done} while its runs are deferred`, detail, range));
}

/** A provisioner inside a resource may read what depends on that resource. It cannot wait for another round. */
export function holdProvisioned({ planning }: Situation): void {
  const { deferrals, draft, session } = planning;
  for (const node of session.graph.blocks.values()) {
    const holder = node.lowered.find(({ to }) => deferrals.has(to))?.to;
    const provisions = (): boolean | undefined =>
      draft.pending.get(node.label)?.some(({ action }) => action !== "update" && action !== "delete");
    if (!holder || !provisions() || hold(planning, [node], holder)) continue;
    const detail = `${whyDeferred(planning, holder)}. A provisioner inside ${node.label} reads it, and would have to run first. Make that a named provisioner, which can wait.`;
    session.diagnostics.push(error("A provisioner reads a deferred value", detail, node.config.range));
  }
}
