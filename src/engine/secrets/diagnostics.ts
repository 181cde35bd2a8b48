import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { Secrets } from "./secrets.ts";

export function masked(diagnostic: Diagnostic, secrets: Secrets): Diagnostic {
  const { summary, detail, values } = diagnostic;
  const safe = { ...diagnostic, summary: secrets.mask(summary), detail: secrets.mask(detail) };
  // A provider may copy a secret into an attribute that has no mark.
  return values
    ? { ...safe, values: values.map((each) => ({ ...each, statement: secrets.mask(each.statement) })) }
    : safe;
}
