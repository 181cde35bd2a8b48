import { expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { type Observed, type Oracle, Side, type Step } from "./harness-side.ts";

export type { Step } from "./harness-side.ts";

export interface Case {
  /** OpenTofu, unless the case is about something that only Terraform has. */
  oracle?: Oracle;
  steps: Step[];
  /** Removes a deliberate difference from what both tools gave. */
  allow?: (observed: Observed) => void;
}

/** Takes each step with Stemform and with the stock tool, and fails at the first difference. */
export async function compare({ oracle = "tofu", steps, allow }: Case) {
  const stock = new Side(oracle, oracle);
  const ours = new Side("stemform", oracle);
  for (const [index, step] of steps.entries()) {
    if (step.swap) {
      const theirs = stock.stateText;
      stock.adopt(ours.stateText);
      ours.adopt(theirs);
    }
    const [expected, actual] = await Promise.all([stock.take(step), ours.take(step)]);
    const where = (side: Side) => `step ${index + 1}, where ${side.tool} printed:\n${side.transcript}\n`;
    if (step.fails !== "maybe") expect(expected.verdict, where(stock)).toBe(step.fails ?? "ok");
    if (step.empty !== undefined) expect(expected.empty, where(stock)).toBe(step.empty);
    expect(actual.verdict, where(ours)).toBe(expected.verdict);
    expect(ours.transcript, where(ours)).not.toMatch(/internal error|^\s+at .*:\d+:\d+\)?$/im);
    for (const side of [stock, ours]) {
      const flowing = side.transcript.replace(/\s+/g, " ");
      for (const text of step.says ?? []) expect(flowing, where(side)).toContain(text);
      for (const text of step.hides ?? []) expect(side.transcript + side.stateText, where(side)).not.toContain(text);
    }
    allow?.(expected);
    allow?.(actual);
    expect(actual, `step ${index + 1}`).toEqual(expected);
  }
}

/** A test for each case. A bare list of steps is a case too. */
export function differential(title: string, cases: Record<string, Case | Step[]>) {
  needs(
    "tofu",
    "terraform",
    "plugins",
  )(title, () => {
    for (const [name, given] of Object.entries(cases)) {
      test(name, () => compare(Array.isArray(given) ? { steps: given } : given));
    }
  });
}

/** The files of a configuration that is one `main.tf`. */
export function main(text: string) {
  return { "main.tf": text };
}

/** Provisioners that note a resource's creation and destruction in `effects.log`. */
export function logged(name: string) {
  return `
    provisioner "local-exec" { command = "echo create ${name} >> effects.log" }
    provisioner "local-exec" {
      when    = destroy
      command = "echo destroy ${name} >> effects.log"
    }`;
}

/** One step for each configuration, all of which both tools must refuse to plan. */
export function refused(...texts: string[]): Step[] {
  return texts.map((text) => ({ files: main(text), fails: "plan" }));
}
