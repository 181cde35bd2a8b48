import type { Hook } from "../../state/run-record.ts";
import { failedCommand } from "../hosts/failed-command.ts";
import { renderHook } from "../hosts/hook-spec.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import type { Failure } from "../ports/transport.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { RunSpec } from "./spec.ts";

/** What a hook may take over from its run. */
const INHERITED = ["environment", "working_dir", "interpreter", "sudo", "run_as", "sensitive"];

/** A run's `expect` block as plain values. Undefined if it has none, or while a part of it is unknown. */
export function renderExpect(
  { expect, given }: Pick<RunSpec, "expect" | "given">,
  files: LocalFiles,
  secrets: Secrets,
): Hook | { readonly missing: string } | undefined {
  if (!expect?.value.whollyKnown || !INHERITED.every((name) => given.get(name).whollyKnown)) return undefined;
  return renderHook(expect, { parent: given, recorded: false, files, secrets });
}

/** Names the command of the `expect` block that failed, and finds it in the configuration. */
export function failedProbe(spec: RunSpec, failure: Failure): ReturnType<typeof failedCommand> {
  const { config, expect = spec.given, sensitive } = spec;
  return failedCommand({ config: config.expect ?? config, given: expect, uploads: [], sensitive }, failure);
}
