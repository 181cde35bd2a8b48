import type { Reference, VariableConfig } from "../../config/model.ts";
import { referencesIn } from "../../config/references.ts";
import type { TestFile } from "../../config/tests/model.ts";
import { type RawValue, valueFor } from "../../config/variable-values.ts";
import { type Diagnostics, error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { evaluate } from "../../language/evaluate.ts";
import { builtinFunction, builtinFunctionNames } from "../../language/functions.ts";
import type { Namespace, Scope } from "../../language/scope.ts";
import { constantScope } from "../../language/scopes.ts";
import { parseExpression } from "../../syntax/parse.ts";
import { withoutJsonTemplates } from "../../syntax/static.ts";
import type { Expression } from "../../syntax/tree.ts";
import { stringValue, UNKNOWN } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../../values/value.ts";
import { names } from "../evaluate/namespaces.ts";
import { finalValue } from "../evaluate/variable.ts";
import type { GivenVariable } from "../model/context.ts";
import { Secrets } from "../secrets/secrets.ts";
import type { TestSetting } from "./model.ts";

/** `run.NAME`, `output.NAME` and `check.NAME` read as references to resources of those types. */
export function namedBy(reference: Reference, prefix: "run" | "output" | "check"): string | undefined {
  const isIt = reference.kind === "block" && reference.block.mode === "managed" && reference.block.type === prefix;
  return isIt ? reference.block.name : undefined;
}

/** A prefix whose `find` reports for itself that a name is missing. */
export function prefixed(
  prefix: string,
  find: (name: string, range: Range, diagnostics: Diagnostics) => Value,
): Namespace {
  return {
    ...names(prefix, () => undefined),
    attribute: find,
    index: (key, range, diagnostics) => (key.kind === "string" ? find(key.value, range, diagnostics) : undefined),
  };
}

/** What a test file's own expressions see: its variables, and the outputs of the blocks that have run. */
export class FileValues {
  readonly scope: Scope;
  readonly runs: Namespace;
  readonly secrets = new Secrets();
  private readonly variables = new Map<string, GivenVariable>();
  private readonly outputs = new Map<string, Value>();

  constructor(
    private readonly file: TestFile,
    private readonly setting: Pick<TestSetting, "given" | "context">,
  ) {
    this.runs = prefixed("run", (name, range, diagnostics) => this.outputsOf(name, range, diagnostics));
    const variables = prefixed("var", (name, range, diagnostics) => this.variable(name, range, diagnostics));
    this.scope = {
      context: { files: setting.context.files, applying: true, planTimestamp: undefined },
      function: builtinFunction,
      functionNames: builtinFunctionNames,
      variable: (name, range, diagnostics) => {
        if (name === "var" || name === "run") return name === "var" ? variables : this.runs;
        const detail = "Outside an assert block, a test file can refer only to var.NAME and run.NAME.OUTPUT.";
        diagnostics.push(error("Invalid reference", detail, range));
        return UNKNOWN;
      },
    };
  }

  /** The value is wholly known, unless there is an error. */
  evaluate(expression: Expression, diagnostics: Diagnostics): Value {
    const own: Diagnostics = [];
    const value = evaluate(expression, this.scope, own);
    this.secrets.collect(value);
    if (!value.whollyKnown && !hasErrors(own)) {
      const source = referencesIn(expression).find((reference) => namedBy(reference, "run"));
      const detail = "This is not known, because the run block that it comes from only plans. Let that block apply.";
      own.push(error("Reference to unknown value", detail, source?.range ?? expression.range));
    }
    diagnostics.push(...own);
    return value;
  }

  /** Works out one of the file's variables, once all that it refers to is there. */
  define(name: string, diagnostics: Diagnostics): void {
    const expression = this.file.variables.get(name);
    const declared = this.file.declarations.get(name);
    if (expression)
      this.variables.set(name, { value: this.evaluate(expression, diagnostics), range: expression.range });
    if (!declared) return;
    const marks = (declared.sensitive ? SENSITIVE : 0) | (declared.ephemeral ? EPHEMERAL : 0);
    const value = withMarks(finalValue(declared, this.fromOutside(declared, diagnostics), diagnostics), marks);
    this.secrets.collect(value);
    this.variables.set(name, { value, range: declared.range });
  }

  setOutputs(run: string, outputs: Value): void {
    this.outputs.set(run, outputs);
  }

  /** What a module's variable gets where its `run` block does not set it. */
  inherited(variable: VariableConfig, diagnostics: Diagnostics): GivenVariable | undefined {
    return this.variables.get(variable.name) ?? this.fromOutside(variable, diagnostics);
  }

  variable(name: string, range: Range, diagnostics: Diagnostics): Value {
    const defined = this.variables.get(name);
    if (defined) return defined.value;
    const raw = this.setting.given.get(name);
    if (raw === undefined) {
      const hint = didYouMean(name, [...this.file.variables.keys(), ...this.file.declarations.keys()]);
      const detail = `Neither this file nor the command line sets var.${name}.${hint}`;
      diagnostics.push(error("Reference to unavailable variable", detail, range));
      return UNKNOWN;
    }
    const detail = `var.${name} is set from outside. Give it a variable block in this file, which says what type it has.`;
    diagnostics.push(warning("Variable referenced without definition", detail, range));
    return untyped(raw, diagnostics);
  }

  private fromOutside(variable: VariableConfig, diagnostics: Diagnostics): GivenVariable | undefined {
    const raw = this.setting.given.get(variable.name);
    return raw === undefined ? undefined : valueFor(variable, raw, diagnostics);
  }

  private outputsOf(name: string, range: Range, diagnostics: Diagnostics): Value {
    const outputs = this.outputs.get(name);
    if (outputs) return outputs;
    const others = this.file.runs.map((run) => run.name);
    const detail = others.includes(name)
      ? `run "${name}" has not finished. Within a block, its own outputs are output.NAME.`
      : `This file has no run "${name}".${didYouMean(name, others)}`;
    diagnostics.push(error("Reference to unknown run block", detail, range));
    return UNKNOWN;
  }
}

/** With no declaration to go by, text is an expression if it reads as a constant one. */
function untyped(raw: RawValue, diagnostics: Diagnostics): Value {
  if (typeof raw !== "string") return evaluate(withoutJsonTemplates(raw.expression), constantScope(), diagnostics);
  const problems: Diagnostics = [];
  const value = evaluate(parseExpression({ name: "<value>", text: raw }, problems), constantScope(), problems);
  return hasErrors(problems) ? stringValue(raw) : value;
}
