import { formatStatic } from "../../addresses/address.ts";
import { memo } from "../model/maps.ts";
import type { Plan } from "../model/plan.ts";
import { Barriers } from "./barriers.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import type { OriginWaits } from "./origin-waits.ts";
import { isPaced } from "./pacing.ts";
import { isLate, type Work } from "./work.ts";

/** On one host, undos come before runs, whatever their keys, blocks, modules or batches. */
export function orderOnHosts(graph: OperationGraph, plan: Plan, work: Work): void {
  const ownHosts = new Barriers("undos on the host done");
  const inBatches = new Barriers("undos on the host done");
  const members = new Barriers("undos for the member done");
  // On a control host or this machine, an undo and a run may have nothing to do with each other.
  const otherHosts = new Barriers("undos on the host done");
  for (const { operation, undo } of work.allUndos) {
    if (!undo.executes || isLate(undo)) continue;
    const { host, name } = undo.member;
    if (host !== undefined) (isPaced(operation) ? inBatches : ownHosts).first(host, operation);
    members.first(name, operation);
    for (const address of [undo.executesOn ?? "", "?"]) otherHosts.first(address, operation);
  }
  for (const [id, { created: run }] of work.byInstance) {
    const member = plan.members.get(id);
    if (run.task.kind !== "run" || run.task.change.action === "no-op" || !member) continue;
    const { host: shown } = run.task.change;
    if (member.host !== undefined) for (const barriers of [ownHosts, inBatches]) barriers.following(member.host, run);
    members.following(member.name, run);
    otherHosts.following(shown === "local" ? "" : (member.executesOn ?? "?"), run);
  }
  inBatches.connect(graph, { strength: "required", spares: "nobody" });
  ownHosts.connect(graph, { strength: "preferred", spares: "nobody" });
  members.connect(graph, { strength: "preferred" });
  otherHosts.connect(graph, { strength: "preferred", list: "afterAny", spares: "all" });
}

/** Where it is unknown which member a run is for, nothing in its block is run or undone before that is known. */
export function orderUnknownMembers(graph: OperationGraph, work: Work, origins: OriginWaits): void {
  const known = new Map<string, Operation>();
  const knownOf = (label: string): Operation => memo(known, label, () => graph.join(`members of ${label} known`));
  const view = { loop: undefined, without: undefined };
  for (const [id, { block, created: run }] of work.byInstance) {
    if (run.task.kind !== "run" || !run.task.change.identityUnknown) continue;
    const sources = origins.of("identities", id, view).map((source) => source.id);
    knownOf(block.node.label).after.push(...sources);
    for (const { operation, undo } of work.undos.get(id) ?? []) if (!undo.certain) operation.after.push(...sources);
    graph.prefer(run, knownOf(block.node.label));
  }
  for (const { operation, change, undo } of work.allUndos) {
    if (!undo.certain) graph.prefer(operation, knownOf(formatStatic(change.address)));
  }
}

/** While a member's new address is unknown it may be that of one that leaves, so the leaving waits for its run to tell. */
export function orderUnknownAddresses(graph: OperationGraph, plan: Plan, work: Work): void {
  const barriers = new Barriers("addresses known");
  for (const [id, { block, created: run }] of work.byInstance) {
    const { host, hostFrom, machine = "" } = plan.members.get(id) ?? {};
    const isUpdated = work.changes.get(machine)?.action === "update";
    if (run.task.kind === "run" && hostFrom && host === undefined && isUpdated) barriers.first(block.node.label, run);
  }
  for (const { operation, change } of work.allUndos) {
    if (change.action === "undo") barriers.following(formatStatic(change.address), operation);
  }
  barriers.connect(graph, { strength: "preferred", spares: "nobody" });
}
