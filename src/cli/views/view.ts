import type { ApplyResult } from "../../api/apply.ts";
import type { PlanResult } from "../../api/plan.ts";
import type { RunResult } from "../../api/run.ts";
import type { VerifyResult } from "../../api/verify.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { Listener } from "../../engine/model/events.ts";

/** How an operation is shown: as text, or as a `-json` stream. A diagnostic is shown once, however often it is given. */
export interface View {
  readonly onEvent: Listener;
  planned(result: PlanResult): Promise<void>;
  applied(result: ApplyResult): void;
  ran(result: RunResult): void;
  verified(result: VerifyResult): void;
  diagnostics(diagnostics: readonly Diagnostic[]): void;
  /** A remark for a person, which a stream leaves out. */
  remark(text: string): void;
}

/** Gives a function that passes only the diagnostics that it has not seen, also where planning and applying repeat one. */
export function unseenFilter(): (diagnostics: readonly Diagnostic[]) => Diagnostic[] {
  const seen = new Set<string>();
  const keyOf = ({ summary, detail, address, range }: Diagnostic): string =>
    [summary, detail, address, range?.file.name, range?.start].join("\0");
  return (diagnostics) => {
    const fresh = diagnostics.filter((diagnostic) => !seen.has(keyOf(diagnostic)));
    for (const diagnostic of fresh) seen.add(keyOf(diagnostic));
    return fresh;
  };
}
