import { type ApplyOptions, apply } from "../api/apply.ts";
import { prepareFile } from "../api/private-file.ts";
import { DEFAULT_WORKSPACE } from "../backends/store.ts";
import { currentWorkspace } from "../backends/workspace.ts";
import { fail, warning } from "../diagnostics/diagnostic.ts";
import type { FlagSet, FlagValues } from "./flags.ts";
import { openView, planningOptions } from "./operation.ts";
import { LIVE_FLAGS, type OperationInvocation } from "./operation-flags.ts";
import type { View } from "./views/view.ts";

export const APPLY_FLAGS = {
  "auto-approve": { kind: "boolean", help: "Do not ask for approval." },
  report: { kind: "string", value: "FILE", help: "Write an HTML report of the run, also when it fails." },
  // OpenTofu fails a destroy that forgets an object, unless it is given this. Stemform never does.
  "suppress-forget-errors": { kind: "boolean" },
  ...LIVE_FLAGS,
} as const satisfies FlagSet;

type ApplyInvocation = OperationInvocation & { readonly flags: FlagValues<typeof APPLY_FLAGS> };

const PLANNING_ONLY = [
  "destroy",
  "refresh-only",
  "refresh",
  "minimal-refresh",
  "target",
  "target-file",
  "exclude-file",
  "exclude",
  "replace",
  "resume",
  "rollout",
  "invoke",
  "defer",
];

/** The exit code after a saved plan that has deferred something. */
const WORK_REMAINS = 3;

const QUESTIONS = {
  normal: "Do you want to perform these actions",
  destroy: "Do you really want to destroy all resources",
  "refresh-only": "Do you want to record these changes in the state",
};

/** What `apply` and `destroy` share. */
export async function runApply(invocation: ApplyInvocation, overrides: ApplyOptions): Promise<number> {
  const { flags, given } = invocation;
  const view = await openView(invocation);
  if (overrides.planFile === undefined && flags.json && !flags["auto-approve"]) {
    fail(
      "Plan file or auto-approve required",
      "With -json nobody can be asked. Add -auto-approve, or give a saved plan.",
    );
  }
  const ignored = overrides.planFile === undefined ? [] : given.filter(({ name }) => PLANNING_ONLY.includes(name));
  if (ignored.length > 0) {
    const names = [...new Set(ignored.map(({ name }) => `-${name}`))].join(", ");
    view.diagnostics([warning("Planning options have no effect on a saved plan", `Give ${names} to "stemform plan".`)]);
  }
  if (flags.report !== undefined) prepareFile(flags.report, "report");
  const result = await apply({
    ...planningOptions(invocation, view),
    ...overrides,
    async approve(planned) {
      await view.planned(planned);
      if (!planned.ok || !planned.hasChanges || flags["auto-approve"]) return true;
      const question = QUESTIONS[planned.plan && !planned.plan.options.invoke ? planned.plan.options.mode : "normal"];
      return askApproval(invocation, question, "Add -auto-approve, or apply a saved plan.");
    },
  });
  view.applied(result);
  await keepReport(view, result.record, flags.report);
  if (!result.ok) return 1;
  return result.complete ? 0 : WORK_REMAINS;
}

export async function keepReport(view: View, record: string | undefined, path: string | undefined): Promise<void> {
  if (path === undefined || record === undefined) return;
  (await import("../api/history/report.ts")).writeReport(record, path);
  view.remark(`Report written to ${path}`);
}

/** `advice` is for when nobody answers. */
export async function askApproval(invocation: ApplyInvocation, question: string, advice: string): Promise<boolean> {
  const { terminal, dataDirectory, environment } = invocation;
  const workspace = currentWorkspace(dataDirectory, environment);
  const place = workspace === DEFAULT_WORKSPACE ? "" : ` in workspace "${workspace}"`;
  const signal = invocation.interruption();
  terminal.print();
  const answer = await terminal.ask(`${question}${place}?`, "Only 'yes' will be accepted to approve.", { signal });
  if (answer === undefined && !signal.aborted) fail("Error asking for approval", `The input ended. ${advice}`);
  return answer?.trim() === "yes";
}
