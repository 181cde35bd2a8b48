import { formatKey, formatName } from "../../addresses/address.ts";
import { referencesIn } from "../../config/references.ts";
import type { RunBlock } from "../../config/tests/model.ts";
import { type Diagnostic, type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { traversalOf } from "../../syntax/traversal.ts";

/** What a block's `expect_failures` lists, by addresses such as "var.size" or "aws_instance.web[0]". */
export type Expectations = ReadonlyMap<string, Range>;

export function expectationsOf(run: RunBlock, diagnostics: Diagnostics): Expectations {
  const expected = new Map<string, Range>();
  for (const expression of run.expectedFailures) {
    const [reference] = traversalOf(expression) ? referencesIn(expression) : [];
    if (reference?.kind === "variable") expected.set(`var.${reference.name}`, reference.range);
    else if (reference?.kind === "block" && !["run", "provisioner", "verify"].includes(reference.block.type)) {
      const key = reference.key?.kind === "literal" ? reference.key.key : undefined;
      expected.set(formatName(reference.block) + formatKey(key), reference.range);
    } else {
      const detail =
        "Only the root module's variables, outputs, check blocks, resources and data sources have conditions that can be expected to fail.";
      diagnostics.push(error("Invalid `expect_failures` reference", detail, expression.range));
    }
  }
  return expected;
}

/** Whether it comes from a `check` block, which outside a test only warns. */
export function isFromCheck({ code }: Diagnostic): boolean {
  return code === "failed-assertion" || code === "failed-check-read";
}

function expectationFor(expected: Expectations, diagnostic: Diagnostic): string | undefined {
  const { checked, severity } = diagnostic;
  if (checked === undefined || (severity !== "error" && !isFromCheck(diagnostic))) return undefined;
  return [checked, checked.replace(/\[.*$/s, "")].find((address) => expected.has(address));
}

export interface Judged {
  /** All that was not expected. A failed `check` block is an error here. */
  readonly unexpected: readonly Diagnostic[];
  /** An error for each failure that was expected and did not come. */
  readonly missing: readonly Diagnostic[];
}

export function judge(expected: Expectations, diagnostics: readonly Diagnostic[]): Judged {
  const met = new Set(diagnostics.map((each) => expectationFor(expected, each)));
  return {
    unexpected: diagnostics
      .filter((each) => expectationFor(expected, each) === undefined)
      .map((each) => (isFromCheck(each) ? { ...each, severity: "error" } : each)),
    missing: [...expected]
      .filter(([address]) => !met.has(address))
      .map(([address, range]) => error("Missing expected failure", `No condition of ${address} failed.`, range)),
  };
}

/** A block that applies cannot pass on a failure of its plan, and is told why. */
export function explainFailedPlan(expected: Expectations, diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return diagnostics.flatMap((each) => {
    const address = each.severity === "error" ? expectationFor(expected, each) : undefined;
    if (address === undefined) return each;
    const detail = `${address} failed while planning, so there was nothing to apply. To expect that, give the block command = plan.`;
    return [warning("Expected failure while planning", detail, expected.get(address)), each];
  });
}
