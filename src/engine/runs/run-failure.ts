import type { Range } from "../../diagnostics/range.ts";
import { scriptPaths } from "../hosts/commands.ts";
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
): { readonly summary: string; readonly detail: string; readonly range: Range; readonly failedAt: string } {
  const where = host && spec.config.provisionerType !== "local-exec" ? ` on ${hostLabel(host)}` : "";
  const { range, name } = (failedExpect ? failedProbe : failedCommand)(spec, failure);
  const hidden = spec.sensitive && !context.showSensitive ? "\nIts output is sensitive; -show-sensitive shows it." : "";
  const detail = `${problem}${name === undefined ? "" : `\nFailed at: ${name}`}${diagnosis}${hidden}`;
  // The same command may read differently on each host, so its position stands for it.
  const script = scriptPaths(spec.given).length > 0 ? secrets.mask(name ?? "") : "";
  const failedAt = `${failure.index} ${failure.line} ${script}`;
  return { summary: secrets.mask(`${id} failed${where}`), detail, range, failedAt };
}
