import { type Diagnostic, type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { locationOf, type SourceFile } from "../../diagnostics/range.ts";
import { parseTemplate } from "../../syntax/parse.ts";
import { isIdentifier } from "../../syntax/token.ts";
import type { Expression } from "../../syntax/tree.ts";
import { evaluatedChildren } from "../../syntax/walk.ts";
import { withMarks } from "../../values/marks.ts";
import { quote } from "../../values/quote.ts";
import { DYNAMIC } from "../../values/type.ts";
import { isMapping, type Value } from "../../values/value.ts";
import { evaluate } from "../evaluate.ts";
import { type FunctionContext, FunctionError, type FunctionSource } from "../function.ts";
import type { Scope } from "../scope.ts";
import { argumentAt, outerMarks, textAt, wrongType } from "./arguments.ts";
import { readTextFile } from "./file-reading.ts";
import { dynamic, type Family, MARKED, text } from "./signature.ts";

interface Template {
  readonly expression: Expression;
  /** The variables that it reads, each with its first use. */
  readonly variables: ReadonlyMap<string, Expression>;
}

/** Not a FunctionError, so that it passes through every level at once. */
class TooDeep extends Error {}

const MAX_DEPTH = 1024;
const MAX_CACHED = 200;
const parsed = new Map<string, Template & { readonly name: string }>();
let depth = 0;

export const TEMPLATE_FUNCTIONS: Family = {
  templatefile: {
    parameters: [text("path", MARKED), dynamic("vars")],
    returns: DYNAMIC,
    call(args, _type, context, functions) {
      const path = argumentAt(args, 0);
      if (path.kind !== "string") throw wrongType(path, "a string", 0);
      const file = { name: path.marks ? "template" : path.value, text: readTextFile(path, context.files) };
      return render(file, args, context, functions);
    },
  },
  templatestring: {
    parameters: [text("template", MARKED), dynamic("vars", MARKED)],
    returns: DYNAMIC,
    call: (args, _type, context, functions) =>
      render({ name: "template", text: textAt(args, 0) }, args, context, functions),
  },
};

function render(file: SourceFile, args: readonly Value[], context: FunctionContext, functions?: FunctionSource): Value {
  const variables = argumentAt(args, 1);
  if (!isMapping(variables)) throw wrongType(variables, "a map or an object", 1);
  const secret = outerMarks(args) !== 0;
  const { expression, variables: needed } = parse(file, secret);
  for (const name of variables.entries.keys()) {
    if (!isIdentifier(name)) {
      throw new FunctionError("each key must be a name: a letter, then letters, digits, dashes or underscores", 1);
    }
  }
  for (const [name, use] of needed) {
    if (variables.entries.has(name)) continue;
    throw new FunctionError(`lacks ${secret ? "a variable" : quote(name)}, which ${locationOf(use.range)} uses`, 1);
  }
  const diagnostics: Diagnostics = [];
  const scope: Scope = {
    variable: (name) => variables.entries.get(name),
    function: (name) => functions?.function(name),
    context,
  };
  const result = nested(() => {
    const value = evaluate(expression, scope, diagnostics);
    // The stack may run out before the limit is reached.
    if (depth > 1 && diagnostics.some(({ code }) => code === "expression-too-complex")) throw new TooDeep();
    return value;
  });
  failOnErrors(diagnostics, secret);
  return withMarks(result, outerMarks(args));
}

function nested(work: () => Value): Value {
  if (depth > MAX_DEPTH) throw new TooDeep();
  depth++;
  try {
    return work();
  } catch (cause) {
    const tooDeep = cause instanceof TooDeep;
    throw tooDeep && depth === 1 ? new FunctionError("templates include each other too deeply, or without end") : cause;
  } finally {
    depth--;
  }
}

/** A block with many instances renders one template many times. */
function parse({ name, text: source }: SourceFile, secret: boolean): Template {
  const cached = parsed.get(source);
  if (cached?.name === name) return cached;
  const diagnostics: Diagnostics = [];
  const expression = parseTemplate({ name, text: source.replace(/^\ufeff/, "") }, diagnostics);
  failOnErrors(diagnostics, secret);
  const variables = new Map<string, Expression>();
  collectVariables(expression, [], variables);
  if (parsed.size >= MAX_CACHED) parsed.clear();
  parsed.set(source, { name, expression, variables });
  return { expression, variables };
}

function collectVariables(node: Expression, bound: readonly unknown[], found: Map<string, Expression>): void {
  if (node.kind === "variable" && !bound.includes(node.name) && !found.has(node.name)) found.set(node.name, node);
  for (const child of evaluatedChildren(node)) {
    const inLoop = node.kind === "for" && child !== node.collection;
    collectVariables(child, inLoop ? [...bound, node.keyName, node.valueName] : bound, found);
  }
}

/** The error of a function that read other source text. Details may quote that text, so a secret one has none. */
export function failOnErrors(diagnostics: readonly Diagnostic[], secret: boolean): void {
  if (!hasErrors(diagnostics)) return;
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const lines = errors.map(
    ({ range, summary, detail }) => `${range ? `${locationOf(range)}: ` : ""}${summary}${secret ? "" : `; ${detail}`}`,
  );
  throw new FunctionError([...new Set(lines)].slice(0, 5).join("\n").replace(/\.$/, ""));
}
