import { formatName } from "../../addresses/address.ts";
import { type Diagnostics, warning } from "../../diagnostics/diagnostic.ts";
import { textOf } from "../../diagnostics/range.ts";
import type { Edits } from "../../syntax/edits.ts";
import { nameOf, traversalOf } from "../../syntax/traversal.ts";
import type { Expression } from "../../syntax/tree.ts";
import type { Type } from "../../values/type.ts";
import { isPrimitiveType, isSequenceType } from "../../values/type-relations.ts";
import { NOTHING_BOUND } from "../body-expressions.ts";
import { readReference } from "../read-reference.ts";
import { withoutPunctuation } from "./gaps.ts";
import type { Site, UpgradeContext } from "./sites.ts";

type Answer = "yes" | "no" | "maybe";

const LIST_FUNCTIONS =
  /^(?:chunklist|cidrsubnets|coalescelist|compact|concat|distinct|flatten|formatlist|keys|list|matchkeys|range|reverse|slice|sort|split|tolist|toset|values)$/;

const PROVISIONER_LISTS = ["inline", "scripts", "interpreter"];

/** `["${a_list}"]` becomes the list. Where the text cannot tell whether an item is a list, `flatten` serves both ways. */
export function upgradeFlatLists(site: Site, edits: Edits, context: UpgradeContext): void {
  for (const { name, expression } of site.body.attributes) {
    const flat = site.call === undefined ? takesFlatList(site, name) : inputIsFlat(site.call, name, context);
    // Into a module, a list within a list may be meant.
    if (site.call !== undefined && flat === "maybe") continue;
    if (expression.kind !== "tuple" || flat === "no") continue;
    const { items, range } = expression;
    const answers = items.map((item) => (item.kind === "templateWrap" ? isList(item.inner, context, new Set()) : "no"));
    const [only] = items;
    if (items.length === 1 && answers[0] === "yes" && only?.kind === "templateWrap") {
      const around =
        withoutPunctuation(edits, range.start, only.range.start) + withoutPunctuation(edits, only.range.end, range.end);
      edits.replace(range, textOf(only.range) + around.trimEnd().replace(/^\n+/, ""));
    } else if (answers.includes("yes") || (flat === "yes" && answers.includes("maybe")))
      edits.wrap(range, "flatten(", ")");
  }
}

/** Names each `["${a_list}"]` that a module may want flat or nested, which only its author can tell. */
export function reportUndecidedLists({ call, body }: Site, context: UpgradeContext, diagnostics: Diagnostics): void {
  if (call === undefined) return;
  for (const { name, expression } of body.attributes) {
    if (expression.kind !== "tuple" || inputIsFlat(call, name, context) !== "maybe") continue;
    if (
      !expression.items.some((item) => item.kind === "templateWrap" && isList(item.inner, context, new Set()) === "yes")
    )
      continue;
    const detail = `Terraform 0.11 gave module.${call} one flat list as "${name}", and today this is a list within a list. For the old meaning, put flatten() around it.`;
    diagnostics.push(warning("A list may need flattening by hand", detail, expression.range));
  }
}

function inputIsFlat(call: string, name: string, context: UpgradeContext): Answer {
  if (name === "depends_on" || name === "for_each") return "no";
  const variable = context.calledModule(call)?.variables.get(name);
  if (variable?.oldList) return "yes";
  const type = variable?.constraint.type;
  if (!type || type.kind === "dynamic") return "maybe";
  if (type.kind !== "list" && type.kind !== "set") return "no";
  if (type.element.kind === "dynamic") return "maybe";
  return isSequenceType(type.element) ? "no" : "yes";
}

function takesFlatList({ place, providerDefined, schema }: Site, name: string): Answer {
  if (place === "resource.provisioner" || place === "provisioner")
    return PROVISIONER_LISTS.includes(name) ? "yes" : "no";
  if (!providerDefined || name === "for_each") return "no";
  if (!schema) return "maybe";
  const type = schema.attributes.get(name)?.type;
  if (type?.kind !== "list" && type?.kind !== "set") return "no";
  return isPrimitiveType(type.element) || type.element.kind === "object" || type.element.kind === "map" ? "yes" : "no";
}

function isList(expression: Expression, context: UpgradeContext, seen: Set<Expression>): Answer {
  if (seen.has(expression)) return "no";
  seen.add(expression);
  switch (expression.kind) {
    case "splat":
    case "tuple":
      return "yes";
    case "for":
      return expression.key ? "no" : "yes";
    case "call":
      return LIST_FUNCTIONS.test(expression.name) ? "yes" : "no";
    case "templateWrap":
    case "parentheses":
      return isList(expression.inner, context, seen);
    case "conditional":
      return isList(expression.whenTrue, context, seen);
    default:
      return refersToList(expression, context, seen);
  }
}

function refersToList(expression: Expression, context: UpgradeContext, seen: Set<Expression>): Answer {
  const traversal = traversalOf(expression);
  const read = traversal && readReference(traversal, NOTHING_BOUND, []);
  if (!read) return "no";
  const { reference, rest } = read;
  if (reference.kind === "module") return rest.length === 0 ? "maybe" : "no";
  if (reference.kind === "block") {
    const schema = context.schemaOf(formatName(reference.block));
    const [step, deeper] = rest;
    if (nameOf(step) === "outputs" || nameOf(step) === "output") return "maybe";
    return deeper ? "no" : isListType(schema?.attributes.get(nameOf(step) ?? "")?.type);
  }
  if (reference.kind === "variable") {
    const variable = context.module.variables.get(reference.name);
    if (rest.length === 0) return isListType(variable?.typed ? variable.constraint.type : variable?.default?.type);
    const fallback = variable?.default;
    const items = fallback && "entries" in fallback ? [...fallback.entries.values()] : [];
    return items.some(({ type }) => isListType(type) === "yes") ? "maybe" : "no";
  }
  const local = reference.kind === "local" && rest.length === 0 ? context.module.locals.get(reference.name) : undefined;
  return local ? isList(local.expression, context, seen) : "no";
}

function isListType(type: Type | undefined): Answer {
  return type && isSequenceType(type) ? "yes" : "no";
}
