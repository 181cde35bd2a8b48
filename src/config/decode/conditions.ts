import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { type BodyContent, bodyContent } from "../../syntax/content.ts";
import type { Condition } from "../model.ts";
import { referencesIn } from "../references.ts";
import { blocksOf, shape } from "./arguments.ts";

const NAMES = ["condition", "error_message"];
const CONDITION = shape(NAMES, {}, { required: NAMES });

/** The `validation`, `precondition`, `postcondition` or `assert` blocks of a body. A validation names its `variable`. */
export function decodeConditions(
  content: BodyContent,
  type: string,
  diagnostics: Diagnostics,
  variable?: string,
): Condition[] {
  return blocksOf(content, type).flatMap((block) => {
    const { attributes } = bodyContent(block.body, CONDITION, diagnostics);
    const condition = attributes.get("condition")?.expression;
    const errorMessage = attributes.get("error_message")?.expression;
    if (!condition || !errorMessage) return [];
    const references = referencesIn(condition);
    if (variable !== undefined && !references.some((each) => each.kind === "variable" && each.name === variable)) {
      const detail = `The condition must refer to var.${variable}, the value that it checks.`;
      diagnostics.push(error("Invalid variable validation condition", detail, condition.range));
    } else if (references.every(({ kind }) => kind === "providerFunction")) {
      const detail = "This condition refers to nothing, so it checks nothing. Refer to the value that it is about.";
      diagnostics.push(error(`Invalid ${type} expression`, detail, condition.range));
    }
    return [{ condition, errorMessage, range: block.header }];
  });
}
