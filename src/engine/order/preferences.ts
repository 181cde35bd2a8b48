import { components, shortestPath } from "../../config/graph/components.ts";
import { append } from "../model/maps.ts";
import { waitsOf } from "./acyclic.ts";
import type { OperationGraph, Preference } from "./operations.ts";

/** Up to this many, a search for each preference costs less than dividing them further. */
const FEW = 16;

/** Turns into waits, in their order, the preferences that close no cycle, and gives back the others. */
export function settlePreferences({ operations, preferences }: OperationGraph): Preference[] {
  if (preferences.length === 0) return [];
  const waits = operations.map((operation) => [...waitsOf(operation)]);
  const refused = new Set(refusedAmong(waits, [...waits.keys()], preferences));
  for (const preference of preferences) {
    if (!refused.has(preference)) preference.operation[preference.list].push(preference.before.id);
  }
  return preferences.filter((preference) => refused.has(preference));
}

/**
 * Adds to `waits` what it grants. Only a preference within a component can be on a cycle. One bad preference can
 * make a component of a whole rollout, so a large group is halved until the innocent ones fall out.
 */
function refusedAmong(waits: number[][], ids: readonly number[], preferences: readonly Preference[]): Preference[] {
  const componentOf = componentsWith(waits, ids, preferences);
  const contested = new Map<number | undefined, Preference[]>();
  for (const preference of preferences) {
    const component = componentOf(preference.operation.id);
    if (component === componentOf(preference.before.id)) append(contested, component, preference);
    else waits[preference.operation.id]?.push(preference.before.id);
  }
  const members = new Map<number | undefined, number[]>();
  for (const id of ids) if (contested.has(componentOf(id))) append(members, componentOf(id), id);
  return [...contested].flatMap(([component, group]) => {
    if (group.length > FEW) {
      const halves = [group.slice(0, group.length >> 1), group.slice(group.length >> 1)];
      return halves.flatMap((half) => refusedAmong(waits, members.get(component) ?? [], half));
    }
    const within = (id: number): number[] => waits[id]?.filter((next) => componentOf(next) === component) ?? [];
    return group.filter(({ operation, before }) => {
      if (operation === before || shortestPath(before.id, operation.id, within)) return true;
      waits[operation.id]?.push(before.id);
      return false;
    });
  });
}

/** The components that these operations would form among themselves if every preference were granted. */
function componentsWith(
  waits: readonly number[][],
  ids: readonly number[],
  preferences: readonly Preference[],
): (id: number) => number | undefined {
  const indexes = new Map(ids.map((id, index) => [id, index]));
  const edges = ids.map((id) => waits[id]?.flatMap((next) => indexes.get(next) ?? []) ?? []);
  for (const { operation, before } of preferences) {
    edges[indexes.get(operation.id) ?? -1]?.push(indexes.get(before.id) ?? -1);
  }
  const component = components(ids.length, (index) => edges[index] ?? []);
  return (id) => component[indexes.get(id) ?? -1];
}
