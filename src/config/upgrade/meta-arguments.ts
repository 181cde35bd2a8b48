import { textOf } from "../../diagnostics/range.ts";
import { attributeIn } from "../../syntax/content.ts";
import type { Edits } from "../../syntax/edits.ts";
import { interpolatedVariable, isOldSwitch } from "../../syntax/legacy.ts";
import { literalString, staticList, unquote } from "../../syntax/static.ts";
import { traversalOf } from "../../syntax/traversal.ts";
import type { Attribute, Body, Expression } from "../../syntax/tree.ts";
import { KEY_FILE_ARGUMENTS } from "../decode/connection.ts";
import { interpolatedDependencies } from "../decode/dependencies.ts";
import { isWildcard, withoutSizeSuffix } from "../decode/lifecycle.ts";
import { isText } from "../decode/nested-provisioner.ts";
import type { Module } from "../model.ts";
import { withoutPunctuation } from "./gaps.ts";
import { isResource, type Site, type UpgradeContext } from "./sites.ts";

const WITH_DEPENDS_ON = ["module", "output", "provisioner", "verify"];
const WITH_KEYWORDS = ["resource.provisioner", "removed.provisioner", "provisioner", "provisioner.destroy"];

export function upgradeMetaArguments(site: Site, edits: Edits, { module }: UpgradeContext): void {
  const { place, body } = site;
  for (const attribute of body.attributes) {
    const { name, expression } = attribute;
    if (name === "depends_on" && (isResource(site) || WITH_DEPENDS_ON.includes(place))) {
      for (const item of staticList(expression) ?? []) dropQuotes(item, edits);
      if (place === "resource") upgradeValueDependency(attribute, body, edits);
    } else if (name === "count" && (isResource(site) || place === "module")) upgradeSwitch(expression, module, edits);
    else if (name === "provider" && isResource(site)) dropQuotes(expression, edits);
    else if (name === "providers" && place === "module" && expression.kind === "object") {
      for (const side of expression.items.flatMap(({ key, value }) => [key, value])) dropQuotes(side, edits);
    } else if ((name === "when" || name === "on_failure") && WITH_KEYWORDS.includes(place))
      dropQuotes(expression, edits);
    else if (name === "type" && place === "variable") upgradeType(expression, body, edits);
    else if (name === "ignore_changes" && place === "resource.lifecycle") upgradeIgnoreChanges(expression, edits);
    else if (name === "inline" && place === "resource.provisioner") upgradeInline(expression, edits);
    else if (/^(?:resource|(?:resource\.)?provisioner|verify)\.connection$/.test(place))
      upgradeKeyFile(attribute, edits);
  }
}

function upgradeSwitch(count: Expression, { variables }: Module, edits: Edits): void {
  const variable = variables.get(interpolatedVariable(count) ?? "");
  if (!variable) return;
  if (variable.constraint.type.kind === "bool" || (variable.default && isOldSwitch(variable.default))) {
    edits.replace(count.range, `var.${variable.name} ? 1 : 0`);
  }
}

function dropQuotes(expression: Expression, edits: Edits): void {
  const bare = unquote(expression);
  const text = literalString(expression);
  if (text && bare && traversalOf(bare)) edits.replace(expression.range, text);
}

/** An element type is claimed only where the default shows it, since a caller may pass anything. */
function upgradeType(expression: Expression, variable: Body, edits: Edits): void {
  const kind = /^"(list|map)"$/.exec(textOf(expression.range))?.[1];
  if (!kind) return;
  const fallback = attributeIn(variable, "default")?.expression;
  const items =
    fallback?.kind === "object" ? fallback.items.map(({ value }) => value) : fallback && staticList(fallback);
  edits.replace(expression.range, `${kind}(${items?.length && items.every(isText) ? "string" : "any"})`);
}

function upgradeIgnoreChanges(expression: Expression, edits: Edits): void {
  const items = staticList(expression) ?? [];
  if (items.some(isWildcard)) {
    const { start, end } = expression.range;
    edits.replace(expression.range, `all${withoutPunctuation(edits, start, end).trimEnd()}`);
  } else for (const item of items) dropQuotes(withoutSizeSuffix(item), edits);
}

function upgradeInline(expression: Expression, edits: Edits): void {
  if (isText(expression)) edits.wrap(expression.range, "[", isHeredoc(expression) ? "\n]" : "]");
}

function isHeredoc({ range }: Expression): boolean {
  return range.file.text[range.start] === "<";
}

function upgradeKeyFile({ name, nameRange, expression }: Attribute, edits: Edits): void {
  const modern = KEY_FILE_ARGUMENTS.get(name);
  if (!modern) return;
  edits.replace(nameRange, modern);
  const path = expression.kind === "templateWrap" ? expression.inner : expression;
  edits.replace(expression.range, `file(${textOf(path.range)}${isHeredoc(path) ? "\n" : ""})`);
}

function upgradeValueDependency({ expression, range }: Attribute, resource: Body, edits: Edits): void {
  const values = interpolatedDependencies(expression)?.map((value) => textOf(value.range));
  if (!values) return;
  const argument = `replace_triggered_by = [${values.join(", ")}]`;
  const lifecycle = resource.blocks.find(({ type }) => type === "lifecycle")?.body;
  if (!lifecycle) {
    spreadOut(resource, edits);
    edits.replace(range, `lifecycle {\n${argument}\n}`);
    return;
  }
  const alone = edits.text[range.end] === "\n";
  edits.replace({ start: range.start, end: range.end + (alone ? 1 : 0) }, "");
  const existing = attributeIn(lifecycle, "replace_triggered_by")?.expression;
  if (existing?.kind === "tuple") edits.insert(existing.range.start + 1, `${values.join(", ")}, `);
  else {
    spreadOut(lifecycle, edits);
    edits.insert(lifecycle.range.end - 1, `${argument}\n`);
  }
}

/** A block on one line has room for nothing more. */
function spreadOut({ range }: Body, edits: Edits): void {
  if (!textOf(range).includes("\n")) edits.wrap({ start: range.start + 1, end: range.end - 1 }, "\n", "\n");
}
