import type { Spared, StepKind, StepResult } from "../../engine/model/events.ts";

export const RECORD_FORMAT = 1;

export interface RecordedStep {
  readonly kind: StepKind;
  readonly address: string;
  readonly block: string;
  readonly why?: string | undefined;
  readonly batch?: { readonly rollout: string; readonly index: number } | undefined;
}

/** A node of the operation graph. Without a step it is a barrier. */
export interface RecordedNode {
  readonly label?: string | undefined;
  readonly step?: RecordedStep | undefined;
  readonly after: readonly number[];
}

/** One line of an operation's record. `at` is in milliseconds from its start; `n` numbers the steps as they begin. */
export type RecordEntry =
  | {
      readonly type: "begin";
      readonly format: number;
      readonly operation: "apply" | "destroy" | "verify" | "run";
      readonly project: string;
      readonly workspace: string;
      readonly startedAt: number;
      /** Pairs of a run's address and its resource instance's. */
      readonly objects: readonly (readonly [string, string])[];
    }
  /** A further round begins. Its graph includes those before it. */
  | { readonly type: "round"; readonly objects: readonly (readonly [string, string])[] }
  | { readonly type: "graph"; readonly nodes: readonly RecordedNode[] }
  /** A step of the graph is named by its `node`; any other is given in full. */
  | {
      readonly type: "start";
      readonly n: number;
      readonly at: number;
      readonly node?: number;
      readonly step?: RecordedStep;
    }
  | { readonly type: "host"; readonly n: number; readonly host: string }
  | {
      readonly type: "finish";
      readonly n: number;
      readonly at: number;
      readonly result: StepResult;
      readonly problem?: string | undefined;
      readonly spared?: Spared | undefined;
    }
  | { readonly type: "end"; readonly at: number; readonly errors: readonly string[] };

/** A step that began. Without an end, it was under way when the process died, or still is. */
export interface TimedStep extends RecordedStep {
  readonly n: number;
  readonly node: number | undefined;
  readonly start: number;
  end?: number;
  host?: string;
  result?: StepResult;
  problem?: string | undefined;
  spared?: Spared | undefined;
}

type Entry<Type> = Extract<RecordEntry, { type: Type }>;

export interface OperationRecord {
  readonly begin: Entry<"begin">;
  readonly nodes: readonly RecordedNode[];
  readonly steps: readonly TimedStep[];
  readonly end: Entry<"end"> | undefined;
}

/** Undefined for a record of another format. A line that a crash cut short is left out. */
export function parseRecord(text: string): OperationRecord | undefined {
  const [begin, ...entries] = text.split("\n").flatMap(parseLine);
  if (begin?.type !== "begin" || begin.format !== RECORD_FORMAT) return undefined;
  const nodes = entries.findLast((entry) => entry.type === "graph")?.nodes ?? [];
  const steps = new Map<number, TimedStep>();
  for (const entry of entries) {
    if (entry.type === "start") {
      const step = entry.step ?? nodes[entry.node ?? -1]?.step;
      if (step) steps.set(entry.n, { ...step, n: entry.n, node: entry.node, start: entry.at });
    } else if (entry.type === "host") {
      Object.assign(steps.get(entry.n) ?? {}, { host: entry.host });
    } else if (entry.type === "finish") {
      const { at, result, problem, spared } = entry;
      Object.assign(steps.get(entry.n) ?? {}, { end: at, result, problem, spared });
    }
  }
  const objects = [begin, ...entries].flatMap((entry) => ("objects" in entry ? entry.objects : []));
  return {
    begin: { ...begin, objects },
    nodes,
    steps: [...steps.values()],
    end: entries.find((entry) => entry.type === "end"),
  };
}

function parseLine(line: string): RecordEntry[] {
  try {
    const entry: RecordEntry | null = JSON.parse(line);
    return entry ? [entry] : [];
  } catch {
    return [];
  }
}
