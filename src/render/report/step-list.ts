import { groupBy } from "../group-by.ts";
import { escapeMarkup } from "../text.ts";
import type { TimedStep } from "./record.ts";
import { duration, groupName, outcome, stepName } from "./vocabulary.ts";

/** Characters of log in one report, shared among its steps. A failure may take more than its share. */
const LOG_BUDGET = 8 << 20;
const LARGEST_LOG = 128 << 10;
const SMALLEST_LOG = 1 << 10;

export function renderStepList(steps: readonly TimedStep[], readLog: (step: TimedStep) => string): string {
  const share = (count: number): number => Math.max(SMALLEST_LOG, Math.min(LARGEST_LOG, LOG_BUDGET / count));
  const failures = steps.filter(({ result }) => result === "failed").length;
  const render = (step: TimedStep): string =>
    renderStep(step, shorten(readLog(step), share(step.result === "failed" ? failures : steps.length)));
  const items = [...groupBy(steps, groupName)].map(
    ([name, members]) =>
      `<details><summary>${escapeMarkup(name)} <small>${members.length}</small></summary>${members.map(render).join("")}</details>`,
  );
  return `<section class="steps"><h2>Steps and logs</h2>${items.join("\n")}</section>`;
}

function shorten(log: string, size: number): string {
  if (log.length <= size) return log;
  return `[the start is left out here; "stemform logs" has more]\n${log.slice(-size).replace(/^.*\n(?=.)/, "")}`;
}

function renderStep(step: TimedStep, log: string): string {
  const { n, host, why, batch, problem, start, end, result } = step;
  const facts = {
    Result: problem ? `${outcome(step)}: ${problem}` : outcome(step),
    Why: why,
    Host: host,
    Batch: batch && `${batch.index + 1} of the rollout of ${batch.rollout}`,
    Began: result === "skipped" ? undefined : `after ${duration(start)}`,
    Took: end === undefined || result === "skipped" ? undefined : duration(end - start),
  };
  const rows = Object.entries(facts).map(([name, text]) =>
    text ? `<dt>${name}</dt><dd>${escapeMarkup(text)}</dd>` : "",
  );
  const title = `${escapeMarkup(stepName(step))} <small class="is-${result}">${outcome(step)}</small>`;
  return `<details><summary>${title}</summary><div id="s${n}"><dl>${rows.join("")}</dl>${log ? `<pre>${escapeMarkup(log)}</pre>` : ""}</div></details>\n`;
}
