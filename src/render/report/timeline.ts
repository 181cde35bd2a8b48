import { escapeMarkup } from "../text.ts";
import { type Lane, lanesOf } from "./lanes.ts";
import type { OperationRecord, TimedStep } from "./record.ts";
import { duration, outcome, type Palette, stepName } from "./vocabulary.ts";

const TICKS_MS = [1, 10, 100, 1000, 10_000, 60_000, 600_000, 6_000_000].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
const MOST_BATCH_MARKS = 24;
const MOST_LEGEND_ENTRIES = 16;

export function renderTimeline(
  record: OperationRecord,
  total: number,
  critical: ReadonlySet<TimedStep>,
  palette: Palette,
): string {
  const percent = (time: number): string => `${((time / total) * 100).toFixed(2)}%`;
  const bar = (step: TimedStep): string => {
    const length = (step.end ?? total) - step.start;
    const classes = [palette.of(step), step.result ?? "unfinished", ...(critical.has(step) ? ["critical"] : [])];
    const title = escapeMarkup(`${stepName(step)}: ${outcome(step)}, ${duration(length)}`);
    return `<a href="#s${step.n}" class="${classes.join(" ")}" style="left:${percent(step.start)};width:${percent(length)}" title="${title}"></a>`;
  };
  const lane = ({ host, subject, tracks }: Lane): string => {
    const failed = tracks.some((track) => track.some(({ result }) => result === "failed"));
    const name = `${escapeMarkup(host ?? subject ?? "")} <small>${escapeMarkup((host && subject) ?? "")}</small>`;
    const bars = tracks.map((track) => `<div class="track">${track.map(bar).join("")}</div>`).join("");
    return `<div class="lane${failed ? " has-failure" : ""}"><div class="name">${name}</div><div>${bars}</div></div>\n`;
  };
  const lanes = lanesOf(record).map(lane).join("");
  const tick = TICKS_MS.find((size) => total / size <= 10) ?? total;
  const ticks = Array.from({ length: Math.ceil((total * 0.96) / tick) }, (_, index) => {
    return `<span style="left:${percent(index * tick)}">${index === 0 ? "0" : duration(index * tick)}</span>`;
  });
  const starts = batchStarts(record.steps);
  const every = Math.ceil(starts.length / MOST_BATCH_MARKS);
  const batches = starts
    .filter((_, position) => position % every === 0)
    .map(({ at, rollout, index }) => {
      return `<span class="batch" style="left:${percent(at)}" title="${escapeMarkup(rollout)}">batch ${index + 1}</span>`;
    });
  const legend = [...palette.classes]
    .slice(0, MOST_LEGEND_ENTRIES)
    .map(([name, colour]) => `<span><i class="${colour}"></i>${escapeMarkup(name)}</span>`);
  return `<section><div class="heading"><h2>Timeline by host</h2>
<label><input type="checkbox" id="only-failed"> only failures</label>
<input type="search" id="filter" placeholder="Filter hosts" aria-label="Filter hosts"></div>
<div class="legend">${legend.join("")}<span><i class="failed"></i>failed</span><span><i class="critical"></i>critical path</span></div>
<div class="timeline" style="--tick:${percent(tick)}"><div class="axis"><div></div><div><div class="marks">${ticks.join("")}</div>${batches.length > 0 ? `<div class="marks">${batches.join("")}</div>` : ""}</div></div>
${lanes}</div></section>`;
}

function batchStarts(steps: readonly TimedStep[]): { at: number; rollout: string; index: number }[] {
  const starts = new Map<string, { at: number; rollout: string; index: number }>();
  for (const { batch, start, result } of steps) {
    const key = `${batch?.rollout} ${batch?.index}`;
    if (batch && result !== "skipped" && !starts.has(key)) starts.set(key, { ...batch, at: start });
  }
  return [...starts.values()];
}
