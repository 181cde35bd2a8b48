import type { ProvisionerConfig } from "../../config/model.ts";
import type { RecordedUndo } from "../../state/run-record.ts";
import { EPHEMERAL } from "../../values/value.ts";
import { type Arguments, textMap } from "../hosts/arguments.ts";
import { checkEnvironment, interpreterOf } from "../hosts/commands.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import type { Secrets } from "../secrets/secrets.ts";

export function checkUndo(given: Arguments, run: Arguments): void {
  given.requireOne(["inline", "script", "command"]);
  given.strings("inline");
  given.duration("timeout");
  checkEnvironment(given);
  if (given.value.deepMarks & EPHEMERAL) {
    given.refuse(
      undefined,
      "A destroy block is kept in state, so it cannot use an ephemeral value.",
      "Ephemeral value not allowed",
    );
  }
  // Unlike a variable it cannot just be left out: the command would go to a shell that it was not written for.
  const inheritsInterpreter = given.has("command") && given.strings("interpreter").length === 0;
  if (inheritsInterpreter && run.get("interpreter").deepMarks & EPHEMERAL) {
    run.refuse(
      "interpreter",
      "The destroy block takes this over and is kept in state. Give it an interpreter of its own, or pass the ephemeral value in environment.",
      "Ephemeral value not allowed",
    );
  }
}

/**
 * A `destroy` block as the record keeps it. It takes over the run's environment and, if it runs in the same place,
 * its interpreter and working directory.
 */
export function renderUndo(
  config: ProvisionerConfig,
  undo: Arguments,
  run: Arguments,
  files: LocalFiles,
  secrets: Secrets,
): RecordedUndo | { readonly missing: string } {
  const script = undo.text("script");
  const found = script === undefined ? undefined : files.read(script);
  if (found && "missing" in found) return found;
  const kind = undo.has("command") ? "command" : found || undo.get("inline").kind === "string" ? "script" : "inline";
  const commands = found ? [Buffer.from(found.bytes).toString()] : [...undo.texts("inline"), ...undo.texts("command")];
  const samePlace = (kind === "command") === (config.provisionerType === "local-exec");
  const inherited = run.entries("environment").filter(([, value]) => !(value.marks & EPHEMERAL));
  const environment = textMap([...inherited, ...undo.entries("environment")]);
  const folder = samePlace && !(run.get("working_dir").marks & EPHEMERAL) ? run.text("working_dir") : undefined;
  secrets.collect(undo.value);
  return {
    kind,
    commands,
    interpreter: interpreterOf(undo) ?? (samePlace ? interpreterOf(run) : undefined),
    environment,
    workingDirectory: undo.text("working_dir") ?? folder,
    timeoutMs: undo.duration("timeout"),
    continueOnFailure: config.destroy?.onFailure === "continue",
    secrets: secrets.within([...commands, ...environment.values()].join("\n")).toSorted(),
  };
}
