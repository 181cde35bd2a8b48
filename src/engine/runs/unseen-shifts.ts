import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { State } from "../../state/model.ts";
import { isRealMachine } from "../hosts/forecast.ts";
import type { Plan, RunChange } from "../model/plan.ts";

/**
 * The runs whose host may turn out to be another key's, each with its resource, which only stands for that host:
 *
 *   resource "terraform_data" "node" { input = data.external.inventory.result[count.index] }
 */
export function mayShiftUnseen(
  { members, runs }: Pick<Plan, "members" | "runs">,
  { instances }: Pick<State, "instances">,
): Map<RunChange, string> {
  const open = runs.flatMap((run) => {
    const { address, after, identityUnknown } = run;
    const { host, hostFrom, machine } = members.get(formatInstance(address)) ?? {};
    if (host !== undefined || !hostFrom || after.kind === "null" || identityUnknown) return [];
    return machine === undefined || isRealMachine(machine) ? [] : [[run, machine] as const];
  });
  const recorded = new Set(
    (open.length > 0 ? runs : []).flatMap(({ address }) =>
      instances.has(formatInstance(address)) ? formatStatic(address) : [],
    ),
  );
  // Where every run of a block is replaced, each host is undone and run again whatever its key.
  const kept = new Set(open.flatMap(([{ action, address }]) => (action === "replace" ? [] : formatStatic(address))));
  return new Map(
    open.filter(([{ address }]) => recorded.has(formatStatic(address)) && kept.has(formatStatic(address))),
  );
}
