import { warning } from "../../diagnostics/diagnostic.ts";
import type { RunRecord } from "../../state/run-record.ts";
import { quoteLines } from "../hosts/transcript.ts";
import type { Drift, InputChange, UnmetExpect } from "../model/plan.ts";
import type { Reporting } from "../model/services.ts";
import type { Fates } from "./fate.ts";
import type { ChosenRun } from "./wanted.ts";

/** Points out a change of host or machine that is no reason to run, in case the user meant it to be one. */
export function warnOfUnnoticedChange(
  { diagnostics, secrets }: Reporting,
  { block, key, spec, member, machineHasConnection }: ChosenRun,
  { host }: RunRecord,
  fates: Fates,
): void {
  const id = block.instanceId(key);
  const { range } = spec.config;
  if (fates.isReplaced(member.machine) && (member.followsMachine || machineHasConnection)) {
    const detail =
      `${member.machine} is replaced, but the id or address by which the run knows it stays the same, so nothing is ` +
      'undone or run again. Give "resource" an object whose id is the new machine\'s, or add that id to triggers.';
    diagnostics.push(warning(`${id} will not run on its new machine`, detail, range));
  }
  const now = spec.connection?.get("host").marks ? undefined : spec.connection?.text("host");
  if (spec.config.provisionerType === "local-exec" || host?.type !== "ssh" || now === undefined || now === host.host)
    return;
  const detail =
    `It ran on ${host.host}, and its connection now leads to ${now}. That is taken for a new address of the same ` +
    "machine, so nothing is run or undone. If it is another machine, replace its resource with triggers_replace or -replace.";
  diagnostics.push(warning(`The host of ${id} has changed`, secrets.mask(detail), range));
}

/** Says what would have repeated a run, were it not for `when = once`. An edit of its commands needs no word. */
export function warnOfOnce(
  { diagnostics }: Reporting,
  { block, key, spec }: ChosenRun,
  changes: readonly InputChange[],
  drift: Drift | undefined,
): void {
  const id = block.instanceId(key);
  const isTriggered = changes.some(({ name }) => name === "triggers") && spec.inputs.get("triggers")?.kind === "text";
  const causes = [
    ...(isTriggered ? ["Its triggers have changed."] : []),
    ...(drift?.files ?? []).map(({ path, difference }) => `${path} drifted on the host (${difference}).`),
    ...(drift?.unmet ? [describeUnmet(drift.unmet)] : []),
  ];
  if (causes.length === 0) return;
  const detail = `${causes.join("\n")}\nIf it should run again all the same, apply with -replace='${id}'.`;
  diagnostics.push({
    ...warning(`${id} has when = once, and will not run again`, detail, spec.config.range),
    address: id,
  });
}

function describeUnmet({ problem, command, lines }: UnmetExpect): string {
  const at = command === undefined ? "" : `\nFailed at: ${command}`;
  return `Its expect block does not hold: ${problem}.${at}${quoteLines("It printed:", lines)}`;
}
