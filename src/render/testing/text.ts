import { type FileResult, heldIn, type TestStatus } from "../../engine/testing/model.ts";
import type { State } from "../../state/model.ts";
import type { Style } from "../style.ts";
import { shellWord } from "../text.ts";

export interface TestCounts {
  readonly passed: number;
  readonly failed: number;
  readonly errored: number;
  readonly skipped: number;
}

export function countTests(files: readonly FileResult[]): TestCounts {
  const runs = files.flatMap((file) => file.runs);
  const count = (wanted: TestStatus): number => runs.filter(({ status }) => status === wanted).length;
  return { passed: count("pass"), failed: count("fail"), errored: count("error"), skipped: count("skip") };
}

/** To a reader, an error is one more way to fail. */
export function statusWord(status: TestStatus, { green, red, dim }: Style): string {
  if (status === "fail" || status === "error") return red("fail");
  return status === "pass" ? green(status) : dim(status);
}

export function conclusion(status: TestStatus, { passed, failed, errored, skipped }: TestCounts, style: Style): string {
  const verdict = status === "pass" ? style.green("Success!") : style.red("Failure!");
  return `${verdict} ${passed} passed, ${failed + errored} failed${skipped > 0 ? `, ${skipped} skipped` : ""}.`;
}

/** What a state still holds, and where it is kept. */
export function describeLeft(origin: string, state: State, place: string, creating: readonly string[] = []): string {
  const items = [
    ...heldIn(state).map(({ address, deposed }) => (deposed ? `${address} (deposed object ${deposed})` : address)),
    ...creating.map((address) => `${address} (planned, and perhaps being created)`),
  ];
  return [
    `${origin} has left these behind:`,
    ...items.map((item) => `  - ${item}`),
    `Their state is kept. With the same module, variables and providers, "stemform destroy -state=${shellWord(place)}" removes them.`,
  ].join("\n");
}
