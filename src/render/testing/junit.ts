import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { type FileResult, heldIn, type RunResult } from "../../engine/testing/model.ts";
import { renderDiagnostic } from "../diagnostic.ts";
import { element, XML_HEADER } from "../junit.ts";
import { PLAIN } from "../style.ts";
import { escapeMarkup } from "../text.ts";
import { describeLeft } from "./text.ts";

/** A suite for each file, and a case for each `run` block. */
export function renderTestJunit(files: readonly FileResult[], interrupted: boolean): string {
  return XML_HEADER + element("testsuites", {}, `\n${files.map((file) => suite(file, interrupted)).join("")}`);
}

/** An error outside the blocks is a case too, so that the job cannot look green. */
function suite(result: FileResult, interrupted: boolean): string {
  const { name } = result.file;
  const count = (wanted: string): number => result.runs.filter(({ status }) => status === wanted).length;
  const outside = problemsOutsideBlocks(result);
  const failure = element("error", { message: "Encountered an error outside the run blocks" }, escapeMarkup(outside));
  const extra = outside === "" ? [] : [element("testcase", { name: "(file)", classname: name }, failure)];
  const cases = [...result.runs.map((run) => testCase(name, run, interrupted)), ...extra];
  const totals = {
    tests: cases.length,
    skipped: count("skip") + count("pending"),
    failures: count("fail"),
    errors: count("error") + extra.length,
  };
  return element("testsuite", { name, ...totals }, `\n${cases.join("")}`);
}

function problemsOutsideBlocks({ file, diagnostics, cleanups }: FileResult): string {
  const errors = [...diagnostics, ...cleanups.flatMap((cleanup) => cleanup.diagnostics)].filter(isError);
  const left = cleanups
    .filter(({ state }) => heldIn(state).length > 0)
    .map(({ run, state, place }) => `\n${describeLeft(`${file.name}/${run.name}`, state, place)}\n`);
  return textOf(errors) + left.join("");
}

function testCase(classname: string, result: RunResult, interrupted: boolean): string {
  const { run, status, diagnostics, timing } = result;
  const causes = status === "fail" || status === "error" ? diagnostics.filter(isError) : [];
  const others = diagnostics.filter((each) => !causes.includes(each));
  const skipped = element("skipped", { message: `Skipped after ${interrupted ? "an interrupt" : "an error"}` }, "");
  const verdict = {
    pass: "",
    pending: skipped,
    skip: skipped,
    fail: element("failure", { message: failureMessage(result) }, escapeMarkup(textOf(causes))),
    error: element("error", { message: "Encountered an error" }, escapeMarkup(textOf(causes))),
  }[status];
  const remarks = others.length > 0 ? element("system-err", {}, escapeMarkup(textOf(others))) : "";
  const times = timing && {
    time: timing.durationMs / 1000,
    timestamp: timing.start.toISOString().replace(/\.\d+Z$/, "Z"),
  };
  return element("testcase", { name: run.name, classname, ...times }, verdict + remarks);
}

function failureMessage({ run, diagnostics }: RunResult): string {
  const failed = diagnostics.filter(({ code }) => code === "failed-test-assertion");
  const [first] = failed;
  if (!first) return "An expected failure did not come";
  const tally = `${failed.length} of ${run.assertions.length} assertions failed`;
  return `${tally}${failed.length > 1 ? ", including" : ""}: ${first.detail}`;
}

function isError({ severity }: Diagnostic): boolean {
  return severity === "error";
}

function textOf(diagnostics: readonly Diagnostic[]): string {
  return diagnostics.map((each) => renderDiagnostic(each, PLAIN, undefined)).join("");
}
