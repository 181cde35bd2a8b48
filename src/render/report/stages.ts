import { type OutlineEdge, waitingOrder, withoutImpliedEdges } from "../graph/outline.ts";
import type { OperationRecord, RecordedStep } from "./record.ts";
import { groupName } from "./vocabulary.ts";

/** The steps of one kind, block and batch. */
export interface Stage {
  readonly sample: RecordedStep;
  readonly batch: string | undefined;
  total: number;
  passed: number;
  failed: number;
}

/** Later batches share one stage, or a rollout of one host at a time would be unreadable. */
const SEPARATE_BATCHES = 6;
const MANY = -1;

function batchName({ batch }: RecordedStep): string | undefined {
  if (!batch) return undefined;
  return batch.index < SEPARATE_BATCHES ? `batch ${batch.index + 1}` : `batches from ${SEPARATE_BATCHES + 1}`;
}

/** The operation graph with its instances folded together. */
export function stagesOf({ nodes, steps }: OperationRecord): { stages: Stage[]; edges: OutlineEdge[] } {
  const results = new Map(steps.map(({ node, result }) => [node, result]));
  const stages: Stage[] = [];
  const numbers = new Map<string, number>();
  const barriers = new Map<number, Map<number, boolean>>();
  /** For each node, the stages that stand directly behind it, each with its one node there, or MANY. */
  const behind: ReadonlyMap<number, number>[] = [];
  for (const id of waitingOrder(nodes.length, (each) => nodes[each]?.after ?? [])) {
    const { step, after = [] } = nodes[id] ?? {};
    const waits = new Map<number, number>();
    for (const other of after) {
      for (const [stage, node] of behind[other] ?? [])
        waits.set(stage, (waits.get(stage) ?? node) === node ? node : MANY);
    }
    behind[id] = waits;
    if (!step) continue;
    const key = `${groupName(step)} ${batchName(step)}`;
    const number = numbers.get(key) ?? stages.length;
    const stage = stages[number] ?? { sample: step, batch: batchName(step), total: 0, passed: 0, failed: 0 };
    numbers.set(key, number);
    stages[number] = stage;
    stage.total++;
    if (results.get(id) === "failed") stage.failed++;
    if (results.get(id) === "done" || results.get(id) === "unchanged") stage.passed++;
    const own = barriers.get(number) ?? new Map<number, boolean>();
    barriers.set(number, own);
    for (const [from, node] of waits) if (from !== number) own.set(from, node === MANY || own.get(from) === true);
    behind[id] = new Map([[number, id]]);
  }
  const edges = [...barriers].flatMap(([to, own]) => [...own].map(([from, barrier]) => ({ from, to, barrier })));
  const paired = ({ from, to }: OutlineEdge): boolean => stages[from]?.total === stages[to]?.total;
  return { stages, edges: withoutImpliedEdges(stages.length, edges, paired) };
}
