import { formatStatic } from "../../addresses/address.ts";
import type { EngineEvent, GraphNode, Step, StepKind } from "../../engine/model/events.ts";
import { onHost, withKind } from "../names.ts";
import type { Paint, Style } from "../style.ts";
import { formatSeconds, printable } from "../text.ts";
import { clip } from "./clip.ts";
import { WORDS } from "./lines.ts";
import type { StepEvent, TrackedStep } from "./steps.ts";

/** The steps of one kind in one block. */
export interface Row {
  readonly block: string;
  readonly kind: StepKind;
  total: number;
  running: number;
  done: number;
  failed: number;
  skipped: number;
}

export interface Screen {
  readonly width: number;
  readonly height: number;
  readonly style: Style;
}

const SLOW_MS = 1000;
const MOST_SLOW_STEPS = 6;

function waiting({ total, running, done, failed, skipped }: Row): number {
  return total - running - done - failed - skipped;
}

/** The live panel: a bar for each block, the current batches, and what the slowest steps are doing. */
export class Board {
  private readonly rows = new Map<string, Row>();
  private readonly rowsByNode: (Row | undefined)[];
  private readonly begun: Row[] = [];
  private readonly started = new Set<Step>();
  private readonly batches = new Map<string, string>();
  private readonly startedAt: number;

  constructor(nodes: readonly GraphNode[], now: number) {
    this.startedAt = now;
    this.rowsByNode = nodes.map(({ step }) => {
      if (!step) return undefined;
      const block = formatStatic(step.address);
      const key = `${block} ${step.kind}`;
      const row = this.rows.get(key) ?? {
        block,
        kind: step.kind,
        total: 0,
        running: 0,
        done: 0,
        failed: 0,
        skipped: 0,
      };
      this.rows.set(key, row);
      row.total++;
      return row;
    });
  }

  /** Returns the step's row; a step outside the graph has none. */
  follow(event: StepEvent): Row | undefined {
    const row = this.rowsByNode[event.step.id ?? -1];
    if (row && event.kind === "start") {
      // Rows stand in the order in which they began.
      if (waiting(row) === row.total) this.begun.push(row);
      this.started.add(event.step);
      row.running++;
    } else if (row && event.kind === "finish") {
      if (this.started.delete(event.step)) row.running--;
      row[event.result === "unchanged" || event.result === "tolerated" ? "done" : event.result]++;
    }
    return row;
  }

  enterBatch({ rollout, index, count }: EngineEvent & { kind: "batch" }): void {
    this.batches.set(rollout, `Rollout of ${rollout}: batch ${index + 1} of ${count}`);
  }

  /** No line is wider than the screen, and there are fewer than it has rows. */
  draw(running: Iterable<TrackedStep>, { width, height, style }: Screen, now: number): string[] {
    const room = Math.max(1, height - 2);
    const slow = [...running].filter(({ startedAt }) => now - startedAt >= SLOW_MS);
    const details = slow.slice(0, Math.min(MOST_SLOW_STEPS, room >> 2)).map((tracked) => slowLine(tracked, now));
    if (slow.length > details.length && details.length > 0) details.push(`  and ${slow.length - details.length} more`);
    const batches = [...this.batches.values()].slice(-Math.max(1, room >> 3));
    const lines = [
      style.bold(clip(this.headline(now, width), width)),
      ...this.bars(Math.max(1, room - 1 - details.length - batches.length), width, style),
      ...batches.map((line) => style.cyan(clip(line, width))),
      ...details.map((line) => style.dim(clip(line, width))),
    ];
    return lines.slice(0, room);
  }

  /** What stays on the screen at the end. */
  finalBars(least: number, { width, style }: Screen): string[] {
    const rows = this.ordered().filter(({ total }) => total >= least);
    return drawRows(rows, width, style);
  }

  private ordered(): Row[] {
    return [...new Set([...this.begun, ...this.rows.values()])];
  }

  private headline(now: number, width: number): string {
    const sum = { block: "", kind: "run" as const, total: 0, running: 0, done: 0, failed: 0, skipped: 0 };
    for (const row of this.rows.values()) {
      for (const field of ["total", "running", "done", "failed", "skipped"] as const) sum[field] += row[field];
    }
    const start = `${formatSeconds(now - this.startedAt)}  ${sum.done}/${sum.total} done`;
    return [start, ...states(sum, width < 60)].join(", ");
  }

  /** When they do not all fit, the busy and the failed come before the waiting, and those before the finished. */
  private bars(room: number, width: number, style: Style): string[] {
    const rows = this.ordered();
    if (rows.length <= room) return drawRows(rows, width, style);
    const urgency = (row: Row): number => (row.running > 0 ? 0 : row.failed > 0 ? 1 : waiting(row) > 0 ? 2 : 3);
    const shown = new Set(
      rows.toSorted((left, right) => urgency(left) - urgency(right)).slice(0, Math.max(1, room - 1)),
    );
    const lines = drawRows(
      rows.filter((row) => shown.has(row)),
      width,
      style,
    );
    return [...lines, style.dim(clip(`and ${rows.length - shown.size} more blocks`, width))];
  }
}

function states(row: Row, brief: boolean): string[] {
  const counts = [
    [row.failed, "failed", "fail"],
    [row.running, "running", "run"],
    [waiting(row), "waiting", "wait"],
    [row.skipped, "not started", "skip"],
  ] as const;
  return counts.filter(([count]) => count > 0).map(([count, long, short]) => `${count} ${brief ? short : long}`);
}

function drawRows(rows: readonly Row[], width: number, style: Style): string[] {
  const label = ({ block, kind }: Row): string => withKind(block, kind);
  const widest = (size: (row: Row) => number): number => rows.reduce((most, row) => Math.max(most, size(row)), 0);
  const labelWidth = Math.min(
    widest((row) => label(row).length),
    Math.floor(width * 0.42),
  );
  const countWidth = widest(({ total }) => String(total).length * 2 + 1);
  const cells = Math.max(0, Math.min(24, width - labelWidth - countWidth - (width < 70 ? 16 : 38)));
  return rows.map((row) => {
    const name = clip(printable(label(row)), labelWidth, true);
    const rest = `${`${row.done}/${row.total}`.padStart(countWidth)}  ${states(row, width < 70).join(", ")}`.trimEnd();
    const tail = clip(rest, width - labelWidth - cells - 2);
    return `${name} ${drawBar(row, cells, style)} ${row.failed > 0 ? style.red(tail) : tail}`;
  });
}

/** Each state has a character of its own, so that the bar reads without colour. */
function drawBar(row: Row, cells: number, { green, red, yellow, dim }: Style): string {
  let left = cells;
  const part = (count: number, character: string, paint: Paint): string => {
    const size = Math.min(left, count > 0 ? Math.max(1, Math.floor((count / row.total) * cells)) : 0);
    left -= size;
    return size > 0 ? paint(character.repeat(size)) : "";
  };
  const [failed, running] = [part(row.failed, "x", red), part(row.running, "▒", yellow)];
  const done = part(waiting(row) + row.skipped === 0 && row.done > 0 ? row.total : row.done, "█", green);
  return done + failed + running + part(row.total, "·", dim);
}

function slowLine({ name, step, host, activity, startedAt }: TrackedStep, now: number): string {
  const doing = activity?.replaceAll("\t", " ").trim() ?? WORDS[step.kind][0].toLowerCase();
  return printable(`  ${formatSeconds(now - startedAt)} ${name}${onHost({ host })}: ${doing}`).replaceAll("\n", " ");
}
