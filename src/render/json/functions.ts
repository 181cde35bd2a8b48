import type { ProviderFunction } from "../../engine/ports/provider.ts";
import { type FunctionDefinition, FunctionError } from "../../language/function.ts";
import { builtinFunction, builtinFunctionNames } from "../../language/functions.ts";
import { unknownValue } from "../../values/construct.ts";
import { stringifyJson } from "../../values/json.ts";
import { BOOL, DYNAMIC, type Type } from "../../values/type.ts";
import { functionJson } from "./schemas.ts";

/** These take expressions, so the evaluator has them and the table of functions does not. */
const SPECIAL_FORMS: Readonly<Record<string, ProviderFunction>> = {
  can: { parameters: [{ name: "expression", type: DYNAMIC }], returns: BOOL },
  try: { parameters: [], variadic: { name: "expressions", type: DYNAMIC }, returns: DYNAMIC },
  convert: {
    parameters: [
      { name: "value", type: DYNAMIC, allowNull: true },
      { name: "type", type: DYNAMIC },
    ],
    returns: DYNAMIC,
  },
};

/** Terraform 0.11's, which old modules may still call and which no editor should offer. */
const RETIRED = ["list", "map"];

/** What `metadata functions -json` prints. */
export function functionsJson(): string {
  const signatures = builtinFunctionNames().flatMap((name) => {
    const definition = builtinFunction(name);
    const signature = SPECIAL_FORMS[name] ?? (definition && { ...definition, returns: returnType(definition) });
    return signature && !RETIRED.includes(name) ? [[name, functionJson(signature)] as const] : [];
  });
  const namespaced = signatures.map(([name, json]) => [`core::${name}`, json] as const);
  return stringifyJson({ format_version: "1.0", function_signatures: new Map([...signatures, ...namespaced]) });
}

/** As far as the parameters' types decide it. */
function returnType({ returns, parameters, variadic }: FunctionDefinition): Type {
  if (typeof returns !== "function") return returns;
  const all = variadic ? [...parameters, variadic] : parameters;
  if (all.some(({ type, allowDynamic }) => type.kind === "dynamic" && !allowDynamic)) return DYNAMIC;
  try {
    return returns(all.map(({ type }) => unknownValue(type)));
  } catch (cause) {
    if (cause instanceof FunctionError) return DYNAMIC;
    throw cause;
  }
}
