import type { FunctionDefinition } from "./function.ts";
import { ASSUMPTION_FUNCTIONS } from "./functions/assumptions.ts";
import { CONVERSION_FUNCTIONS } from "./functions/conversion.ts";
import { CRYPTO_FUNCTIONS } from "./functions/crypto.ts";
import { DATA_FUNCTIONS } from "./functions/data-formats.ts";
import { ENCODING_FUNCTIONS } from "./functions/encoding.ts";
import { FILE_FUNCTIONS } from "./functions/files.ts";
import { FORMAT_FUNCTIONS } from "./functions/format.ts";
import { LIST_FUNCTIONS } from "./functions/lists.ts";
import { MAP_FUNCTIONS } from "./functions/maps.ts";
import { NETWORK_FUNCTIONS } from "./functions/network.ts";
import { NUMBER_FUNCTIONS } from "./functions/numbers.ts";
import { REGEX_FUNCTIONS } from "./functions/regex.ts";
import { SEARCH_FUNCTIONS } from "./functions/search.ts";
import { SET_FUNCTIONS } from "./functions/sets.ts";
import { STRING_FUNCTIONS } from "./functions/strings.ts";
import { TEMPLATE_FUNCTIONS } from "./functions/templates.ts";
import { TIME_FUNCTIONS } from "./functions/time.ts";

/** These take expressions rather than values, so the evaluator has them. */
const SPECIAL_FORMS = ["can", "convert", "try"];
const NAMESPACE = "core::";

let table: ReadonlyMap<string, FunctionDefinition> | undefined;

export function builtinFunction(name: string): FunctionDefinition | undefined {
  return definitions().get(name.startsWith(NAMESPACE) ? name.slice(NAMESPACE.length) : name);
}

export function builtinFunctionNames(): string[] {
  return [...definitions().keys(), ...SPECIAL_FORMS].sort();
}

function definitions(): ReadonlyMap<string, FunctionDefinition> {
  table ??= new Map(
    [
      ASSUMPTION_FUNCTIONS,
      CONVERSION_FUNCTIONS,
      CRYPTO_FUNCTIONS,
      DATA_FUNCTIONS,
      ENCODING_FUNCTIONS,
      FILE_FUNCTIONS,
      FORMAT_FUNCTIONS,
      LIST_FUNCTIONS,
      MAP_FUNCTIONS,
      NETWORK_FUNCTIONS,
      NUMBER_FUNCTIONS,
      REGEX_FUNCTIONS,
      SEARCH_FUNCTIONS,
      SET_FUNCTIONS,
      STRING_FUNCTIONS,
      TIME_FUNCTIONS,
      TEMPLATE_FUNCTIONS,
    ].flatMap((family) => Object.entries(family)),
  );
  return table;
}
