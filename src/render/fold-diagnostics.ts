import { compareText } from "../addresses/text-order.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { summariseLegacy } from "../syntax/legacy.ts";

/** A diagnostic that also stands for `others`. */
export type FoldedDiagnostic = Diagnostic & { readonly others?: readonly Diagnostic[] };

function placeKey({ range }: Diagnostic): string {
  return range ? `${range.file.name}:${range.start}:${range.end}` : "";
}

function messageKey(diagnostic: Diagnostic): string {
  const { severity, summary, detail, values = [] } = diagnostic;
  return [severity, summary, detail, placeKey(diagnostic), ...values.map(({ statement }) => statement)].join("\0");
}

/** Without exact repeats, with one warning for all 0.11 forms; warnings first, then by place. */
export function distinctDiagnostics(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const distinct = new Map(diagnostics.map((each) => [`${messageKey(each)}\0${each.address ?? ""}`, each]));
  return summariseLegacy([...distinct.values()]).sort(
    (left, right) =>
      Number(left.severity === "error") - Number(right.severity === "error") ||
      compareText(left.range?.file.name ?? "", right.range?.file.name ?? "") ||
      (left.range?.start ?? 0) - (right.range?.start ?? 0),
  );
}

/** Whether the warnings, and the errors, that share a summary are shown as one. False shows each by itself. */
export interface Folding {
  readonly warnings?: boolean | undefined;
  readonly errors?: boolean | undefined;
}

/** For people: by default, one message for an error that many instances share, and one for warnings of a kind. */
export function foldDiagnostics(diagnostics: readonly Diagnostic[], folding: Folding = {}): FoldedDiagnostic[] {
  const groups = new Map<string, Diagnostic & { others: Diagnostic[] }>();
  for (const diagnostic of distinctDiagnostics(diagnostics)) {
    const { severity, code, summary, range, address } = diagnostic;
    // Each failed assertion is news of its own, in the words of its author.
    const wanted = severity === "warning" ? folding.warnings : folding.errors;
    const ofAKind = (wanted ?? severity === "warning") && range && code !== "failed-assertion";
    const key = ofAKind
      ? `${severity}\0${summary}`
      : `${messageKey(diagnostic)}\0${wanted === false ? address : address === undefined}`;
    const group = groups.get(key);
    if (group) group.others.push(diagnostic);
    else groups.set(key, { ...diagnostic, others: [] });
  }
  return [...groups.values()];
}
