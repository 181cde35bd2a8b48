import type { Range } from "../../diagnostics/range.ts";
import { hostLabel } from "../hosts/connection.ts";
import { failedCommand } from "../hosts/failed-command.ts";
import type { Executing } from "../model/services.ts";
import type { Failure } from "../ports/transport.ts";
import { failedProbe } from "./expect-spec.ts";
import type { JobResult } from "./run-job.ts";
import type { RunSpec } from "./spec.ts";

export interface FailedRun {
  readonly id: string;
  readonly spec: RunSpec;
  readonly host: Parameters<typeof hostLabel>[0] | undefined;
  /** What `diagnose` gave. */
  readonly diagnosis: string;
}

/** The parts of the message for a run that has failed. */
export function describeRunFailure(
  { context, secrets }: Executing,
  { id, spec, host, diagnosis }: FailedRun,
  { problem, failedExpect }: JobResult,
  failure: Failure,
): { readonly summary: string; readonly detail: string; readonly range: Range } {
  const where = host && spec.config.provisionerType !== "local-exec" ? ` on ${hostLabel(host)}` : "";
  const { range, name } = (failedExpect ? failedProbe : failedCommand)(spec, failure);
  const hidden = spec.sensitive && !context.showSensitive ? "\nIts output is sensitive; -show-sensitive shows it." : "";
  const detail = `${problem}${name === undefined ? "" : `\nFailed at: ${name}`}${diagnosis}${hidden}`;
  return { summary: secrets.mask(`${id} failed${where}`), detail, range };
}
