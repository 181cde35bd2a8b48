import type { Json } from "../values/json.ts";
import { sortedMap } from "../values/type.ts";
import type { Fields } from "./fields.ts";
import { onJson, readOn } from "./host-codec.ts";
import type { Hook } from "./run-record.ts";

export function hookFields(hook: Hook): Record<string, Json | number | undefined> {
  return {
    kind: hook.kind,
    commands: [...hook.commands],
    interpreter: hook.interpreter && [...hook.interpreter],
    environment: sortedMap(hook.environment),
    working_dir: hook.workingDirectory,
    timeout_ms: hook.timeoutMs,
    sudo: hook.sudo === undefined ? undefined : hook.sudo !== false,
    run_as: typeof hook.sudo === "string" ? hook.sudo : undefined,
    retries: hook.retries,
    retry_delay_ms: hook.retryDelayMs,
    on: hook.on && onJson(hook.on),
    secrets: [...hook.secrets],
  };
}

export function readHook(fields: Fields): Hook {
  const on = fields.child("on");
  return {
    kind: fields.oneOf("kind", ["inline", "script", "command"]),
    commands: fields.texts("commands"),
    interpreter: fields.raw("interpreter") === undefined ? undefined : fields.texts("interpreter"),
    environment: fields.textMap("environment"),
    workingDirectory: fields.optionalText("working_dir"),
    timeoutMs: fields.optionalNumber("timeout_ms"),
    sudo: fields.optionalText("run_as") ?? (fields.raw("sudo") === undefined ? undefined : fields.flag("sudo")),
    retries: fields.optionalNumber("retries"),
    retryDelayMs: fields.optionalNumber("retry_delay_ms"),
    on: on && readOn(on),
    secrets: fields.texts("secrets"),
  };
}
