import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { BackendConfig } from "../config/model.ts";
import { type Diagnostics, fail, messageOf, throwIfErrors } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../language/evaluate.ts";
import { constantScope } from "../language/scopes.ts";
import { justAttributes } from "../syntax/content.ts";
import { parseExpression, parseFile } from "../syntax/parse.ts";
import { decodeSource } from "../syntax/source.ts";
import type { Body } from "../syntax/tree.ts";
import { stringValue } from "../values/construct.ts";
import { isPrimitiveType } from "../values/type-relations.ts";
import { argumentsOf, isNested } from "./arguments.ts";
import { type BackendChoice, chooseBackend, type GivenArgument } from "./settings.ts";

/** The `backend` block, with each of init's `-backend-config` options laid over it in turn. */
export function declaredBackend(
  { type, body, range }: BackendConfig,
  overrides: readonly string[],
  workingDirectory: string,
): BackendChoice {
  const known = argumentsOf(type, range);
  const diagnostics: Diagnostics = [];
  const overridden = overrides.flatMap((override): GivenArgument[] => {
    const equals = override.indexOf("=");
    if (equals < 0) return argumentsIn(readBody(override, workingDirectory, diagnostics), diagnostics);
    const name = override.slice(0, equals).trim();
    const text = override.slice(equals + 1);
    const shape = known.get(name)?.shape;
    if (!shape || (!isNested(shape) && isPrimitiveType(shape))) return [{ name, value: stringValue(text) }];
    const expression = parseExpression({ name: `<value of -backend-config ${name}>`, text }, diagnostics);
    return [{ name, value: evaluate(expression, constantScope(), diagnostics) }];
  });
  const given = [...argumentsIn(body, diagnostics), ...overridden];
  throwIfErrors(diagnostics);
  return chooseBackend(type, given, range);
}

function argumentsIn(body: Body, diagnostics: Diagnostics): GivenArgument[] {
  return [...justAttributes(body, diagnostics)].map(([name, { expression, range }]) => ({
    name,
    value: evaluate(expression, constantScope(), diagnostics),
    range,
  }));
}

function readBody(path: string, workingDirectory: string, diagnostics: Diagnostics): Body {
  let bytes: Buffer;
  try {
    bytes = readFileSync(resolve(workingDirectory, path));
  } catch (cause) {
    fail("Failed to read file", `-backend-config takes NAME=VALUE or a file of arguments: ${messageOf(cause)}`);
  }
  return parseFile(decodeSource(path, bytes, diagnostics), diagnostics);
}
