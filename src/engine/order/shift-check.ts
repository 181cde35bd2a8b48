import { formatInstance, formatStatic } from "../../addresses/address.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import type { Plan } from "../model/plan.ts";
import { mayShiftUnseen } from "../runs/unseen-shifts.ts";
import type { OperationGraph } from "./operations.ts";
import type { OriginWaits } from "./origin-waits.ts";
import type { Work } from "./work.ts";

/**
 * An apply stops at a shift that the plan could not see. One operation looks for that before any of those members is
 * touched, since an undo would leave its host without the run that was to follow. A rollout has such a check of its own.
 */
export function orderShiftCheck(graph: OperationGraph, plan: Plan, work: Work, origins: OriginWaits): void {
  const machines = new Set(
    [...mayShiftUnseen(plan, plan.priorState)].flatMap(([{ address }, machine]) =>
      work.byInstance.get(formatInstance(address))?.created.pacing ? [] : machine,
    ),
  );
  if (machines.size === 0) return;
  const check = graph.add("hosts known", { kind: "hosts", rollout: undefined });
  const view = { loop: undefined, without: undefined };
  for (const source of new Set([...machines].flatMap((machine) => origins.of("values", machine, view))))
    graph.preferFirst(check, source, "afterAny");
  const blockOf = (id: string | undefined): string => {
    const address = parseInstanceAddress(id ?? "");
    return address ? formatStatic(address) : "";
  };
  const blocks = new Set(Array.from(machines, blockOf));
  for (const [id, { created }] of work.byInstance)
    if (blocks.has(blockOf(plan.members.get(id)?.machine ?? id))) graph.preferFirst(created, check);
  for (const { operation, undo } of work.allUndos)
    if (blocks.has(blockOf(undo.member.machine))) graph.preferFirst(operation, check);
}
