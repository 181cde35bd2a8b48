import type { HookConfig } from "../../config/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import type { Hook } from "../../state/run-record.ts";
import { EPHEMERAL, type Value } from "../../values/value.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { Arguments, textMap } from "./arguments.ts";
import { checkEnvironment, interpreterOf } from "./commands.ts";
import type { LocalFiles } from "./local-files.ts";
import { HOOK_SCHEMA } from "./schemas.ts";
import { checkRunAs, sudoOf } from "./sudo.ts";

/** What a hook is rendered with. */
export interface HookSetting {
  /** The arguments of the run or check that it stands in, if it takes some over. */
  readonly parent: Arguments | undefined;
  /** It goes into the state, so it takes over nothing ephemeral. */
  readonly recorded: boolean;
  readonly files: LocalFiles;
  readonly secrets: Secrets;
}

export function hookArguments(
  config: HookConfig | undefined,
  scope: Scope,
  diagnostics: Diagnostics,
  schema: BlockSchema = HOOK_SCHEMA,
): Arguments | undefined {
  return config && Arguments.decode(config.body, schema, config.range, scope, diagnostics);
}

/** False for a `command`, which runs on this machine. */
export function needsHost(hook: Arguments | undefined): boolean {
  return hook !== undefined && !hook.has("command");
}

export function checkHook(given: Arguments): void {
  given.requireOne(["inline", "script", "command"]);
  given.strings("inline");
  given.duration("timeout");
  given.duration("retry_delay");
  given.whole("retries");
  checkEnvironment(given);
  const isLocal = given.given(["command"]).length > 0;
  checkRunAs(given, !isLocal);
  if (isLocal && given.flag("sudo"))
    given.refuse("sudo", 'To run as root on this machine, use "inline" with connection { type = "local" }.');
}

/** For a hook that is kept in state. `type` is its block's, such as "destroy". */
export function checkRecordedHook(type: string, given: Arguments, parent: Arguments | undefined): void {
  checkHook(given);
  if (given.value.deepMarks & EPHEMERAL) {
    given.refuse(
      undefined,
      `A ${type} block is kept in state, so it cannot use an ephemeral value.`,
      "Ephemeral value not allowed",
    );
  }
  // Unlike a variable it cannot just be left out: the command would go to a shell that it was not written for.
  const inheritsInterpreter = given.has("command") && given.strings("interpreter").length === 0;
  if (parent && inheritsInterpreter && parent.get("interpreter").deepMarks & EPHEMERAL) {
    parent.refuse(
      "interpreter",
      `The ${type} block takes this over and is kept in state. Give it an interpreter of its own, or pass the ephemeral value in environment.`,
      "Ephemeral value not allowed",
    );
  }
}

export function setsSudo(given: Arguments): boolean {
  return given.has("sudo") || given.has("run_as");
}

/**
 * A hook as plain values. It takes over its parent's environment and user and, if it runs in the same place, its
 * interpreter and working directory.
 */
export function renderHook(
  given: Arguments,
  { parent, recorded, files, secrets }: HookSetting,
): Hook | { readonly missing: string } {
  const script = given.text("script");
  const found = script === undefined ? undefined : files.read(script);
  if (found && "missing" in found) return found;
  const kind = given.has("command") ? "command" : found || given.get("inline").kind === "string" ? "script" : "inline";
  const commands = found
    ? [Buffer.from(found.bytes).toString()]
    : [...given.texts("inline"), ...given.texts("command")];
  const mayKeep = (value: Value): boolean => !(recorded && value.marks & EPHEMERAL);
  const inherited = (parent?.entries("environment") ?? []).filter(([, value]) => mayKeep(value));
  const environment = textMap([...inherited, ...given.entries("environment")]);
  const samePlace = parent?.has("command") === (kind === "command") ? parent : undefined;
  const folder = samePlace && mayKeep(samePlace.get("working_dir")) ? samePlace.text("working_dir") : undefined;
  secrets.collect(given.value);
  return {
    kind,
    commands,
    interpreter: interpreterOf(given) ?? (samePlace && interpreterOf(samePlace)),
    environment,
    workingDirectory: given.text("working_dir") ?? folder,
    timeoutMs: given.duration("timeout"),
    sudo: sudoOf(parent && !setsSudo(given) ? parent : given),
    retries: given.whole("retries"),
    retryDelayMs: given.duration("retry_delay"),
    secrets: secrets.within([...commands, ...environment.values()].join("\n")).toSorted(),
  };
}
