import { incomingEdges, type OutlineEdge, waitingOrder } from "../graph/outline.ts";
import { escapeMarkup } from "../text.ts";
import type { OperationRecord } from "./record.ts";
import { type Stage, stagesOf } from "./stages.ts";
import { groupName, type Palette } from "./vocabulary.ts";

const [WIDTH, HEIGHT, COLUMN_GAP, ROW_GAP] = [216, 42, 20, 30];
const LONGEST_NAME = 30;

interface Point {
  readonly x: number;
  readonly y: number;
}

/** Time runs downwards: a stage stands one row below the lowest that it waits for, and under them if there is room. */
function arrange(count: number, edges: readonly OutlineEdge[]): Point[] {
  const sources = incomingEdges(count, edges).map((own) => own.map(({ from }) => from));
  const cells: Point[] = [];
  const taken = new Set<string>();
  for (const stage of waitingOrder(count, (each) => sources[each] ?? [])) {
    const above = (sources[stage] ?? []).flatMap((from) => cells[from] ?? []);
    const y = above.reduce((lowest, cell) => Math.max(lowest, cell.y + 1), 0);
    let x = above.find((cell) => cell.y === y - 1)?.x ?? 0;
    while (taken.has(`${x} ${y}`)) x++;
    taken.add(`${x} ${y}`);
    cells[stage] = { x, y };
  }
  return cells.map(({ x, y }) => ({ x: 2 + x * (WIDTH + COLUMN_GAP), y: 2 + y * (HEIGHT + ROW_GAP) }));
}

function drawEdge(from: Point, to: Point, barrier: boolean): string {
  const [x1, y1, x2, y2] = [from.x + WIDTH / 2, from.y + HEIGHT, to.x + WIDTH / 2, to.y];
  const line =
    y2 - y1 === ROW_GAP
      ? `M${x1} ${y1}C${x1} ${y2} ${x2} ${y1} ${x2} ${y2}`
      : // Through the gap between two columns, to stay clear of the rows between.
        `M${x1} ${y1}v16H${from.x + WIDTH + COLUMN_GAP / 2}V${y2 - 10}H${x2}V${y2}`;
  const bar = barrier ? `<path class="barrier" d="M${x1 - 44} ${y1 + 9}h88"><title>Barrier</title></path>` : "";
  return `<path class="edge" d="${line}m-4 -6l4 6l4 -6"/>${bar}`;
}

function drawStage({ sample, batch, total, passed, failed }: Stage, { x, y }: Point, palette: Palette): string {
  const name = groupName(sample);
  const short = name.length > LONGEST_NAME ? `…${name.slice(1 - LONGEST_NAME)}` : name;
  const state = failed > 0 ? "has-failure" : passed === 0 ? "idle" : "";
  const counts = `${passed} of ${total}${failed > 0 ? `, ${failed} failed` : ""}`;
  return `<g class="stage ${state}" transform="translate(${x} ${y})"><title>${escapeMarkup(name)}</title>
<rect width="${WIDTH}" height="${HEIGHT}" rx="6"/><rect class="${palette.of(sample)}" x="7" y="8" width="4" height="26" rx="2"/>
<text x="18" y="18">${escapeMarkup(short)}</text><text class="note" x="18" y="34">${counts}</text>
<text class="note" x="${WIDTH - 8}" y="34" text-anchor="end">${batch ?? ""}</text></g>`;
}

export function renderDiagram(record: OperationRecord, palette: Palette): string {
  const { stages, edges } = stagesOf(record);
  if (stages.length === 0) return "";
  const points = arrange(stages.length, edges);
  const at = (stage: number): Point => points[stage] ?? { x: 0, y: 0 };
  const width = points.reduce((most, { x }) => Math.max(most, x), 0) + WIDTH + COLUMN_GAP;
  const height = points.reduce((most, { y }) => Math.max(most, y), 0) + HEIGHT + 2;
  const lines = edges.map(({ from, to, barrier }) => drawEdge(at(from), at(to), barrier));
  const boxes = stages.map((stage, index) => drawStage(stage, at(index), palette));
  return `<section><h2>Graph</h2><p class="hint">A thick bar is a barrier: what follows waits for every instance above it.</p>
<div class="diagram"><svg width="${width}" height="${height}" role="img" aria-label="The order of the steps">${lines.join("")}${boxes.join("")}</svg></div></section>`;
}
