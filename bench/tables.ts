import type { Measurement } from "./measure.ts";
import type { Series, Workload } from "./workload.ts";

export interface Result {
  workload: Workload;
  series: Series[];
}

const MOST_GROWTH = 12;
const MOST_MEGABYTES = 500;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

const timeOf = (series: Series | undefined): number => median(series?.runs.map((run) => run.seconds) ?? []);
const peakOf = (series: Series | undefined): number =>
  Math.max(0, ...(series?.runs ?? []).map((r) => r.megabytes ?? 0));
const stateOf = (series: Series | undefined): number => series?.runs[0]?.stateBytes ?? Number.NaN;
const seconds = (value: number): string => `${value.toFixed(value < 0.2 ? 3 : value < 10 ? 2 : 1)} s`;
const times = (ratio: number): string => (Number.isFinite(ratio) ? `${ratio.toFixed(ratio < 10 ? 2 : 1)}x` : "");

export function describeRun({ seconds: wall, cpuSeconds, megabytes, roundTrips }: Measurement): string {
  const usage = megabytes ? `, CPU ${cpuSeconds?.toFixed(2)} s, ${megabytes.toFixed(0)} MB` : "";
  return seconds(wall) + usage + (roundTrips ? `, ${roundTrips} round trips` : "");
}

function cell(series: Series | undefined): string {
  if (!series) return "";
  const memory = peakOf(series) ? `, ${peakOf(series).toFixed(0)} MB` : "";
  const roundTrips = median(series.runs.flatMap((run) => run.roundTrips ?? []));
  return `${seconds(timeOf(series))}${memory}${roundTrips ? `, ${roundTrips} round trips` : ""} (${series.runs.length})`;
}

function table(header: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  return `${[header, header.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |\n`).join("")}\n`;
}

const find = (series: Series[], tool: string): Series | undefined => series.find((entry) => entry.tool === tool);

export function comparisonTable(results: Result[]): string {
  const rows = results.flatMap(({ workload, series }) => {
    const peers = [find(series, "terraform"), find(series, "tofu")];
    const best = Math.min(...peers.filter(Boolean).map(timeOf));
    return series
      .filter((entry) => entry.tool === "stemform")
      .map((ours) => {
        const { title, variantTargets } = workload;
        const target = variantTargets?.[ours.variant ?? ""] ?? workload.target;
        const ratio = best / timeOf(ours);
        const verdict = Number.isFinite(ratio) && target ? (ratio >= target ? ", met" : ", missed") : "";
        const name = ours.variant ? `${title}, as ${ours.variant}` : title;
        return [name, cell(ours), ...peers.map(cell), times(ratio), target ? `${target}x${verdict}` : ""];
      });
  });
  return table(["Workload", "Stemform", "Terraform", "OpenTofu", "Speed against the faster", "Target"], rows);
}

export function referenceTable(results: Result[]): string {
  const titles = { ssh: "One bare `ssh` per host", ansible: "Ansible (pipelining, a fork per host)" };
  const rows = results.flatMap(({ workload, series }) =>
    Object.entries(titles).flatMap(([tool, title]) => {
      const other = find(series, tool);
      return other
        ? [[workload.title, title, cell(other), times(timeOf(other) / timeOf(find(series, "stemform")))]]
        : [];
    }),
  );
  return table(["Workload", "By other means", "Result", "Stemform's speed against it"], rows);
}

export function growthTable(results: Result[]): string {
  const rows = results.map(({ workload, series: [small, large] }) => {
    const ratio = timeOf(large) / timeOf(small);
    const stateRatio = stateOf(large) / stateOf(small);
    const ofState = stateRatio ? `, for ${times(stateRatio)} the state` : "";
    const met = ratio <= (stateRatio || MOST_GROWTH) && peakOf(large) < MOST_MEGABYTES;
    return [
      workload.title,
      `${small?.variant} to ${large?.variant}`,
      cell(small),
      cell(large),
      times(ratio) + ofState,
      met ? "met" : "missed",
    ];
  });
  return table(
    ["Shape", "Size", "Small", "Large", "Time", `At most ${MOST_GROWTH}x or as the state, under ${MOST_MEGABYTES} MB`],
    rows,
  );
}
