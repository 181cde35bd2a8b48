import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tool } from "../../rig/tools.ts";
import type { ConstraintCase } from "./generator.ts";

export const ERROR = "error";
/** OpenTofu itself failed, as with a Go panic, so there is nothing to compare with. */
export const CRASH = "crash";

const PREAMBLE = 'resource "terraform_data" "u" {}\nlocals { u = terraform_data.u.output }\n';
const SEPARATOR = '"-- next --"';

/**
 * The console shows which parts of a value are unknown or sensitive. The other probes show what it hides: the content
 * of a sensitive value, and the marks and refinements of an unknown one.
 */
export function probe(expression: string): string {
  const probes = "v, try(nonsensitive(jsonencode(v)), null), issensitive(v), v == null, try(length(v) > 0, null)";
  return `[for v in [${expression}] : [${probes}]][0]`;
}

/** For each expression: ERROR, CRASH, or its probe and its type as the console prints them. */
export function askExpressions(expressions: string[]): Promise<string[]> {
  return inFolder(async (folder) => {
    writeFileSync(join(folder, "main.tf"), PREAMBLE);
    const verdicts = await converse(
      folder,
      expressions.map((expression) => `can(${expression})`),
    );
    const valid = expressions.filter((_, index) => verdicts[index] !== "false" && verdicts[index] !== CRASH);
    const answers = await observe(folder, valid);
    return verdicts.map((verdict) =>
      verdict === "false" ? ERROR : verdict === CRASH ? CRASH : (answers.shift() ?? ""),
    );
  });
}

/** The same for values passed to a module's variables. Each case is on a line of its own, which identifies its errors. */
export function askConstraints(cases: ConstraintCase[]): Promise<string[]> {
  return inFolder(async (folder) => {
    const failed = new Set<number>();
    const each = (line: (item: ConstraintCase, index: number) => string) =>
      `\n${cases.map((item, index) => (failed.has(index) ? "" : line(item, index))).join("\n")}\n`;
    mkdirSync(join(folder, "m"));
    writeFileSync(join(folder, "unknown.tf"), PREAMBLE);
    writeFileSync(join(folder, "main.tf"), 'module "m" { source = "./m" }');
    await tofu(folder, ["get"]);
    for (let before = -1; before < failed.size; ) {
      before = failed.size;
      writeFileSync(
        join(folder, "m/variables.tf"),
        each(({ type }, index) => `variable "v${index}" { type = ${type} }`),
      );
      writeFileSync(
        join(folder, "m/outputs.tf"),
        each((_, index) => `output "v${index}" { value = var.v${index} }`),
      );
      writeFileSync(
        join(folder, "main.tf"),
        `module "m" {${each(({ value }, index) => `v${index} = ${value}`)}source = "./m"\n}`,
      );
      const { stdout, stderr } = await tofu(folder, ["validate", "-json"]);
      if (stderr.includes("CRASH")) return cases.length === 1 ? [CRASH] : inHalves(cases);
      if (stdout === "") throw new Error(stderr);
      for (const { severity, range } of JSON.parse(stdout).diagnostics)
        if (severity === "error") failed.add(range.start.line - 2);
    }
    const valid = [...cases.keys()].filter((index) => !failed.has(index));
    const answers = await observe(
      folder,
      valid.map((index) => `module.m.v${index}`),
    );
    return cases.map((_, index) => (failed.has(index) ? ERROR : (answers.shift() ?? "")));
  });
}

async function inHalves(cases: ConstraintCase[]): Promise<string[]> {
  const middle = cases.length >> 1;
  return [...(await askConstraints(cases.slice(0, middle))), ...(await askConstraints(cases.slice(middle)))];
}

function observe(folder: string, expressions: string[]): Promise<string[]> {
  return converse(
    folder,
    expressions.map((expression) => `${probe(expression)}\ntype(${expression})`),
  );
}

/** The console ends at the first error, so it is started again after that question. */
async function converse(folder: string, questions: string[]): Promise<string[]> {
  const answers: string[] = [];
  while (answers.length < questions.length) {
    const input = [SEPARATOR, ...questions.slice(answers.length).flatMap((question) => [question, SEPARATOR]), ""];
    const { stdout, stderr } = await tofu(folder, ["console"], input.join("\n"));
    if (!stdout.includes(SEPARATOR)) throw new Error(stderr);
    answers.push(
      ...stdout
        .split(`${SEPARATOR}\n`)
        .slice(1, -1)
        .map((answer) => answer.trimEnd()),
    );
    if (answers.length < questions.length) answers.push(CRASH);
  }
  return answers;
}

async function inFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "stemform-expressions-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function tofu(folder: string, args: string[], input = ""): Promise<{ stdout: string; stderr: string }> {
  const env = { HOME: folder, CHECKPOINT_DISABLE: "1", GOGC: "400" };
  const child = spawn(tool("tofu") ?? "tofu", [...args, "-no-color"], { cwd: folder, env });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  return new Promise((resolve, reject) => child.on("error", reject).on("close", () => resolve(output)));
}
