import type { Options, PlanningOptions, VariableFlag } from "../api/options.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { openLog } from "../log/log.ts";
import { withAddressFiles } from "./address-files.ts";
import type { Invocation } from "./command.ts";
import { teed } from "./json-output.ts";
import type { OperationInvocation } from "./operation-flags.ts";
import { lockTimeoutMs } from "./shared-flags.ts";
import type { View } from "./views/view.ts";

export function variableFlags({ given }: Pick<Invocation, "given">): VariableFlag[] {
  return given.flatMap(({ name, text }): VariableFlag[] => {
    if (name === "var") return [{ kind: "var", text }];
    return name === "var-file" ? [{ kind: "file", path: text }] : [];
  });
}

/** The library's options for a command line. From here on, an interrupt stops the work in good order. */
export function projectOptions(invocation: OperationInvocation, view?: View): Options {
  const { flags, terminal } = invocation;
  const signal = invocation.interruption();
  const askVariable: Options["askVariable"] = ({ name, description = "", sensitive }) =>
    terminal.ask(`var.${name}`, description, { secret: sensitive, signal });
  return {
    directory: invocation.workingDirectory,
    originalDirectory: invocation.originalDirectory,
    environment: invocation.environment,
    variableFlags: variableFlags(invocation),
    askVariable: invocation.input && !flags.json ? askVariable : undefined,
    statePath: flags.state,
    stateOutPath: flags["state-out"],
    backupPath: flags.backup,
    lock: flags.lock,
    lockTimeoutMs: lockTimeoutMs(flags),
    parallelism: flags.parallelism,
    runParallelism: flags["run-parallelism"],
    showSensitive: flags["show-sensitive"],
    acceptHostKeys: flags["accept-host-key"],
    deprecations: deprecationsFrom(flags.deprecation),
    signal,
    onEvent: view?.onEvent,
  };
}

function deprecationsFrom(text = "module:all"): Options["deprecations"] {
  const found = (["all", "local", "none"] as const).find((word) => text === `module:${word}`);
  return (
    found ?? fail("Invalid option value", `-deprecation takes module:all, module:local or module:none, not "${text}".`)
  );
}

export function planningOptions(invocation: OperationInvocation, view: View): PlanningOptions {
  const { flags } = invocation;
  if (flags.destroy && flags["refresh-only"]) fail("Incompatible options", "Use -destroy or -refresh-only, not both.");
  const [invoke, another] = flags.invoke ?? [];
  if (another !== undefined) fail("Incompatible options", "Give -invoke once: one action is invoked at a time.");
  return {
    ...projectOptions(invocation, view),
    invoke,
    mode: flags.destroy ? "destroy" : flags["refresh-only"] ? "refresh-only" : "normal",
    refresh: flags.refresh,
    minimalRefresh: flags["minimal-refresh"],
    targets: withAddressFiles(flags.target, flags["target-file"]),
    excludes: withAddressFiles(flags.exclude, flags["exclude-file"]),
    replace: flags.replace,
    resume: flags.resume,
    rollout: flags.rollout,
    defer: flags.defer,
  };
}

export async function openView(
  { flags, terminal, environment, jsonCopy }: OperationInvocation,
  checksOnly = false,
): Promise<View> {
  const showSensitive = flags["show-sensitive"] ?? false;
  if (flags.json) return new (await import("./views/json-view.ts")).JsonView(terminal, showSensitive);
  const logsToScreen = openLog(environment) !== undefined && !environment.TF_LOG_PATH;
  const live =
    terminal.interactive && !logsToScreen && flags.live === true && !environment.CI && !environment.TF_IN_AUTOMATION;
  const { TextView } = await import("./views/text-view.ts");
  return teed<View>(
    new TextView(terminal, { showSensitive, live, concise: flags.concise ?? false, checksOnly }),
    jsonCopy,
  );
}
