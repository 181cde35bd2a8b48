import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import { Cursor, type Locate, SyntaxFailure } from "./cursor.ts";
import { readBounded } from "./parse-expression.ts";
import { readBareTemplate } from "./parse-template.ts";
import { scan } from "./scanner.ts";
import type { Expression } from "./tree.ts";

/** Parses text that is one expression or one template. After an error the result is `invalid`. */
export function parseText(
  as: "expression" | "template",
  text: string,
  locate: Locate,
  diagnostics: Diagnostics,
): Expression {
  const cursor = new Cursor(text, scan(text, { template: as === "template" }), locate, diagnostics);
  try {
    if (as === "template") return readBounded(cursor, readBareTemplate);
    cursor.newlines = false;
    const expression = readBounded(cursor);
    cursor.expect("end", "Extra characters after expression", "The expression is complete before this point.");
    return expression;
  } catch (cause) {
    if (!(cause instanceof SyntaxFailure)) throw cause;
    diagnostics.push(cause.diagnostic);
    return { kind: "invalid", range: locate(0, text.length) };
  }
}
