import { callFunction } from "../../language/call.ts";
import { type FunctionContext, FunctionError, NO_FILES } from "../../language/function.ts";
import { TERRAFORM_PROVIDER_FUNCTIONS } from "../../language/functions/tfvars.ts";
import { DYNAMIC } from "../../values/type.ts";
import type { BuiltinParts } from "./provider.ts";

/** A provider's functions are pure: they see no files and no clock. */
const ISOLATED: FunctionContext = {
  files: NO_FILES,
  applying: false,
  planTimestamp: undefined,
};

export const TERRAFORM_FUNCTIONS: NonNullable<BuiltinParts["functions"]> = {
  functionNames: () => [...TERRAFORM_PROVIDER_FUNCTIONS.keys()].sort(),
  function(name) {
    const found = TERRAFORM_PROVIDER_FUNCTIONS.get(name);
    if (!found) return undefined;
    const { parameters, variadic, returns } = found;
    return { parameters, variadic, returns: typeof returns === "function" ? DYNAMIC : returns };
  },
  async callFunction(name, args) {
    const found = TERRAFORM_PROVIDER_FUNCTIONS.get(name);
    if (!found) return { error: `there is no function ${name}`, argument: undefined };
    try {
      return { value: callFunction(found, args, ISOLATED) };
    } catch (cause) {
      if (cause instanceof FunctionError) return { error: cause.message, argument: cause.argument };
      throw cause;
    }
  },
};
