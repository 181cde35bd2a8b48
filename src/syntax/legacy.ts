import { type Diagnostic, warning, withCode } from "../diagnostics/diagnostic.ts";
import { locationOf, type Range } from "../diagnostics/range.ts";
import type { Value } from "../values/value.ts";
import type { Expression } from "./tree.ts";

const PLACES_SHOWN = 3;

/** `form` names the old form in a few words, such as "a map written as a block". */
export function legacyWarning(form: string, range: Range | undefined): Diagnostic {
  return withCode("legacy-syntax", warning("Terraform 0.11 syntax", form, range));
}

export function isLegacyWarning({ code }: Diagnostic): boolean {
  return code === "legacy-syntax";
}

/** Replaces all the warnings about old forms with one, where the first stood. */
export function summariseLegacy(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const first = diagnostics.find(isLegacyWarning);
  if (!first) return [...diagnostics];
  const placesByForm = new Map<string, Set<string>>();
  for (const { detail, range } of diagnostics.filter(isLegacyWarning)) {
    const places = placesByForm.get(detail) ?? new Set();
    placesByForm.set(detail, range ? places.add(locationOf(range)) : places);
  }
  const lines = [...placesByForm].map(([form, places]) => {
    const more = places.size > PLACES_SHOWN ? ` and ${places.size - PLACES_SHOWN} more` : "";
    return places.size === 0 ? `  - ${form}` : `  - ${form} (${[...places].slice(0, PLACES_SHOWN).join(", ")}${more})`;
  });
  const summary = warning(
    "This configuration uses Terraform 0.11 syntax",
    `These forms were read with their old meaning:\n${lines.join("\n")}\n\nRun "stemform fmt -upgrade" to rewrite them.`,
    first.range,
  );
  const others = diagnostics.filter((diagnostic) => !isLegacyWarning(diagnostic));
  return others.toSpliced(diagnostics.indexOf(first), 0, summary);
}

export const OLD_CONSTRUCTORS = "list() and map()";
export const FLAT_LIST = '["${list}"] for a flat list';

/** The name in `"${var.name}"`. */
export function interpolatedVariable(expression: Expression): string | undefined {
  const inner = expression.kind === "templateWrap" ? expression.inner : undefined;
  return inner?.kind === "attribute" && inner.source.kind === "variable" && inner.source.name === "var"
    ? inner.name
    : undefined;
}

/** Whether Terraform 0.11 kept this value of a variable as 1 or 0. A string variable turns a bool into text. */
export function isOldSwitch(value: Value): boolean {
  return value.type.kind === "bool" || (value.kind === "string" && /^(?:true|false)$/.test(value.value));
}
