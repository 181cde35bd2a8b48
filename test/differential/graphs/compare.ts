import { Blocks } from "./blocks.ts";
import { setAsideDeliberate } from "./deliberate.ts";
import { describe, differencesInViews, differencesInWork } from "./difference.ts";
import type { History, Step } from "./model.ts";
import { breachesOfOrder, fatesOf, waitsOf } from "./order.ts";
import { takeStep, type Witnessed } from "./ours.ts";
import { Names, NO_STATE, type Outcome, type StateFile, stateAfter, withTaints } from "./outcome.ts";

export class Tally {
  readonly counts: Record<string, number> = {};
  readonly differences: { history: string; step: number; found: string[]; story: string }[] = [];

  count(what: string, amount = 1) {
    this.counts[what] = (this.counts[what] ?? 0) + amount;
  }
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

/** A destroy that OpenTofu refuses for anything but a cycle leaves the plain plan that it makes first. */
function planToCompare({ refusedPlan, errors }: Outcome, { destroy }: Step) {
  return !destroy || errors[0].startsWith("Cycle:") ? refusedPlan : undefined;
}

/**
 * Takes a history's steps with Stemform, up to the first that differs from what OpenTofu did. `spoil` turns the outcome
 * of the last step into that of a faulty Stemform.
 */
export async function compareHistory(
  history: History,
  expected: Outcome[],
  tally: Tally,
  spoil?: (ours: Witnessed) => void,
) {
  const names = new Names();
  let state = NO_STATE;
  tally.count("histories");
  for (const [index, step] of history.steps.entries()) {
    const theirs = expected[index];
    const before = withTaints(state, step.taint);
    const ours = await takeStep(history.name, step, before, (index + history.steps.length) % 2 === 0);
    if (index === history.steps.length - 1) spoil?.(ours);
    for (const side of [theirs, ours]) names.learn(side.state, index + 1);
    const labelsOf = ({ graph }: Outcome, from: StateFile) =>
      graph.map(({ operation }) => operation && names.operation(operation, from));
    const theirLabels = labelsOf(theirs, expected[index - 1]?.state ?? NO_STATE);
    const required = waitsOf(theirs.graph, theirLabels, "untied");
    const allowed = waitsOf(theirs.graph, theirLabels);
    const ourLabels = labelsOf(ours, before);
    const setting = {
      step,
      previous: index > 0 ? { step: history.steps[index - 1], outcome: expected[index - 1] } : undefined,
      blocks: new Blocks(step, before),
      before: names.comparable({ state: before }),
      theirs: names.comparable({ ...theirs, plan: theirs.plan ?? (ours.plan && planToCompare(theirs, step)) }),
      ours: names.comparable(ours),
      required,
      allowed,
      waits: waitsOf(ours.graph, ourLabels),
      fates: fatesOf(ours, ourLabels),
    };
    const inWork = [
      ...differencesInWork(setting.theirs, setting.ours),
      ...breachesOfOrder(required, allowed, ours, ourLabels),
    ];
    // OpenTofu reads no data to destroy an empty state, but the histories beside this one keep its state from being so.
    const crowded = step.destroy && before.resources.length === 0;
    // Where the work differs on purpose, the views of it must too.
    const all = inWork.length > 0 || crowded ? inWork : differencesInViews(setting.theirs, setting.ours);
    const { excuses, found } = setAsideDeliberate(all, setting);
    tally.count("steps");
    tally.count(`steps: ${theirs.verdict}`);
    tally.count("operations", required.size);
    for (const waits of required.values()) tally.count("ordered pairs", waits.size);
    if (all.length === 0) tally.count("steps that agree in full");
    for (const excuse of excuses) tally.count(`deliberate: ${excuse}`);
    if (found.length > 0) {
      const errors = [
        ...theirs.errors.map((text) => `OpenTofu: ${text}`),
        ...ours.errors.map((text) => `Stemform: ${text}`),
      ];
      const report = { found: [...found.map(describe), ...errors], story: storyOf(history, index) };
      tally.differences.push({ history: history.name, step: index + 1, ...report });
      return;
    }
    state = stateAfter(all.length > 0 || !theirs.plan ? theirs : ours);
  }
}
