import { isDeepStrictEqual } from "node:util";
import type { Document } from "../harness-normalise.ts";
import { setAsideDeliberate } from "./deliberate.ts";
import type { History } from "./model.ts";
import { breachesOfOrder, waitsOf } from "./order.ts";
import { takeStep } from "./ours.ts";
import { Names, NO_STATE, type Outcome, type StateFile, stateAfter, withTaints } from "./outcome.ts";

export class Tally {
  readonly counts: Record<string, number> = {};
  readonly differences: { history: string; step: number; found: string[]; story: string }[] = [];

  count(what: string, amount = 1) {
    this.counts[what] = (this.counts[what] ?? 0) + amount;
  }
}

function differencesBetween(theirs: Document, ours: Document, path: string): string[] {
  if (isDeepStrictEqual(theirs, ours)) return [];
  if ([theirs, ours].some((side) => typeof side !== "object" || side === null || Array.isArray(side))) {
    return [`${path}: OpenTofu ${JSON.stringify(theirs)}, Stemform ${JSON.stringify(ours)}`];
  }
  return Object.keys({ ...theirs, ...ours }).flatMap((key) =>
    differencesBetween(theirs[key], ours[key], `${path} ${key}`.trim()),
  );
}

/** The step that differed and the one before it, to be read by a person. */
function storyOf({ steps }: History, index: number) {
  return steps
    .slice(Math.max(0, index - 1), index + 1)
    .flatMap(({ files, modules: _, ...flags }) => [
      `#### ${JSON.stringify(flags)}`,
      ...Object.entries(files).map(([name, text]) => `# ${name}\n${text}`),
    ])
    .join("\n");
}

/** Takes a history's steps with Stemform, up to the first that differs from what OpenTofu did. */
export async function compareHistory(history: History, expected: Outcome[], tally: Tally) {
  const names = new Names();
  let state = NO_STATE;
  tally.count("histories");
  for (const [index, step] of history.steps.entries()) {
    const theirs = expected[index];
    const before = withTaints(state, step.taint);
    const ours = await takeStep(history.name, step, before, (index + history.steps.length) % 2 === 0);
    for (const side of [theirs, ours]) names.learn(side.state, index + 1);
    const labelsOf = ({ graph }: Outcome, from: StateFile) =>
      graph.map(({ operation }) => operation && names.operation(operation, from));
    const theirLabels = labelsOf(theirs, expected[index - 1]?.state ?? NO_STATE);
    const required = waitsOf(theirs.graph, theirLabels, "untied");
    const allowed = waitsOf(theirs.graph, theirLabels);
    const [{ views: theirViews, ...theirWork }, { views: ourViews, ...ourWork }] = [theirs, ours].map((side) =>
      names.comparable(side),
    );
    const inWork = [
      ...differencesBetween(theirWork, ourWork, ""),
      ...breachesOfOrder(required, allowed, ours, labelsOf(ours, before)),
    ];
    // OpenTofu reads no data to destroy an empty state, but the histories beside this one keep its state from being so.
    const crowded = step.destroy && before.resources.length === 0;
    // Where the work differs on purpose, the views of it must too.
    const all = inWork.length > 0 || crowded ? inWork : differencesBetween(theirViews, ourViews, "views");
    const previous = index > 0 ? { step: history.steps[index - 1], outcome: expected[index - 1] } : undefined;
    const { excuses, found } = setAsideDeliberate(all, { step, previous, before, theirs, ours, required, allowed });
    tally.count("steps");
    tally.count(`steps: ${theirs.verdict}`);
    tally.count("operations", required.size);
    for (const waits of required.values()) tally.count("ordered pairs", waits.size);
    if (all.length === 0) tally.count("steps that agree in full");
    for (const excuse of excuses) tally.count(`deliberate: ${excuse}`);
    if (found.length > 0) {
      const errors = [theirs.errors && `OpenTofu: ${theirs.errors}`, ours.errors && `Stemform: ${ours.errors}`];
      const report = { found: [...found, ...errors.filter(Boolean)], story: storyOf(history, index) };
      tally.differences.push({ history: history.name, step: index + 1, ...report });
      return;
    }
    state = stateAfter(all.length > 0 || !theirs.plan ? theirs : ours);
  }
}
