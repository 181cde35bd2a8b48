import { formatInstance } from "../../addresses/address.ts";
import { storedEphemeralPaths } from "../../schema/write-only.ts";
import { whyUnstorable } from "../../values/limits.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { formatPath } from "../../values/path.ts";
import type { Value } from "../../values/value.ts";
import type { ProviderProblem } from "../ports/provider.ts";
import { reportError, reportProblems, type Subject, schemaMode } from "./subject.ts";

/** Whether the configuration is acceptable. It may be marked and partly unknown. */
export async function validateConfig(subject: Subject, config: Value): Promise<boolean> {
  const { address, provider, schema, diagnostics } = subject;
  const mode = schemaMode(address.mode);
  const leaks = mode === "ephemeral" ? [] : storedEphemeralPaths(config, schema.block);
  const problems = leaks.map(
    (path): ProviderProblem => ({
      severity: "error",
      summary: "Invalid use of ephemeral value",
      detail: `${formatInstance(address)}${formatPath(path)} is kept in ${mode === "action" ? "a plan" : "state"}, so it cannot take an ephemeral value. Only write-only arguments can.`,
      path,
    }),
  );
  if (reportProblems(problems, subject, diagnostics)) return false;
  const unstorable = mode === "ephemeral" ? undefined : whyUnstorable(config);
  if (unstorable) {
    reportError(subject, "Value cannot be stored", `The configuration of ${formatInstance(address)} ${unstorable}.`);
    return false;
  }
  const reply = await provider.validate(mode, address.type, unmarkDeep(config));
  return !reportProblems(reply.problems, subject, diagnostics);
}
