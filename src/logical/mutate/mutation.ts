import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Arguments } from "../../engine/hosts/arguments.ts";
import { checkHook, renderHook, setsSudo } from "../../engine/hosts/hook-spec.ts";
import type { Found } from "../../engine/hosts/local-files.ts";
import { renderExpect } from "../../engine/runs/expect-spec.ts";
import type { Input } from "../../engine/runs/inputs.ts";
import { checkRun, type RunWork, readRun } from "../../engine/runs/spec.ts";
import type { Hook, RecordedUndo } from "../../state/run-record.ts";
import type { Value } from "../../values/value.ts";
import { checkHost, PluginArguments } from "../arguments.ts";
import type { Session } from "../session.ts";

/** One `logical_mutate` as its arguments and the files on this machine have it now. */
export interface Mutation extends RunWork {
  readonly given: Arguments;
  readonly undo: RecordedUndo | undefined;
  /** Undefined also while a part of it is unknown. */
  readonly expect: Hook | undefined;
  /** An error for each script or source that cannot be read. */
  readonly missing: Diagnostics;
}

export function checkMutation(given: Arguments): void {
  checkRun("remote-exec", given);
  checkHost(given, "host", given.get("host"));
  if (given.text("machine_id") === "") given.refuse("machine_id", "It may not be empty. For none, use null.");
  if (given.flag("reboot") && !given.has("host"))
    given.refuse("reboot", "Without a host, this would reboot the machine that is applying.");
  const undo = given.block("destroy");
  for (const hook of [given.block("expect"), undo]) if (hook) checkHook(hook);
  if (![undefined, "fail", "continue"].includes(undo?.text("on_failure")))
    undo?.refuse("on_failure", 'It must be "fail" or "continue".');
}

export function readMutation(value: Value, session: Session): Mutation {
  const reports: Diagnostics = [];
  const given = new PluginArguments(value, reports);
  const { files, secrets } = session;
  session.maskEnvironment(given);
  const work = readRun("remote-exec", given, {
    files,
    mayAppear: false,
    mayChange: () => false,
    looksSecret: () => true,
  });
  const [destroy, probe] = [given.block("destroy"), given.block("expect")];
  for (const block of [destroy, probe]) session.maskEnvironment(block);
  const undo = destroy && found(destroy, renderHook(destroy, { parent: given, recorded: true, files, secrets }));
  const expect = probe && found(probe, renderExpect({ given, expect: probe }, files, secrets));
  return {
    ...work,
    given,
    expect,
    inputs: new Map(Array.from(work.inputs, ([name, input]) => [name, concealed(input)])),
    undo: undo && {
      ...undo,
      sudo: setsSudo(destroy) ? undo.sudo : undefined,
      continueOnFailure: destroy.text("on_failure") === "continue",
    },
    missing: reports.filter(({ severity }) => severity === "error"),
  };
}

function found(block: Arguments, hook: Found<Hook> | undefined): Hook | undefined {
  return hook && "missing" in hook ? block.refuse("script", hook.missing) : hook;
}

/** Any input may be a secret for all that a plugin knows, so the record keeps only salted hashes. */
function concealed(input: Input): Input {
  return input.kind === "text" ? { ...input, sensitive: true } : input;
}
