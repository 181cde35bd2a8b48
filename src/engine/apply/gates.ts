import { formatInstance } from "../../addresses/address.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import type { Step } from "../events.ts";
import type { Operation } from "../order/operations.ts";
import type { Batched } from "../order/rollout/batches.ts";
import { type Health, needsBatch, type Unit } from "../order/rollout/model.ts";
import { type CheckSetting, tryCheck, watchCheck } from "../provision/check.ts";
import { evaluateCheck } from "../provision/check-spec.ts";
import type { Applying } from "./applying.ts";

/** A member that hangs for this long is taken to be down. */
const FIRST_TRY_MS = 30_000;

/** Before any change, for rollouts that have batches: which existing members are down, and may each start? */
export async function tryGates(
  applying: Applying,
  setting: CheckSetting,
  rollouts: readonly Batched[],
): Promise<Health> {
  const { session } = applying;
  const down = new Set<string>();
  const halted = new Set<string>();
  const trySequence = async ({ sequence }: Batched): Promise<void> => {
    const blocking: string[] = [];
    const tryUnit = async (unit: Unit): Promise<void> => {
      const passed = await Promise.all(unit.gates.map((gate) => tryGate(applying, setting, gate, needsBatch(unit))));
      if (passed.every(Boolean)) return;
      if (needsBatch(unit)) down.add(unit.name);
      else blocking.push(unit.name);
    };
    await Promise.all(
      sequence.units
        .filter((unit) => unit.presence === "existing" && (needsBatch(unit) || unit.ahead.length === 0))
        .map(tryUnit),
    );
    if (blocking.length === 0) return;
    halted.add(sequence.name);
    const [fault, it] =
      blocking.length === 1
        ? ["needs no change and fails its gate", "it"]
        : ["need no change and fail their gates", "them"];
    const detail =
      `${blocking.sort().join(", ")} ${fault}, so no other member is taken down. ` +
      `Mend ${it}, correct the configuration, or replace ${it} with -replace. In an emergency, -rollout=false changes everything at once.`;
    session.diagnostics.push(error(`The rollout of ${sequence.name} has not started`, detail, sequence.range));
  };
  await Promise.all(rollouts.map(trySequence));
  return { down, halted };
}

async function tryGate(
  { before, session }: Applying,
  setting: CheckSetting,
  { task }: Operation,
  once: boolean,
): Promise<boolean> {
  if (task.kind !== "verify") return true;
  const block = before.blockAt(task.block.address);
  if (!block) return true;
  const spec = await before.run([], (own) => evaluateCheck(block, block.member(task.key), own));
  // A gate that needs something from this very apply cannot vouch for a member that is about to change.
  if (!spec?.known) return !once;
  const step: Step = { id: undefined, kind: "verify", address: block.instance(task.key), why: "before the rollout" };
  if (once) {
    const failure = await tryCheck(setting, step, spec, FIRST_TRY_MS);
    if (failure)
      session.emit({
        kind: "notice",
        text: `${formatInstance(step.address)} fails already, so its member goes first.`,
      });
    return !failure;
  }
  return watchCheck(setting, step, block);
}
