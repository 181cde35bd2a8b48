import { createHash } from "node:crypto";
import { groupBy } from "../group-by.ts";
import { remoteHost } from "../names.ts";
import { counted, escapeMarkup } from "../text.ts";
import { criticalPath } from "./critical-path.ts";
import { renderDiagram } from "./diagram.ts";
import { SCRIPT, STYLESHEET } from "./page-assets.ts";
import type { OperationRecord, TimedStep } from "./record.ts";
import { renderStepList } from "./step-list.ts";
import { renderTimeline } from "./timeline.ts";
import { duration, groupName, Palette, stepLink } from "./vocabulary.ts";

const MOST_LINKS = 20;

/** One self-contained page. Its policy lets it load nothing, and run no script but its own. */
export function renderReport(record: OperationRecord, readLog: (step: TimedStep) => string): string {
  const { begin, end, steps } = record;
  const total = steps.reduce((last, step) => Math.max(last, step.end ?? step.start), end?.at ?? 1) || 1;
  const path = criticalPath(record);
  const palette = new Palette();
  for (const step of steps) if (step.result !== "skipped") palette.of(step);
  const failed = (end?.errors.length ?? 0) > 0 || steps.some(({ result }) => result === "failed");
  const verdict = !end ? "did not finish" : failed ? "failed" : "complete";
  const title = escapeMarkup(`${begin.project}: ${begin.operation} ${verdict}`);
  const started = `${new Date(begin.startedAt).toISOString().slice(0, 19).replace("T", " ")} UTC`;
  const scriptHash = createHash("sha256").update(SCRIPT).digest("base64");
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${scriptHash}'">
<title>${title}</title><style>${STYLESHEET}</style></head><body><main>
<header><div><h1>${escapeMarkup(begin.project)} <span class="verdict ${verdict === "complete" ? "good" : "bad"}">${begin.operation} ${verdict}</span></h1>
<p class="hint">Stemform report · ${started} · workspace ${escapeMarkup(begin.workspace)}</p></div>${renderFigures(steps, total)}</header>
${renderFailures(record)}
${steps.length === 0 ? "<section><p>There was nothing to do.</p></section>" : ""}
${steps.length === 0 ? "" : renderTimeline(record, total, new Set(path), palette)}
<div class="columns">${renderCriticalPath(path, total, palette)}${renderDiagram(record, palette)}</div>
${steps.length === 0 ? "" : renderStepList(steps, readLog)}
</main><aside id="panel" hidden><button type="button" aria-label="Close">×</button><h2></h2><div></div></aside>
<script>${SCRIPT}</script></body></html>
`;
}

function renderFigures(steps: readonly TimedStep[], total: number): string {
  const count = (test: (step: TimedStep) => boolean): number => steps.filter(test).length;
  const done = (...kinds: string[]): number => count(({ kind, result }) => result === "done" && kinds.includes(kind));
  const figures = {
    hosts: new Set(steps.flatMap((step) => remoteHost(step) ?? [])).size,
    changes: done("create", "update", "delete"),
    runs: done("run", "undo", "provision"),
    checks: done("verify"),
    failed: count(({ result }) => result === "failed"),
    tolerated: count(({ kind, result }) => result === "tolerated" && kind !== "verify"),
    "not started": count(({ result }) => result === "skipped"),
  };
  const tiles = Object.entries(figures).map(([name, figure]) =>
    figure === 0 ? "" : `<div${name === "failed" ? ' class="is-failed"' : ""}><b>${figure}</b>${name}</div>`,
  );
  return `<div class="figures"><div><b>${duration(total)}</b>in all</div>${tiles.join("")}</div>`;
}

function renderFailures({ steps, end }: OperationRecord): string {
  const groups = groupBy(
    steps.filter(({ result }) => result === "failed" || result === undefined),
    (step) => `${groupName(step)}: ${step.result ? (step.problem ?? "failed") : "unfinished"}`,
  );
  const items = [...groups].map(([cause, members]) => {
    const links = members
      .slice(0, MOST_LINKS)
      .map((step) => `${stepLink(step)} <small>${escapeMarkup(remoteHost(step) ?? "")}</small>`);
    const more = members.length > MOST_LINKS ? ` and ${members.length - MOST_LINKS} more` : "";
    return `<p><b>${members.length} × ${escapeMarkup(cause)}</b><br>${links.join(" · ")}${more}</p>`;
  });
  const errors = end?.errors ?? [];
  if (errors.length > 0) {
    const text = `<pre>${escapeMarkup(errors.join("\n\n"))}</pre>`;
    items.push(
      `<details${groups.size === 0 ? " open" : ""}><summary>${counted(errors.length, "error message")}</summary>${text}</details>`,
    );
  }
  return items.length === 0 ? "" : `<section class="failures">${items.join("")}</section>`;
}

function renderCriticalPath(path: readonly TimedStep[], total: number, palette: Palette): string {
  if (path.length === 0) return "";
  const rows = path.map((step) => {
    const length = (step.end ?? total) - step.start;
    const share = `<i class="${palette.of(step)}" style="width:${((length / total) * 100).toFixed(1)}%"></i>`;
    return `<tr><td>${stepLink(step)} <small>${escapeMarkup(remoteHost(step) ?? "")}</small><br><small>${escapeMarkup(step.why ?? "")}</small></td><td class="time">${duration(length)}</td><td class="share">${share}</td></tr>`;
  });
  return `<section><h2>Critical path</h2><p class="hint">Each of these waited last for the one above it, so they decided the total time.</p>
<div class="path"><table>${rows.join("\n")}</table></div></section>`;
}
