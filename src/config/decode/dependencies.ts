import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { staticExpression } from "../../syntax/static.ts";
import { staticTraversal, traversalOf } from "../../syntax/traversal.ts";
import type { Attribute, Expression } from "../../syntax/tree.ts";
import { NOTHING_BOUND } from "../body-expressions.ts";
import type { Reference } from "../model.ts";
import { isInstanceKey, readReference } from "../read-reference.ts";
import { referencesIn } from "../references.ts";
import { bare, listItems } from "./arguments.ts";

export function decodeDependsOn(attribute: Attribute | undefined, diagnostics: Diagnostics): Reference[] {
  return listItems(attribute, diagnostics).flatMap((item) => wholeObject(bare(item, diagnostics), diagnostics));
}

/** A named provisioner or a check may also pick instances with any key, or with a splat. */
export function decodeRunDependsOn(attribute: Attribute | undefined, diagnostics: Diagnostics): Reference[] {
  return listItems(attribute, diagnostics).flatMap((item) => {
    const expression = bare(item, diagnostics);
    const picks = expression.kind === "index" || expression.kind === "splat" || expression.kind === "attribute";
    if (picks && !staticTraversal(expression)) return referencesIn(expression, diagnostics);
    return wholeObject(expression, diagnostics);
  });
}

function wholeObject(expression: Expression, diagnostics: Diagnostics): Reference[] {
  const traversal = staticTraversal(expression);
  if (!traversal) {
    const detail = "An entry of depends_on is a plain reference such as aws_instance.web, with nothing computed.";
    diagnostics.push(error("Invalid expression", detail, expression.range));
    return [];
  }
  const read = readReference(traversal, NOTHING_BOUND, diagnostics);
  if (read && read.rest.length > 0) {
    const detail = "depends_on names a whole object, not one of its attributes. Leave the last part off.";
    diagnostics.push(error("Invalid depends_on reference", detail, expression.range));
  }
  return read ? [read.reference] : [];
}

/** The references in Terraform 0.11's `depends_on = "${var.x}"`, or undefined for any other form. */
export function interpolatedDependencies(expression: Expression): readonly Expression[] | undefined {
  const template = expression.kind === "jsonString" ? expression.inner : expression;
  if (template.kind === "templateWrap") return traversalOf(template.inner) && [template.inner];
  const parts = template.kind === "template" ? template.parts.filter(({ kind }) => kind !== "literal") : undefined;
  return parts?.every((part) => traversalOf(part)) ? parts : undefined;
}

export function decodeReplaceTriggers(items: readonly Expression[], diagnostics: Diagnostics): Expression[] {
  return items.map(staticExpression).filter((expression) => {
    const problem = triggerProblem(expression, diagnostics);
    if (problem) diagnostics.push(error("Invalid replace_triggered_by expression", problem, expression.range));
    return !problem;
  });
}

function triggerProblem(expression: Expression, diagnostics: Diagnostics): string | undefined {
  const [subject, ...keys] = traversalOf(expression) ? referencesIn(expression, diagnostics) : [];
  const kind = subject?.kind === "block" ? subject.block.mode : subject?.kind;
  if (!kind || !["managed", "data", "provisioner", "variable", "local", "module"].includes(kind)) {
    return "Each entry is a reference to a resource, variable, local value, module output, data source or provisioner. Put anything computed in a local value.";
  }
  return keys.every(isInstanceKey) ? undefined : "A key here must be a constant, count.index or each.key.";
}
