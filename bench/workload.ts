import type { Measurement } from "./measure.ts";

/** One timed run. It resets what the last one left, and throws unless the work was really done. */
export type Trial = () => Promise<Measurement>;

export interface Contender {
  /** The name in --tools. */
  tool: string;
  /** Tells it from the tool's other entry in the same workload. */
  variant?: string;
  /** Not timed. */
  prepare(): Promise<Trial>;
}

export interface Workload {
  /** The name in --only. */
  name: string;
  title: string;
  /** Programs of scripts/tools.mjs. */
  needs?: string[];
  /** How many times faster than the faster peer Stemform must be. */
  target?: number;
  /** In place of `target`, by `Contender.variant`. */
  variantTargets?: Record<string, number>;
  /** A very short command needs more runs for a steady median. */
  runsPerRound?: number;
  /** Starts any servers, and leaves what stops them with `atEnd`. */
  contenders(atEnd: (stop: () => Promise<void>) => void): Promise<Contender[]>;
}

export interface Series {
  tool: string;
  variant: string | undefined;
  runs: Measurement[];
}

export interface Limits {
  tools: string[];
  rounds: number;
  /** A contender gets no further run of a workload once it has spent this many seconds on it. */
  budget: number;
}

/** Runs the contenders in turn, so that a change in the machine's load falls on them all. */
export async function runWorkload(
  workload: Workload,
  { tools, rounds, budget }: Limits,
  onRun: (series: Series, run: Measurement) => void,
): Promise<Series[]> {
  const stops: (() => Promise<void>)[] = [];
  try {
    const entries: (Series & { trial: Trial })[] = [];
    for (const { tool, variant, prepare } of await workload.contenders((stop) => stops.push(stop))) {
      if (tools.includes(tool)) entries.push({ tool, variant, runs: [], trial: await prepare() });
    }
    for (let round = 0; round < rounds * (workload.runsPerRound ?? 1); round++) {
      for (const entry of entries) {
        if (entry.runs.reduce((sum, run) => sum + run.seconds, 0) >= budget) continue;
        const run = await entry.trial();
        entry.runs.push({ ...run, output: "" });
        onRun(entry, run);
      }
    }
    return entries;
  } finally {
    for (const stop of stops) await stop();
  }
}
