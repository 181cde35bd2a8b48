import { modulePrefix } from "../../config/graph/model.ts";
import type { VariableConfig } from "../../config/model.ts";
import { type Diagnostics, error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import { locationOf } from "../../diagnostics/range.ts";
import { evaluate } from "../../language/evaluate.ts";
import { applyConstraint } from "../../language/type-constraint.ts";
import { flattened, mayBeSpliced } from "../../schema/flat-list.ts";
import { FLAT_LIST, legacyWarning } from "../../syntax/legacy.ts";
import type { Expression } from "../../syntax/tree.ts";
import { UNKNOWN, unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { formatPath } from "../../values/path.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../../values/value.ts";
import type { GivenVariable } from "../model/context.ts";
import { checkConditions } from "./conditions.ts";
import type { ModuleInstance } from "./module-instance.ts";

export function variableValue(module: ModuleInstance, config: VariableConfig, diagnostics: Diagnostics): Value {
  const { evaluator } = module;
  const marks = (config.sensitive ? SENSITIVE : 0) | (config.ephemeral ? EPHEMERAL : 0);
  const given = givenValue(module, config, diagnostics);
  const isSet = given !== undefined && given.value.kind !== "null" && given.value !== UNKNOWN;
  if (config.deprecated && isSet && (module.caller?.parent ?? module).warnsOfDeprecations()) {
    diagnostics.push(
      warning(
        "Deprecated variable got a value",
        config.deprecated,
        config.sensitive ? config.range : (given.range ?? config.range),
      ),
    );
  }
  const value = withMarks(finalValue(config, given, diagnostics), marks);
  if (config.validations.length > 0 && !hasErrors(diagnostics)) checkValidations(module, config, value, diagnostics);
  if (!evaluator.validating) return value;
  // A module must be valid for any input, not only for the one that this caller gives.
  const anyValue = applyConstraint(UNKNOWN, config.constraint);
  return withMarks(unknownValue("value" in anyValue ? anyValue.value.type : UNKNOWN.type), marks);
}

/** A caller's bad value is reported at the call, unless that line may hold a secret. */
function checkValidations(
  module: ModuleInstance,
  config: VariableConfig,
  value: Value,
  diagnostics: Diagnostics,
): void {
  const name = `var.${config.name}`;
  const subject = { kind: "var", block: modulePrefix(module.tree) + name, address: module.qualify(name) } as const;
  const scope = module.scope({ variable: { name: config.name, value } });
  const summary = "Invalid value for variable";
  const failure = {
    severity: "error",
    code: "failed-validation",
    summary,
    address: module.caller && subject.address,
    checked: subject.address,
  } as const;
  const found: Diagnostics = [];
  module.evaluator.checks.report(subject, "validation", checkConditions(config.validations, scope, failure, found));
  const argument = value.deepMarks === 0 ? module.tree.call?.inputs.get(config.name)?.range : undefined;
  for (const each of found) {
    const rule = each.code === failure.code && argument ? each.range : undefined;
    const detail = rule && `${each.detail}\n\nThe rule is at ${locationOf(rule)}.`;
    diagnostics.push(detail ? { ...each, detail, range: argument } : each);
  }
}

function givenValue(
  module: ModuleInstance,
  config: VariableConfig,
  diagnostics: Diagnostics,
): GivenVariable | undefined {
  const { caller, evaluator } = module;
  if (!caller) return evaluator.validating ? { value: UNKNOWN } : evaluator.context.variables.get(config.name);
  const expression = module.tree.call?.inputs.get(config.name);
  if (!expression) return undefined;
  const value = evaluate(expression, caller.scope(module.key), diagnostics);
  if (value.deepMarks & EPHEMERAL && !config.ephemeral) {
    const detail = `var.${config.name} can be kept in state. To give it an ephemeral value, declare it with ephemeral = true.`;
    diagnostics.push(error("Ephemeral value not allowed", detail, expression.range));
  }
  return { value: withOldLists(config, expression, value, diagnostics), range: expression.range };
}

/** `["${a_list}"]` is the list for a variable from Terraform 0.11, and for one that takes no list within a list. */
function withOldLists(config: VariableConfig, expression: Expression, given: Value, diagnostics: Diagnostics): Value {
  const { constraint, oldList } = config;
  const flat = flattened(expression, given, constraint.type);
  const fits = (value: Value): boolean => "value" in applyConstraint(value, constraint);
  const isOld = flat && (oldList || (!fits(given) && fits(flat)));
  if (isOld) diagnostics.push(legacyWarning(FLAT_LIST, expression.range));
  if (oldList && mayBeSpliced(expression, given)) return withMarks(unknownValue(constraint.type), given.deepMarks);
  return isOld ? flat : given;
}

export function finalValue(config: VariableConfig, given: GivenVariable | undefined, diagnostics: Diagnostics): Value {
  const range = config.sensitive ? config.range : (given?.range ?? config.range);
  const place = given?.place ?? (config.sensitive && given?.range ? locationOf(given.range) : undefined);
  const source = place ? `\nIt is set at ${place}. The line is not shown, because the variable is secret.` : "";
  const refuse = (summary: string, detail: string): Value => {
    diagnostics.push(error(summary, detail + source, range));
    return UNKNOWN;
  };
  if (!given) {
    const detail = `var.${config.name} has no default. Set it with -var, -var-file or TF_VAR_${config.name}.`;
    return config.default ?? refuse("No value for required variable", detail);
  }
  const converted = applyConstraint(given.value, config.constraint);
  if ("error" in converted) {
    const hidden = config.sensitive || given.value.deepMarks !== 0;
    const where = hidden ? "" : formatPath(converted.path);
    return refuse(
      "Invalid value for input variable",
      `The value does not suit var.${config.name}${where}: ${converted.error}.`,
    );
  }
  if (converted.value.kind !== "null" || config.nullable) return converted.value;
  return (
    config.default ?? refuse("Required variable not set", `var.${config.name} has no default and may not be null.`)
  );
}
