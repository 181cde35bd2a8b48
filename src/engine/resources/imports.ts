import { formatInstance, formatKey } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import { importsInto } from "../../config/imports.ts";
import type { ImportConfig, ModuleTree } from "../../config/model.ts";
import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { evaluate, evaluateAs } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import { withVariables } from "../../language/scopes.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { staticExpression } from "../../syntax/static.ts";
import type { Expression } from "../../syntax/tree.ts";
import { numberValue, objectValue, stringValue } from "../../values/construct.ts";
import { toSafeInteger } from "../../values/number.ts";
import { STRING } from "../../values/type.ts";
import { EPHEMERAL, isMapping, isSequence, type Value } from "../../values/value.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { memo } from "../model/maps.ts";
import type { ImportTarget } from "./calls/import.ts";

export interface WantedImport {
  readonly by: ImportTarget;
  readonly range: Range;
}

/** The `import` blocks for one resource, by the address of each instance. A caller's block wins over its module's. */
export function importsFor(evaluator: Evaluator, node: BlockNode, diagnostics: Diagnostics): Map<string, WantedImport> {
  const wanted = new Map<string, WantedImport>();
  const owners = new Map<string, ModuleTree>();
  for (const { config, tree } of importsInto(node)) {
    const places = evaluator
      .instancesOf(tree)
      .flatMap((module) => scopesOf(config, module.scope(), diagnostics).map((scope) => ({ module, scope })));
    for (const { module, scope } of places) {
      const address = parseInstanceAddress(
        module.qualify(addressText(staticExpression(config.to), scope, diagnostics)),
      );
      const by = targetOf(config, scope, diagnostics);
      if (!address || !by) continue;
      const id = formatInstance(address);
      if (memo(owners, id, () => tree) !== tree) continue;
      if (wanted.has(id))
        diagnostics.push(error("Duplicate import configuration", `${id} is imported twice.`, config.range));
      wanted.set(id, { by, range: config.range });
    }
  }
  return wanted;
}

export function reportImportWithoutTarget(address: string, range: Range, diagnostics: Diagnostics): void {
  const detail = `${address} is not in the configuration. Declare it${/^module\.|\[/.test(address) ? "" : ', or have it written by "stemform plan -generate-config-out=FILE"'}.`;
  diagnostics.push(error("Configuration for import target does not exist", detail, range));
}

/** Unlike a resource's, an import's `for_each` also takes a list and, as in Terraform, null. */
function scopesOf({ forEach }: ImportConfig, scope: Scope, diagnostics: Diagnostics): Scope[] {
  if (!forEach) return [scope];
  const value = evaluate(forEach, scope, diagnostics);
  const each = (key: Value, item: Value): Scope =>
    withVariables(
      scope,
      new Map([
        [
          "each",
          objectValue([
            ["key", key],
            ["value", item],
          ]),
        ],
      ]),
    );
  if (!value.marks && value.kind === "null") return [];
  if (!value.marks && isMapping(value)) return Array.from(value.entries, ([key, item]) => each(stringValue(key), item));
  if (!value.marks && isSequence(value) && value.whollyKnown) {
    return value.items.map((item, index) => each(value.kind === "set" ? item : numberValue(index), item));
  }
  const detail = "It must be a collection that is known while planning, and not sensitive.";
  diagnostics.push(error("Invalid for_each argument", detail, forEach.range));
  return [];
}

function addressText(expression: Expression, scope: Scope, diagnostics: Diagnostics): string {
  if (expression.kind === "variable") return expression.name;
  if (expression.kind === "attribute")
    return `${addressText(expression.source, scope, diagnostics)}.${expression.name}`;
  if (expression.kind !== "index") return "";
  const value = evaluate(expression.key, scope, diagnostics);
  const key = value.kind === "string" ? value.value : value.kind === "number" ? toSafeInteger(value.value) : undefined;
  if (key === undefined || value.marks) {
    const detail = "A key must be a string or a whole number that is known while planning, and not sensitive.";
    diagnostics.push(error("Invalid import address", detail, expression.key.range));
  }
  return addressText(expression.source, scope, diagnostics) + formatKey(key);
}

function targetOf({ id, identity }: ImportConfig, scope: Scope, diagnostics: Diagnostics): ImportTarget | undefined {
  const expression = id ?? identity;
  if (!expression) return undefined;
  const value = id ? evaluateAs(id, STRING, scope, diagnostics) : evaluate(expression, scope, diagnostics);
  const fault = faultOf(value);
  if (fault) {
    diagnostics.push(error(`Invalid import ${id ? "id" : "identity"} argument`, fault, expression.range));
    return undefined;
  }
  if (value.kind !== "string") return { identity: value };
  if (value.value !== "") return { id: value.value };
  const detail =
    "Nothing is imported, as in OpenTofu; Terraform refuses it. To import only sometimes, give the block a for_each.";
  diagnostics.push(warning("Empty import id", detail, expression.range));
  return undefined;
}

/** A secret cannot be kept here: the provider hands it back as the object's ordinary attributes. */
function faultOf(value: Value): string | undefined {
  const exposure = "but it would be shown and stored as part of the imported object";
  if (value.deepMarks & EPHEMERAL) return `It is ephemeral, ${exposure}. Use a value that is not ephemeral.`;
  if (value.deepMarks) return `It is sensitive, ${exposure}. If that does no harm, put nonsensitive() around it.`;
  if (!value.whollyKnown) return "It is not known until apply, and the object is read while planning.";
  return value.kind === "null" ? "It is null. To import only sometimes, give the block a for_each." : undefined;
}
