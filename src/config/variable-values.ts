import { join } from "node:path";
import { compareText } from "../addresses/text-order.ts";
import { type Diagnostics, error, hasErrors, warning } from "../diagnostics/diagnostic.ts";
import { locationOf, type Range } from "../diagnostics/range.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { evaluate } from "../language/evaluate.ts";
import { constantScope } from "../language/scopes.ts";
import { isJsonFile } from "../syntax/json-body.ts";
import { parseExpression, parseFile } from "../syntax/parse.ts";
import { withoutJsonTemplates } from "../syntax/static.ts";
import type { Attribute, Expression } from "../syntax/tree.ts";
import { stringValue } from "../values/construct.ts";
import { isPrimitiveType } from "../values/type-relations.ts";
import type { Value } from "../values/value.ts";
import { freeArguments } from "./decode/free-arguments.ts";
import type { Module, VariableConfig } from "./model.ts";
import { type ConfigReader, diskReader } from "./reader.ts";

export type VariableFlag =
  { readonly kind: "var"; readonly text: string } | { readonly kind: "file"; readonly path: string };

export interface VariableSources {
  readonly module: Module;
  readonly workingDirectory: string;
  readonly environment: Readonly<Record<string, string | undefined>>;
  /** `-var` and `-var-file`, in the order given. */
  readonly flags: readonly VariableFlag[];
}

export interface CollectedValue {
  /** Not yet converted to the variable's type. */
  readonly value: Value;
  readonly range?: Range | undefined;
  /** The file and line of a secret, in place of its range. */
  readonly place?: string | undefined;
}

const UNDECLARED_SHOWN = 2;

/** Later sources win: the environment, terraform.tfvars, *.auto.tfvars, then the flags. */
export function collectVariables(sources: VariableSources, diagnostics: Diagnostics): Map<string, CollectedValue> {
  const { variables } = sources.module;
  const reader = diskReader(sources.workingDirectory);
  const given = new Map<string, RawValue>();
  for (const name of variables.keys()) {
    const text = sources.environment[`TF_VAR_${name}`];
    if (text !== undefined) given.set(name, text);
  }
  const flags = [...automaticFiles(reader, "."), ...sources.flags];
  for (const [name, source] of readFlags(flags, sources.module, reader, diagnostics)) given.set(name, source);
  reportUndeclared(given, sources.module, diagnostics);
  const values = new Map<string, CollectedValue>();
  for (const [name, source] of given) {
    const variable = variables.get(name);
    if (variable) values.set(name, valueFor(variable, source, diagnostics));
  }
  return values;
}

/** The text of a `-var` or of the environment, or an argument in a file. What it means depends on the variable. */
export type RawValue = string | Attribute;

/** Later flags win. */
export function readFlags(
  flags: readonly VariableFlag[],
  { variables }: Module,
  reader: ConfigReader,
  diagnostics: Diagnostics,
): Map<string, RawValue> {
  const secret = [...variables.values()].some(isSecret);
  return new Map(
    flags.flatMap((flag): [string, RawValue][] => [
      ...(flag.kind === "var" ? splitFlag(flag.text, diagnostics) : readFile(flag.path, reader, secret, diagnostics)),
    ]),
  );
}

export function valueFor(variable: VariableConfig, source: RawValue, diagnostics: Diagnostics): CollectedValue {
  if (typeof source === "string") return { value: parseVariableText(variable, source, diagnostics) };
  const value = evaluateFor(variable, diagnostics, () => withoutJsonTemplates(source.expression));
  const { range } = source.expression;
  return isSecret(variable) ? { value, place: locationOf(range) } : { value, range };
}

/** Text from `-var`, the environment or a prompt. It is an expression only if the variable's type is not primitive. */
export function parseVariableText(variable: VariableConfig, text: string, diagnostics: Diagnostics): Value {
  if (!variable.typed || isPrimitiveType(variable.constraint.type)) return stringValue(text);
  const file = { name: `<value for var.${variable.name}>`, text };
  return evaluateFor(variable, diagnostics, (problems) => parseExpression(file, problems));
}

function isSecret({ sensitive, ephemeral }: VariableConfig): boolean {
  return sensitive || ephemeral;
}

/** A message shows its line of source, so one about a secret's value points to the declaration instead. */
function evaluateFor(
  variable: VariableConfig,
  diagnostics: Diagnostics,
  read: (problems: Diagnostics) => Expression,
): Value {
  const problems: Diagnostics = [];
  const value = evaluate(read(problems), constantScope(), problems);
  for (const problem of problems) {
    const where = problem.range ? ` at ${locationOf(problem.range)}` : "";
    const detail = `The value given${where} is not valid. It is not shown, because the variable is secret.`;
    const hidden = isSecret(variable) && problem.severity === "error";
    diagnostics.push(hidden ? error(problem.summary, detail, variable.range) : problem);
  }
  return value;
}

export function automaticFiles(reader: ConfigReader, directory: string): VariableFlag[] {
  const names = reader.list(directory) ?? [];
  return [
    ...["terraform.tfvars", "terraform.tfvars.json"].filter((name) => names.includes(name)),
    ...names.filter((name) => /\.auto\.tfvars(?:\.json)?$/.test(name)).sort(compareText),
  ].map((name) => ({ kind: "file", path: join(directory, name) }));
}

function splitFlag(text: string, diagnostics: Diagnostics): [string, string][] {
  const at = text.indexOf("=");
  if (at > 0 && text[at - 1] !== " ") return [[text.slice(0, at), text.slice(at + 1)]];
  diagnostics.push(error("Invalid -var option", 'Write it as -var "name=value", with no space before the "=".'));
  return [];
}

/** Where the file may hold a secret, a mistake is reported without its line of source. */
function readFile(
  path: string,
  reader: ConfigReader,
  secret: boolean,
  diagnostics: Diagnostics,
): Map<string, Attribute> {
  const problems: Diagnostics = [];
  const file = reader.read(path, problems);
  // As in OpenTofu, the text decides where the name does not, as with /dev/stdin.
  const json = isJsonFile(file) || (!path.endsWith(".tfvars") && file.text.trimStart().startsWith("{"));
  const body = parseFile(file, problems, json);
  for (const { type, labels, header } of body.blocks) {
    if (type !== "variable" || labels.length === 0) continue;
    const detail = `Variables are declared in .tf files. This file only sets them: ${labels[0]} = VALUE.`;
    problems.push(error("Variable declaration in .tfvars file", detail, header));
  }
  const attributes = hasErrors(problems) ? new Map() : freeArguments(body, problems);
  for (const problem of problems) {
    const { range } = problem;
    const where = range && `It is at ${locationOf(range)}. The line is not shown, because it may hold a secret.`;
    diagnostics.push(
      secret && where ? { ...problem, range: undefined, detail: `${problem.detail}\n${where}` } : problem,
    );
  }
  return attributes;
}

/** A file may serve several configurations, so a stray name in one is only a warning. Its value is never shown. */
function reportUndeclared(
  given: ReadonlyMap<string, string | Attribute>,
  { variables }: Module,
  diagnostics: Diagnostics,
): void {
  const summary = "Value for undeclared variable";
  let inFiles = 0;
  for (const [name, source] of given) {
    if (variables.has(name)) continue;
    const rest = `sets "${name}", but the root module declares no such variable.${didYouMean(name, variables.keys())}`;
    if (typeof source === "string") diagnostics.push(error(summary, `-var ${rest}`));
    else if (++inFiles <= UNDECLARED_SHOWN)
      diagnostics.push(warning(summary, `${locationOf(source.nameRange)} ${rest}`));
  }
  if (inFiles <= UNDECLARED_SHOWN) return;
  const detail = `The variable files set ${inFiles - UNDECLARED_SHOWN} more that the root module does not declare.`;
  diagnostics.push(warning("Values for undeclared variables", detail));
}
