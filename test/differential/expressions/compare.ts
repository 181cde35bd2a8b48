import { reasonsFor } from "./deliberate.ts";
import { Generator } from "./generator.ts";
import { askConstraints, askExpressions, CRASH, ERROR } from "./oracle.ts";
import { answerConstraint, answerExpression } from "./ours.ts";

export interface Difference {
  input: string;
  tofu: string;
  stemform: string;
}

export interface Tally {
  compared: number;
  errors: number;
  unknown: number;
  sensitive: number;
  /** Not compared, because OpenTofu gave no answer. */
  crashes: number;
  deliberate: number;
  differences: Difference[];
}

export function compareExpressions(expressions: string[]): Promise<Tally> {
  return compare(expressions, 1000, askExpressions, answerExpression, (expression) => expression);
}

export function fuzzExpressions(seed: number, count: number): Promise<Tally> {
  const generator = new Generator(seed);
  return compareExpressions(distinct(count, () => generator.expression()));
}

export function fuzzConstraints(seed: number, count: number): Promise<Tally> {
  const generator = new Generator(seed);
  const cases = distinct(count, () => generator.constraint());
  return compare(cases, 100, askConstraints, answerConstraint, ({ type, value }) => `${value} as ${type}`);
}

function distinct<Case>(count: number, make: () => Case): Case[] {
  const cases = new Map<string, Case>();
  while (cases.size < count) {
    const item = make();
    cases.set(JSON.stringify(item), item);
  }
  return [...cases.values()];
}

async function compare<Case>(
  cases: Case[],
  batchSize: number,
  ask: (batch: Case[]) => Promise<string[]>,
  answer: (item: Case) => string,
  describe: (item: Case) => string,
): Promise<Tally> {
  const tally: Tally = { compared: 0, errors: 0, unknown: 0, sensitive: 0, crashes: 0, deliberate: 0, differences: [] };
  for (let start = 0; start < cases.length; start += batchSize) {
    const batch = cases.slice(start, start + batchSize);
    for (const [index, tofu] of (await ask(batch)).entries()) {
      const stemform = attempt(() => answer(batch[index]));
      tally[tofu === CRASH ? "crashes" : "compared"]++;
      if (tofu === ERROR) tally.errors++;
      if (tofu.includes("(known after apply)")) tally.unknown++;
      if (tofu.includes("(sensitive value)")) tally.sensitive++;
      const differs = tofu === CRASH ? stemform.startsWith("threw") : tofu !== stemform;
      if (!differs) continue;
      const difference = { input: describe(batch[index]), tofu, stemform };
      if (!stemform.startsWith("threw") && (await reasonsFor(difference.input)).length > 0) tally.deliberate++;
      else tally.differences.push(difference);
    }
  }
  return tally;
}

function attempt(work: () => string): string {
  try {
    return work();
  } catch (cause) {
    return `threw ${cause}`;
  }
}
