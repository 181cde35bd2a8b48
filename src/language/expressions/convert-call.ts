import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Expression } from "../../syntax/tree.ts";
import { NULL } from "../../values/construct.ts";
import { convert, describeFailure } from "../../values/convert.ts";
import { DYNAMIC } from "../../values/type.ts";
import { withoutOptional } from "../../values/type-relations.ts";
import { applyDefaults } from "../defaults.ts";
import { type FunctionDefinition, FunctionError } from "../function.ts";
import { parseTypeConstraint } from "../type-constraint.ts";

/** The second argument of `convert` is a type and not a value, so each call is a function of the first alone. */
export function converterTo(typeExpression: Expression, diagnostics: Diagnostics): FunctionDefinition {
  const { type, defaults } = parseTypeConstraint(typeExpression, diagnostics);
  return {
    parameters: [{ name: "value", type: DYNAMIC, allowNull: true, allowDynamic: true }],
    returns: withoutOptional(type),
    call([value = NULL]) {
      const result = convert(value, type);
      if ("error" in result) throw new FunctionError(describeFailure(result), 0);
      // Unlike a variable, it converts first and fills in defaults after.
      return defaults ? applyDefaults(result.value, defaults) : result.value;
    },
  };
}
