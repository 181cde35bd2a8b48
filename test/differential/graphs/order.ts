import { type Difference, subjectOf } from "./difference.ts";
import type { Witnessed } from "./ours.ts";
import type { OrderNode } from "./outcome.ts";

export type Labels = (string | undefined)[];
export type Waits = Map<string, Set<string>>;
export type Fate = "done" | "failed" | "skipped";

function moduleSteps(label: string) {
  return [...label.matchAll(/module\.(\w+)(\[.*?\])?/g)];
}

/** Whether two operations are in separate instances of one module. */
function apart(label: string, other: string) {
  const others = moduleSteps(other);
  const fork = moduleSteps(label).findIndex(([step], index) => step !== others[index]?.[0]);
  return fork >= 0 && moduleSteps(label)[fork][1] === others[fork]?.[1];
}

/**
 * For each operation, all those that it waits for, directly or not. OpenTofu has one node for a variable or an output
 * in all instances of a module, which ties them together; "untied" leaves out the waits that only come from that.
 */
export function waitsOf(graph: OrderNode[], labels: Labels, ties: "tied" | "untied" = "tied"): Waits {
  const waits: Waits = new Map();
  for (const [index, label] of labels.entries()) {
    // Creating an object and provisioning it are one operation in OpenTofu, which starts when the first does.
    if (!label || waits.has(label)) continue;
    const reached = new Set(graph[index].after);
    for (const node of reached) if (!labels[node]) for (const next of graph[node].after) reached.add(next);
    const direct = [...reached].flatMap((node) => labels[node] ?? []);
    const kept = (other: string) => ties === "tied" || !apart(label, other) || `${label} ${other}`.includes("delete ");
    waits.set(label, new Set(direct.filter(kept)));
  }
  for (const own of waits.values()) for (const other of own) for (const next of waits.get(other) ?? []) own.add(next);
  return waits;
}

/** What became of each of Stemform's operations. Creating an object and provisioning it count as one. */
export function fatesOf({ timeline }: Witnessed, labels: Labels) {
  const fates = new Map<string, Fate>();
  for (const label of new Set(labels.filter((label) => label !== undefined))) {
    const events = timeline.filter(({ node }) => labels[node] === label);
    const ended = events.filter(({ event }) => event === "end").length;
    const finished = ended >= labels.filter((other) => other === label).length;
    fates.set(label, finished ? "done" : events.length > 0 ? "failed" : "skipped");
  }
  return fates;
}

/** Stemform's graph must have all the `required` waits and only `allowed` ones, and be seen to keep to them. */
export function breachesOfOrder(required: Waits, allowed: Waits, ours: Witnessed, labels: Labels) {
  const planned = waitsOf(ours.graph, labels);
  const breaches: Difference[] = [];
  const report = (kind: NonNullable<Difference["breach"]>["kind"], operation: string, other?: string) =>
    breaches.push({ area: "order", address: subjectOf(operation), path: "", breach: { kind, operation, other } });
  for (const label of required.keys()) if (!planned.has(label)) report("missing", label);
  for (const [label, waits] of planned) {
    if (!required.has(label)) report("extra", label);
    for (const other of required.get(label) ?? []) {
      if (!waits.has(other)) report("missing wait", label, other);
    }
    for (const other of waits) {
      if (allowed.has(other) && allowed.get(label)?.has(other) === false) report("extra wait", label, other);
    }
  }
  const unfinished = new Set(labels.keys());
  for (const { node, event } of ours.timeline) {
    if (event === "end") unfinished.delete(node);
    const waits = event === "start" ? required.get(labels[node] ?? "") : undefined;
    for (const other of waits ? unfinished : []) {
      if (waits?.has(labels[other] ?? "")) report("early start", labels[node] ?? "", labels[other]);
    }
  }
  return breaches;
}
