import { components, shortestPath } from "../../config/graph/components.ts";
import { append } from "../evaluate/memo.ts";
import type { Operation, OperationGraph, Preference } from "./operations.ts";

function waitsOf(operation: Operation | undefined): readonly number[] {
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

/** Turns into waits the preferences that close no cycle, and gives back the others. */
export function settlePreferences({ operations, preferences }: OperationGraph): Preference[] {
  if (preferences.length === 0) return [];
  const wished = new Map<number, number[]>();
  for (const { operation, before } of preferences) append(wished, operation.id, before.id);
  const component = components(operations.length, (id) => {
    const extra = wished.get(id);
    return extra ? [...waitsOf(operations[id]), ...extra] : waitsOf(operations[id]);
  });
  // Only a preference within a component can be on a cycle, and only there need it be searched for.
  const seenIn = new Int32Array(operations.length);
  const leadsTo = (from: number, to: number, search: number): boolean => {
    const stack = [from];
    for (let id = stack.pop(); id !== undefined; id = stack.pop()) {
      if (id === to) return true;
      for (const next of waitsOf(operations[id])) {
        if (component[next] !== component[to] || seenIn[next] === search) continue;
        seenIn[next] = search;
        stack.push(next);
      }
    }
    return false;
  };
  return preferences.filter(({ operation, before, list }, index) => {
    if (component[operation.id] === component[before.id] && leadsTo(before.id, operation.id, index + 1)) return true;
    operation[list].push(before.id);
    return false;
  });
}

/** One line for each link, leaving out the joins between them. */
export function describeChain(chain: readonly Operation[]): string {
  const labels = chain.filter(({ task }) => task.kind !== "join").map(({ label }) => label);
  const shown = labels.length > 1 ? labels : chain.map(({ label }) => label);
  return shown.map((label, index) => (index === 0 ? `  ${label}` : `    waits for ${label}`)).join("\n");
}
