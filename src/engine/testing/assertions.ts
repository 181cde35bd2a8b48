import type { Condition, OutputConfig } from "../../config/model.ts";
import { referencesIn } from "../../config/references.ts";
import type { RunBlock } from "../../config/tests/model.ts";
import { type Diagnostics, error, hasErrors, type InvolvedValue } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import { withoutSharing } from "../../language/scopes.ts";
import type { Expression } from "../../syntax/tree.ts";
import { objectValue, UNKNOWN } from "../../values/construct.ts";
import { displayValue } from "../../values/display.ts";
import { withMarks } from "../../values/marks.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../../values/value.ts";
import { checkConditions } from "../evaluate/conditions.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { names } from "../evaluate/namespaces.ts";
import { finalValue } from "../evaluate/variable.ts";
import { type FileValues, prefixed } from "./file-values.ts";
import { type TestStatus, worstOf } from "./model.ts";

export interface Verdict {
  readonly status: TestStatus;
  readonly diagnostics: Diagnostics;
  /** What later blocks see as `run.NAME`. */
  readonly outputs: Value;
}

const FAILURE = { severity: "error", code: "failed-test-assertion", summary: "Test assertion failed" } as const;

const UNDECIDED = {
  severity: "error",
  summary: "Unknown condition value",
  detail:
    "The condition depends on a value that is not known until apply. Use command = apply, or give a resource's value in a mock or an override with override_during = plan.",
} as const;
const LONGEST_SIDE = 2000;

/** `extra` has the block's variables that the module does not declare. */
export async function checkAssertions(
  run: RunBlock,
  evaluator: Evaluator,
  file: FileValues,
  extra: ReadonlyMap<string, Value>,
): Promise<Verdict> {
  const scope = assertionScope(evaluator, file, extra);
  const statuses: TestStatus[] = ["pass"];
  const diagnostics: Diagnostics = [];
  for (const assertion of run.assertions) {
    const [status, found] = await evaluator.attempt(() => checkAssertion(assertion, scope, evaluator));
    statuses.push(status);
    diagnostics.push(...found);
  }
  const declared = evaluator.root.tree.module.outputs;
  const outputs = await evaluator.attempt(() =>
    objectValue(Array.from(declared, ([name, config]) => [name, outputOf(evaluator, config)])),
  );
  return { status: worstOf(statuses), diagnostics, outputs };
}

function checkAssertion(assertion: Condition, scope: Scope, evaluator: Evaluator): [TestStatus, Diagnostics] {
  const { condition, errorMessage } = assertion;
  const found: Diagnostics = [];
  for (const reference of [condition, errorMessage].flatMap((expression) => referencesIn(expression))) {
    if (reference.kind !== "block" || reference.block.mode !== "ephemeral") continue;
    const detail = "It is closed when the plan or apply ends. Assert on what was made from it.";
    found.push(error("Ephemeral resources cannot be asserted", detail, reference.range));
  }
  if (found.length > 0) return ["error", found];
  const { status } = checkConditions([assertion], scope, FAILURE, found, UNDECIDED);
  const mistakes = found.filter(({ code }) => code !== FAILURE.code);
  if (hasErrors(mistakes)) return ["error", mistakes];
  if (status === "pass") return ["pass", found];
  const sides = sidesOf(condition, scope, evaluator);
  return ["fail", found.map((each) => (each.code ? { ...each, values: [...(each.values ?? []), ...sides] } : each))];
}

/** Both sides of a failed `==`, written so that their types show: a list never equals a tuple. */
function sidesOf(condition: Expression, scope: Scope, evaluator: Evaluator): InvolvedValue[] {
  if (condition.kind !== "binary" || condition.operator !== "==") return [];
  const sides = [condition.left, condition.right].map((side) => evaluate(side, scope, []));
  if (sides.some(({ deepMarks }) => deepMarks !== 0)) return [];
  return sides.map((value, index) => {
    const text = evaluator.mask(displayValue(value)).replace(/\n\s*/g, " ");
    const statement = `is ${text.length > LONGEST_SIDE ? `${text.slice(0, LONGEST_SIDE)}...` : text}`;
    return { traversal: index === 0 ? "the left side" : "the right side", statement };
  });
}

/** The root module's scope, with `output.NAME`, `run.NAME` and the test's own variables. */
function assertionScope(evaluator: Evaluator, file: FileValues, extra: ReadonlyMap<string, Value>): Scope {
  const { root, context } = evaluator;
  const { variables, outputs } = root.tree.module;
  const inner = withoutSharing(root.scope());
  const variable = prefixed("var", (name, range, diagnostics) => {
    const config = variables.get(name);
    if (!config) return extra.get(name) ?? file.variable(name, range, diagnostics);
    const value = root.variable(config);
    if (value !== UNKNOWN) return value;
    // It failed its validation, as the block expected.
    return withMarks(finalValue(config, context.variables.get(name), []), config.sensitive ? SENSITIVE : 0);
  });
  const output = names("output", (name) => {
    const config = outputs.get(name);
    return config && outputOf(evaluator, config);
  });
  const own = new Map([
    ["var", variable],
    ["output", output],
    ["run", file.runs],
  ]);
  return {
    ...inner,
    variable: (name, range, diagnostics) => own.get(name) ?? inner.variable(name, range, diagnostics),
  };
}

/** A module that is meant to be called may have ephemeral outputs, which as a root it drops. */
function outputOf({ root }: Evaluator, config: OutputConfig): Value {
  return config.ephemeral ? withMarks(evaluate(config.expression, root.scope(), []), EPHEMERAL) : root.output(config);
}
