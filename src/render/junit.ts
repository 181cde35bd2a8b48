import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { groupBy } from "./group-by.ts";
import { onHost } from "./names.ts";
import { escapeMarkup } from "./text.ts";

export interface CheckOutcome {
  readonly address: string;
  readonly block: string;
  readonly status: "passed" | "failed" | "skipped";
  readonly host: string | undefined;
  readonly problem: string | undefined;
  readonly durationMs: number;
  /** The last lines that it printed. */
  readonly output: string;
}

export const XML_HEADER = '<?xml version="1.0" encoding="UTF-8"?>\n';

/** A suite for each block. An error that belongs to no check is a case too, so that the job cannot look green. */
export function renderJunit(
  checks: readonly CheckOutcome[],
  diagnostics: readonly Diagnostic[],
  title = "stemform verify",
): string {
  const failed = new Set(checks.filter(({ status }) => status === "failed").map(({ address }) => address));
  const errors = diagnostics.filter(({ severity, address }) => severity === "error" && !failed.has(address ?? ""));
  const suites = [...groupBy(checks, ({ block }) => block)].map(([name, members]) =>
    element("testsuite", { name, ...totals(members, 0) }, `\n${members.map(testCase).join("")}`),
  );
  if (errors.length > 0) {
    const cases = errors.map(({ summary, detail }) =>
      element(
        "testcase",
        { name: summary, classname: "stemform" },
        element("error", { message: summary }, escapeMarkup(detail)),
      ),
    );
    suites.push(element("testsuite", { name: "stemform", ...totals([], errors.length) }, `\n${cases.join("")}`));
  }
  const root = element("testsuites", { name: title, ...totals(checks, errors.length) }, `\n${suites.join("")}`);
  return XML_HEADER + root;
}

function totals(checks: readonly CheckOutcome[], errors: number): Record<string, number> {
  const count = (wanted: string): number => checks.filter(({ status }) => status === wanted).length;
  const longest = checks.reduce((most, { durationMs }) => Math.max(most, durationMs), 0);
  return {
    tests: checks.length + errors,
    failures: count("failed"),
    errors,
    skipped: count("skipped"),
    time: longest / 1000,
  };
}

function testCase({ address, block, status, host, problem, durationMs, output }: CheckOutcome): string {
  const message = `${problem ?? "failed"}${onHost({ host })}`;
  const content = {
    passed: "",
    skipped: element("skipped", {}, ""),
    failed: element("failure", { message }, escapeMarkup(output)),
  }[status];
  return element("testcase", { name: address, classname: block, time: durationMs / 1000 }, content);
}

export function element(name: string, attributes: Readonly<Record<string, string | number>>, content: string): string {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${escapeMarkup(String(value))}"`);
  return `<${name}${pairs.join("")}${content === "" ? "/>" : `>${content}</${name}>`}\n`;
}
