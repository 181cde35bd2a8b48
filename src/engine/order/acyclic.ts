import { components, shortestPath } from "../../config/graph/components.ts";
import type { Operation, OperationGraph } from "./operations.ts";

export function waitsOf(operation: Operation | undefined): readonly number[] {
  if (!operation) return [];
  return operation.afterAny.length === 0 ? operation.after : [...operation.after, ...operation.afterAny];
}

/** A chain of required waits that ends where it starts, if there is one. */
export function findCycle({ operations }: OperationGraph): Operation[] | undefined {
  const next = (id: number): readonly number[] => waitsOf(operations[id]);
  const component = components(operations.length, next);
  const looping = operations.filter(({ id }) => next(id).some((other) => component[other] === component[id]));
  const start = looping.find(({ task }) => task.kind === "batch") ?? looping[0];
  return start && shortestPath(start.id, start.id, next)?.flatMap((id) => operations[id] ?? []);
}

/** One line for each link, leaving out the joins between them. */
export function describeChain(chain: readonly Operation[]): string {
  const labels = chain.filter(({ task }) => task.kind !== "join").map(({ label }) => label);
  const shown = labels.length > 1 ? labels : chain.map(({ label }) => label);
  return shown.map((label, index) => (index === 0 ? `  ${label}` : `    waits for ${label}`)).join("\n");
}
