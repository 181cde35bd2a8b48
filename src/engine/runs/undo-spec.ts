import type { ProvisionerConfig } from "../../config/model.ts";
import type { RecordedUndo } from "../../state/run-record.ts";
import type { Arguments } from "../hosts/arguments.ts";
import { renderHook, setsSudo } from "../hosts/hook-spec.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import type { Secrets } from "../secrets/secrets.ts";

/** A `destroy` block as the record keeps it. */
export function renderUndo(
  config: ProvisionerConfig,
  undo: Arguments,
  run: Arguments,
  files: LocalFiles,
  secrets: Secrets,
): RecordedUndo | { readonly missing: string } {
  const hook = renderHook(undo, { parent: run, recorded: true, files, secrets });
  if ("missing" in hook) return hook;
  return {
    ...hook,
    sudo: setsSudo(undo) ? hook.sudo : undefined,
    continueOnFailure: config.destroy?.onFailure === "continue",
    skipsTeardown: config.destroy?.teardown === false || undefined,
  };
}
