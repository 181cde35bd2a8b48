import { formatStatic } from "../../addresses/address.ts";
import type { RolloutSummary } from "../model/plan.ts";
import { type Operation, type OperationGraph, runChangeOf } from "../order/operations.ts";
import { type Health, needsBatch, type Sequence, type Unit } from "./model.ts";
import { sizeOfBatch } from "./settings.ts";

export interface Batched {
  readonly sequence: Sequence;
  readonly batches: readonly (readonly Unit[])[];
}

/** Units that are down already go first, and share no batch with one that is up. */
export function intoBatches(sequence: Sequence, health: Health): Batched {
  const changing = sequence.units.filter(needsBatch);
  const batches: Unit[][] = [];
  const conditionOf = ({ name, presence }: Unit): string =>
    presence === "lost" || health.broken.has(name) ? "broken" : health.down.has(name) ? "down" : "up";
  for (const condition of ["broken", "down", "up"]) {
    const units = changing.filter((unit) => conditionOf(unit) === condition);
    for (let at = 0; at < units.length; ) {
      const size = sizeOfBatch(sequence.settings, batches.length, sequence.units.length);
      batches.push(units.slice(at, at + size));
      at += size;
    }
  }
  return { sequence, batches };
}

export function summarise({ sequence, batches }: Batched): RolloutSummary {
  const { name, gates, maxFailures, units } = sequence;
  const ahead = units.filter((unit) => unit.ahead.length > 0).map((unit) => unit.name);
  return { name, gates, maxFailures, ahead, batches: batches.map((batch) => batch.map((unit) => unit.name)) };
}

export function operationsOf(unit: Unit): Operation[] {
  return [...unit.paced, ...unit.companions, ...unit.ahead, ...unit.gates];
}

/** A rollout is nothing but edges: each batch starts after the one before it, with its gates, is over. */
export function paceSequence(graph: OperationGraph, { sequence, batches }: Batched): void {
  const place = (units: readonly Unit[], batch: number): void => {
    const placement = { sequence, batch };
    for (const unit of units)
      for (const operation of [...operationsOf(unit), ...unit.bystanders]) operation.placement = placement;
  };
  place(sequence.units, -1);
  const newcomers = sequence.units.filter((unit) => unit.ahead.length > 0);
  const ahead = graph.join(`new members of ${sequence.name}`);
  for (const unit of newcomers) for (const operation of unit.ahead) graph.prefer(ahead, operation, "afterAny");
  for (const unit of sequence.units) for (const gate of unit.gates) gate.after.push(ahead.id);

  let before = ahead;
  let previous: readonly Unit[] = newcomers.filter((unit) => !needsBatch(unit));
  for (const [index, units] of batches.entries()) {
    const start = graph.add(`batch ${index + 1} of ${sequence.name}`, {
      kind: "batch",
      sequence,
      index,
      batches,
      previous,
    });
    start.after.push(before.id);
    awaitUnits(graph, start, previous, index > 0);
    place(units, index);
    for (const unit of units) {
      for (const operation of [...unit.paced, ...unit.gates]) operation.after.push(start.id);
      for (const operation of unit.companions)
        graph.prefer(operation, start, "after", unpacedNote(operation, sequence));
    }
    before = start;
    previous = units;
  }
  if (batches.length === 0) return;
  const end = graph.join(`end of ${sequence.name}`);
  end.afterAny.push(before.id);
  awaitUnits(graph, end, previous, true);
  const quiet = sequence.units.filter((unit) => !needsBatch(unit) && unit.ahead.length === 0);
  for (const unit of quiet) for (const gate of unit.gates) graph.prefer(gate, end, "afterAny");
}

function awaitUnits(graph: OperationGraph, next: Operation, units: readonly Unit[], firmly: boolean): void {
  for (const unit of units) {
    const required = firmly ? [...unit.paced, ...unit.gates] : [];
    for (const { id } of required) next.afterAny.push(id);
    for (const operation of firmly ? unit.companions : unit.gates) graph.prefer(next, operation, "afterAny");
  }
}

function unpacedNote(operation: Operation, sequence: Sequence): string | undefined {
  const address = runChangeOf(operation)?.address;
  return (
    address &&
    `${formatStatic(address)} is not held back by the rollout of ${sequence.name}, because an earlier batch waits for all of it.`
  );
}
