import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { diskAccess } from "../../src/api/file-access.ts";
import { hasErrors } from "../../src/diagnostics/diagnostic.ts";
import { evaluate } from "../../src/language/evaluate.ts";
import { TERRAFORM_PROVIDER_FUNCTIONS } from "../../src/language/functions/tfvars.ts";
import { builtinFunction } from "../../src/language/functions.ts";
import { parseTypeConstraint } from "../../src/language/type-constraint.ts";
import { parseExpression } from "../../src/syntax/parse.ts";
import { objectValue, unknownValue } from "../../src/values/construct.ts";
import { displayType, displayValue } from "../../src/values/display.ts";
import { tool } from "../rig/tools.ts";

/** Variables without a value, which the console takes for unknown. */
const UNKNOWNS = {
  any: "any",
  string: "string",
  number: "number",
  bool: "bool",
  list: "list(string)",
  set: "set(string)",
  map: "map(string)",
  object: "object({ a = string, b = number })",
  tuple: "tuple([string, number])",
};

const PREAMBLE = [
  'terraform {\n required_providers {\n terraform = { source = "terraform.io/builtin/terraform" }\n }\n}',
  ...Object.entries(UNKNOWNS).map(([name, type]) => `variable "${name}" { type = ${type} }`),
].join("\n");

const parse = (text: string, diagnostics = []) => parseExpression({ name: "case", text }, diagnostics);

/** An HCL string literal. */
export function literal(text: string) {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `"${text.replace(/["\\$%]|[^ -~\u00a0-\uffff]/g, escaped)}"`;
}

/** The expressions of a table: one a line, without blank lines and comments. */
export function lines(table: string) {
  return table.split("\n").filter((line) => line.trim() !== "" && !line.startsWith("#"));
}

function scopeIn(directory: string) {
  const variables = objectValue(
    Object.entries(UNKNOWNS).map(([name, type]) => [name, unknownValue(parseTypeConstraint(parse(type), []).type)]),
  );
  return {
    variable: (name: string) => (name === "var" ? variables : undefined),
    function: (name: string) =>
      builtinFunction(name) ?? TERRAFORM_PROVIDER_FUNCTIONS.get(name.replace("provider::terraform::", "")),
    context: {
      files: diskAccess({ workingDirectory: directory, environment: { HOME: directory } }),
      applying: true,
      planTimestamp: undefined,
    },
  };
}

/** Evaluates one expression here, without the oracle. */
export function evaluateText(text: string, directory = tmpdir(), changes = {}) {
  const diagnostics = [];
  const scope = scopeIn(directory);
  const value = evaluate(parse(text, diagnostics), { ...scope, ...changes }, diagnostics);
  return { value, diagnostics };
}

export async function inFolder<T>(files: Record<string, string | Buffer>, work: (directory: string) => T) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "stemform-functions-")));
  try {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(directory, path)), { recursive: true });
      writeFileSync(join(directory, path), content);
    }
    return await work(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

export function runStock(name: string, args: string[], directory: string, input = "") {
  return new Promise<string>((resolve, reject) => {
    const env = { HOME: directory, CHECKPOINT_DISABLE: "1", GOGC: "400" };
    const options = { cwd: directory, env, maxBuffer: 1 << 30, timeout: 100_000, killSignal: "SIGKILL" };
    const child = execFile(tool(name), args, options, (failure, stdout, stderr) =>
      failure ? reject(new Error(`${name} failed: ${stderr.slice(0, 3000)}`)) : resolve(stdout),
    );
    child.stdin.end(input);
  });
}

/** The members c0, c1 ... of a printed object or object type. */
function members(printed: string) {
  const parts = printed.replace(/\n\}\)?\s*$/, "").split(/\n(?: {2}"c(\d+)" = | {4}c(\d+): )/);
  const found = new Map<number, string>();
  for (let at = 1; at < parts.length; at += 3) found.set(Number(parts[at] ?? parts[at + 1]), parts[at + 2]);
  return found;
}

/** The value, whether it may be null, and what a sensitive value hides. */
const probe = (expression: string) =>
  `[for v in [${expression}] : [v, v == null, try(issensitive(jsonencode([v])) ? nonsensitive(jsonencode(v)) : "", "")]][0]`;

async function stockResults(name: string, expressions: string[], directory: string) {
  const define = (items: string[]) =>
    writeFileSync(join(directory, "main.tf"), `${PREAMBLE}\nlocals {\n cases = {\n${items.join("\n")}\n }\n}\n`);
  const ask = async (question: string) => members(await runStock(name, ["console", "-no-color"], directory, question));
  define(expressions.map((expression, index) => `c${index} = can(${expression})`));
  const verdicts = await ask("local.cases");
  if (verdicts.size !== expressions.length) throw new Error(`${name} judged only ${verdicts.size} of the cases`);
  define(expressions.flatMap((each, index) => (verdicts.get(index) === "false" ? [] : `c${index} = ${probe(each)}`)));
  const values = await ask("local.cases");
  if (values.size === 0) throw new Error(`${name} printed no values`);
  const types = await ask("type(local.cases)");
  return expressions.map((_, index) => (values.has(index) ? `${values.get(index)}\n${types.get(index)}` : "error"));
}

function ownResult(expression: string, scope: ReturnType<typeof scopeIn>) {
  const diagnostics = [];
  const value = evaluate(parse(probe(expression), diagnostics), scope, diagnostics);
  if (hasErrors(diagnostics)) return "error";
  const wrapped = objectValue([["c0", value]]);
  return `${members(displayValue(wrapped)).get(0)}\n${members(displayType(wrapped.type)).get(0)}`;
}

/** The expressions whose verdict, value, type, marks or unknowns are not what the stock tool's console shows. */
export function differences(expressions: string[], { files = {}, stock = "tofu" } = {}) {
  return inFolder(files, async (directory) => {
    const expected = await stockResults(stock, expressions, directory);
    const scope = scopeIn(directory);
    return expressions.flatMap((expression, index) => {
      const actual = ownResult(expression, scope);
      return actual === expected[index] ? [] : [{ expression, expected: expected[index], actual }];
    });
  });
}
