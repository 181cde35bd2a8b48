import { type Diagnostic, type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { locationOf, type Range } from "../../diagnostics/range.ts";
import { evaluateAs } from "../../language/evaluate.ts";
import { constantScope } from "../../language/scopes.ts";
import type { BodyContent, BodyShape } from "../../syntax/content.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import { keywordOf, staticExpression, staticList, unquote, withoutJsonTemplates } from "../../syntax/static.ts";
import { isIdentifier } from "../../syntax/token.ts";
import type { Attribute, Block, Body, Expression } from "../../syntax/tree.ts";
import { BOOL, STRING, type Type } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import type { Repetition } from "../model.ts";

/** `blocks` gives the number of labels of each block type. */
export function shape(
  attributes: readonly string[],
  blocks: Readonly<Record<string, number>> = {},
  options: Pick<BodyShape, "required" | "partial" | "maps"> = {},
): BodyShape {
  return { attributes: new Set(attributes), blocks: new Map(Object.entries(blocks)), ...options };
}

export function constantString(attribute: Attribute | undefined, diagnostics: Diagnostics): string | undefined {
  const value = constant(attribute, STRING, diagnostics);
  return value?.kind === "string" ? value.value : undefined;
}

export function constantBool(attribute: Attribute | undefined, diagnostics: Diagnostics): boolean | undefined {
  const value = constant(attribute, BOOL, diagnostics);
  return value?.kind === "bool" ? value.value : undefined;
}

function constant(attribute: Attribute | undefined, type: Type, diagnostics: Diagnostics): Value | undefined {
  if (!attribute) return undefined;
  const { name, expression } = attribute;
  const value = evaluateAs(withoutJsonTemplates(expression), type, constantScope(), diagnostics);
  if (value.kind === "null") diagnostics.push(error("Unsuitable value", `"${name}" cannot be null.`, expression.range));
  return value;
}

/** A reference or keyword, which JSON and Terraform 0.11 put in quotes. */
export function bare(expression: Expression, diagnostics: Diagnostics): Expression {
  const unquoted = unquote(expression);
  if (unquoted) diagnostics.push(legacyWarning("a reference or keyword in quotes", expression.range));
  return unquoted ?? staticExpression(expression);
}

export function keyword<const Word extends string>(
  attribute: Attribute | undefined,
  words: readonly Word[],
  diagnostics: Diagnostics,
): Word | undefined {
  if (!attribute) return undefined;
  const { name, expression } = attribute;
  const given = keywordOf(bare(expression, diagnostics));
  const word = words.find((each) => each === given);
  if (!word) diagnostics.push(error(`Invalid "${name}" keyword`, `Write ${words.join(" or ")}.`, expression.range));
  return word;
}

export function listItems(attribute: Attribute | undefined, diagnostics: Diagnostics): readonly Expression[] {
  const items = attribute && staticList(attribute.expression);
  if (attribute && !items) {
    const detail = `"${attribute.name}" takes a list that is written out in square brackets.`;
    diagnostics.push(error("Invalid expression", detail, attribute.expression.range));
  }
  return items ?? [];
}

export function blocksOf({ blocks }: BodyContent, type: string): Block[] {
  return blocks.filter((block) => block.type === type);
}

/** The block of a type that may appear once at most. */
export function onlyBlock(content: BodyContent, type: string, diagnostics: Diagnostics): Block | undefined {
  const [first, second] = blocksOf(content, type);
  if (first && second) diagnostics.push(duplicate(`${type} block`, first.header, second.header));
  return first;
}

export function duplicate(what: string, earlier: Range, range: Range): Diagnostic {
  return error(`Duplicate ${what}`, `It is already declared at ${locationOf(earlier)}. Only one is allowed.`, range);
}

/** For what the stock tools have and Stemform does not. */
export function refusal(feature: string, advice: string, range: Range): Diagnostic {
  return error(`Unsupported feature: ${feature}`, `Stemform does not support ${feature}. ${advice}`, range);
}

export function checkName(what: string, name: string, range: Range, diagnostics: Diagnostics): void {
  if (isIdentifier(name)) return;
  const detail = `${JSON.stringify(name)} cannot be a name. Start with a letter or "_", and go on with letters, digits, "_" and "-".`;
  diagnostics.push(error(`Invalid ${what} name`, detail, range));
}

export function rejectReserved(content: BodyContent, types: readonly string[], diagnostics: Diagnostics): void {
  for (const { type, header } of content.blocks) {
    if (!types.includes(type)) continue;
    diagnostics.push(error("Reserved block type name", `A "${type}" block cannot stand here.`, header));
  }
}

/** What is left for the provider. A block named `_` holds arguments whose names the language would otherwise take. */
export function ownBody(content: BodyContent, diagnostics: Diagnostics): Body {
  const escaped = onlyBlock(content, "_", diagnostics)?.body;
  const { rest } = content;
  if (!escaped) return rest;
  const attributes = [...rest.attributes, ...escaped.attributes];
  return { ...rest, attributes, blocks: [...rest.blocks, ...escaped.blocks] };
}

/** Of the given `count`, `for_each`, `enabled` and `resource` arguments, one at most may be set. */
export function repetitionOf(
  candidates: readonly (Attribute | undefined)[],
  diagnostics: Diagnostics,
): Repetition | undefined {
  const [first, second] = candidates.filter((attribute) => attribute !== undefined);
  if (first && second) {
    const summary = `Invalid combination of "${first.name}" and "${second.name}"`;
    diagnostics.push(error(summary, "Both decide which instances there are. Keep one.", second.nameRange));
  }
  return first && { kind: first.name as Repetition["kind"], expression: first.expression };
}
