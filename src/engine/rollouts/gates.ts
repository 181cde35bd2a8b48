import type { InstanceAddress } from "../../addresses/address.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import type { Step } from "../model/events.ts";
import { memo } from "../model/maps.ts";
import type { Operation } from "../order/operations.ts";
import type { Applying } from "../resources/applying.ts";
import { type CheckSetting, tryCheck, watchCheck } from "../verify/check.ts";
import { evaluateCheck } from "../verify/spec.ts";
import { type Batched, operationsOf } from "./batches.ts";
import { type Health, needsBatch, type Sequence, type Unit } from "./model.ts";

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
  const broken = new Set<string>();
  const halted = new Set<string>();
  const trySequence = async ({ sequence }: Batched): Promise<void> => {
    const blocking: string[] = [];
    const tryUnit = async (unit: Unit): Promise<void> => {
      const passed = await Promise.all(unit.gates.map((gate) => tryGate(applying, setting, gate, needsBatch(unit))));
      if (passed.every(Boolean)) return;
      if (!needsBatch(unit)) return void blocking.push(unit.name);
      down.add(unit.name);
      const records = runsOf(unit).flatMap((address) => applying.records.get(address) ?? []);
      if (records.some(({ status, failedGate }) => status !== "done" || failedGate)) broken.add(unit.name);
    };
    const tried = sequence.units.filter(
      (unit) => unit.presence === "existing" && (needsBatch(unit) || unit.ahead.length === 0),
    );
    await Promise.all(tried.map(tryUnit));
    for (const text of noticesOf(sequence, tried, { down, broken })) session.emit({ kind: "notice", text });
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
  return { down, broken, halted };
}

function noticesOf(sequence: Sequence, tried: readonly Unit[], { down, broken }: Omit<Health, "halted">): string[] {
  const failing = tried.filter(({ name }) => down.has(name));
  const goesFirst = ({ name }: Unit): string => `${name} fails its gate already, so it goes first.`;
  if (failing.length < Math.max(tried.length, 2)) return failing.map(goesFirst);
  const blind =
    `Every member of ${sequence.name} fails its gate before the change. ` +
    "A gate that asks for the change itself cannot tell which members are down.";
  return [blind, ...failing.filter(({ name }) => broken.has(name)).map(goesFirst)];
}

function runsOf(unit: Unit): InstanceAddress[] {
  return [...operationsOf(unit), ...unit.bystanders].flatMap(({ task }) =>
    task.kind === "run" ? task.change.address : [],
  );
}

const gatedUnits = new WeakMap<Sequence, Map<Operation, Unit>>();

/** Keeps a gate's failure in the records of its member's runs, so that the next rollout begins there. */
export async function recordGate({ recorder, records }: Applying, check: Operation, passed: boolean): Promise<void> {
  const { task, placement } = check;
  if (task.kind !== "verify" || !placement) return;
  const { sequence } = placement;
  const units = memo(
    gatedUnits,
    sequence,
    () => new Map(sequence.units.flatMap((unit) => unit.gates.map((gate) => [gate, unit] as const))),
  );
  const unit = units.get(check);
  const edits = (unit ? runsOf(unit) : []).flatMap((address) =>
    records.noteGate(address, task.block.node.label, passed),
  );
  if (edits.length > 0) await recorder.record(edits);
}

async function tryGate(
  { before }: Applying,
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
  return once ? !(await tryCheck(setting, step, spec, FIRST_TRY_MS)) : watchCheck(setting, step, block);
}
