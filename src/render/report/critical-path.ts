import { waitingOrder } from "../graph/outline.ts";
import type { OperationRecord, TimedStep } from "./record.ts";

/** The chain that decided the total time: the last step to end, what it last waited for, and so on back. */
export function criticalPath({ nodes, steps }: OperationRecord): TimedStep[] {
  const executed = steps.filter(({ result }) => result !== "skipped");
  const byNode = new Map(executed.map((step) => [step.node, step]));
  const later = (left: TimedStep | undefined, right: TimedStep | undefined): TimedStep | undefined => {
    if (!left || !right) return left ?? right;
    const [first, second] = [left.end ?? Infinity, right.end ?? Infinity];
    return second > first || (second === first && right.n > left.n) ? right : left;
  };
  const awaited: (TimedStep | undefined)[] = [];
  for (const node of waitingOrder(nodes.length, (each) => nodes[each]?.after ?? [])) {
    awaited[node] = nodes[node]?.after.map((other) => byNode.get(other) ?? awaited[other]).reduce(later, undefined);
  }
  const path: TimedStep[] = [];
  for (let step = executed.reduce(later, undefined); step; step = awaited[step.node ?? -1]) path.push(step);
  return path.reverse();
}
