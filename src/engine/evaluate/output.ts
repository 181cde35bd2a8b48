import { modulePrefix } from "../../config/graph/model.ts";
import type { OutputConfig } from "../../config/model.ts";
import { type Diagnostics, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import { applyConstraint } from "../../language/type-constraint.ts";
import { NULL, UNKNOWN, unknownValue } from "../../values/construct.ts";
import { whyUnstorable } from "../../values/limits.ts";
import { withMarks } from "../../values/marks.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../../values/value.ts";
import { checkConditions } from "./conditions.ts";
import type { ModuleInstance } from "./module-instance.ts";

export function outputValue(module: ModuleInstance, config: OutputConfig, diagnostics: Diagnostics): Value {
  const { evaluator } = module;
  const marks = (config.sensitive ? SENSITIVE : 0) | (config.ephemeral ? EPHEMERAL : 0);
  if (module.givenOutputs) return withMarks(module.givenOutputs.get(config.name) ?? NULL, marks);
  const scope = module.scope();
  const refuse = (summary: string, detail: string): Value => {
    diagnostics.push(error(summary, detail, config.range));
    return UNKNOWN;
  };
  if (config.preconditions.length > 0 && !evaluator.phase.destroying) {
    const name = `output.${config.name}`;
    const subject = { kind: "output", block: modulePrefix(module.tree) + name, address: module.qualify(name) } as const;
    const summary = "Module output value precondition failed";
    const failure = { severity: evaluator.conditionSeverity, summary, address: module.caller && subject.address };
    const outcome = checkConditions(config.preconditions, scope, { ...failure, checked: subject.address }, diagnostics);
    evaluator.checks.report(subject, "precondition", outcome);
    if (hasErrors(diagnostics)) return UNKNOWN;
  }
  let value = evaluate(config.expression, scope, diagnostics);
  if (config.constraint) {
    const converted = applyConstraint(value, config.constraint);
    if ("error" in converted)
      return refuse("Invalid output value", `The value does not suit its type: ${converted.error}.`);
    value = converted.value;
  }
  if (value.deepMarks & EPHEMERAL && !config.ephemeral) {
    const remedy = module.caller ? "Declare it with ephemeral = true." : "A root output is kept in state.";
    return refuse("Ephemeral value not allowed", `This output holds an ephemeral value. ${remedy}`);
  }
  if (value.deepMarks & SENSITIVE && !config.sensitive && !module.caller) {
    if (config.ephemeral) {
      const detail = "A root output is kept in state, so it cannot be ephemeral. Remove this output.";
      return refuse("Ephemeral output not allowed", detail);
    }
    return refuse(
      "Output refers to sensitive values",
      "If it is meant to export a secret, add sensitive = true to it.",
    );
  }
  // The state holds no null output.
  if (config.ephemeral && !module.caller) return NULL;
  const unstorable = module.caller ? undefined : whyUnstorable(value);
  if (unstorable) return refuse("Value cannot be stored", `This output ${unstorable}.`);
  // Whether a reader may keep it is for the plan to say: that reader may have no instances.
  if (config.ephemeral && evaluator.validating) return unknownValue(value.type);
  return withMarks(value, marks);
}
