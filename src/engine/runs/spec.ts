import { needsOwnHost } from "../../config/hooks.ts";
import type { ProvisionerConfig, ProvisionerType } from "../../config/model.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { SENSITIVE } from "../../values/value.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { type Member, objectAddressOf, objectValueOf } from "../evaluate/expansion.ts";
import { Arguments } from "../hosts/arguments.ts";
import { checkEnvironment, inlineCommands, scriptPaths } from "../hosts/commands.ts";
import {
  checkConnection,
  connectionFrom,
  hostLabel,
  namedConnection,
  reportNoConnection,
} from "../hosts/connection.ts";
import { checkHook, checkRecordedHook, hookArguments, needsHost } from "../hosts/hook-spec.ts";
import { cleanScript, digestOf, type LocalFiles } from "../hosts/local-files.ts";
import { EXPECT_SCHEMA, NAMED_SCHEMAS } from "../hosts/schemas.ts";
import { checkRunAs } from "../hosts/sudo.ts";
import { type Identity, idOf } from "../model/object-id.ts";
import type { Commands } from "../ports/transport.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { fileInput, type Input, type Inputs, linesInput, UNKNOWN_INPUT, valueInput } from "./inputs.ts";
import { checkUpload, readUploads, type WantedUpload } from "./uploads.ts";

export interface SpecSetting {
  readonly files: LocalFiles;
  /** While planning: something that the run waits for has yet to happen, and may create a missing file. */
  readonly mayAppear: boolean;
  /** While planning: something that the run waits for is likely to write this file. */
  mayChange(path: string): boolean;
  looksSecret(text: string | undefined): boolean;
}

/** One run as the configuration wants it. While planning, parts of it may be unknown. */
export interface RunSpec {
  readonly config: ProvisionerConfig;
  readonly given: Arguments;
  readonly undo: Arguments | undefined;
  readonly diagnose: Arguments | undefined;
  readonly expect: Arguments | undefined;
  readonly connection: Arguments | undefined;
  /** The address of its object, when that is a resource instance. */
  readonly object: string | undefined;
  readonly identity: Identity;
  readonly inputs: Inputs;
  readonly uploads: readonly WantedUpload[];
  readonly commands: Commands | undefined;
  readonly sensitive: boolean;
}

/** The arguments of each upload: a `file` provisioner's own, or those of its `file` blocks. */
export function uploadArguments(type: ProvisionerType, given: Arguments): Arguments[] {
  return type === "file" ? [given] : given.blocks("file");
}

export function checkRun(type: ProvisionerType, given: Arguments): void {
  const uploads = uploadArguments(type, given);
  for (const upload of uploads) checkUpload(upload);
  const mayUpload = uploads.length > 0 || given.get("file").kind === "unknown";
  if (type === "remote-exec") given.requireOne(["inline", "script", "scripts"], mayUpload);
  if (type === "local-exec" && given.flag("sudo")) {
    given.refuse("sudo", 'To run as root on this machine, use "remote-exec" with connection { type = "local" }.');
  }
  if (given.flag("new_host_key") && (!given.has("reboot") || given.flag("reboot") === false)) {
    given.refuse("new_host_key", "A new key is accepted only when the host comes back. Set reboot = true as well.");
  }
  checkRunAs(given, type !== "local-exec");
  given.strings("inline");
  given.duration("timeout");
  given.duration("retry_delay");
  given.whole("retries");
  checkEnvironment(given);
}

export function evaluateRun(
  block: BlockInstance,
  member: Member,
  setting: SpecSetting,
  diagnostics: Diagnostics,
): RunSpec | undefined {
  const { config } = block.node;
  if (config.mode !== "provisioner") return undefined;
  const type = config.provisionerType;
  const scope = block.scope(member);
  const given = Arguments.decode(config.body, NAMED_SCHEMAS[type], config.range, scope, diagnostics);
  const undo = hookArguments(config.destroy, scope, diagnostics);
  const diagnose = hookArguments(config.diagnose, scope, diagnostics);
  const expect = hookArguments(config.expect, scope, diagnostics, EXPECT_SCHEMA);
  const connects = type !== "local-exec" || [undo, diagnose, expect].some(needsHost);
  const connection = connects || config.connection ? namedConnection(block, member, diagnostics) : undefined;
  if (hasErrors(diagnostics)) return undefined;
  checkRun(type, given);
  if (undo) checkRecordedHook("destroy", undo, given);
  if (diagnose) checkHook(diagnose);
  if (expect) checkHook(expect);
  if (connection) checkConnection(connection);
  else if (connects && needsOwnHost(config)) reportNoConnection(block, diagnostics);
  if (hasErrors(diagnostics)) return undefined;
  block.module.evaluator.noteSecrets(given.value);
  return {
    config,
    given,
    undo,
    diagnose,
    expect,
    connection,
    object: objectAddressOf(member),
    identity: identityOf(member, connection),
    ...readRun(type, given, setting),
  };
}

export type RunWork = Pick<RunSpec, "inputs" | "uploads" | "commands" | "sensitive">;

/** What a run executes, from arguments that `checkRun` has passed and the files that they name. */
export function readRun(type: ProvisionerType, given: Arguments, setting: SpecSetting): RunWork {
  const inputs = new Map<string, Input>();
  if (given.get("file").kind === "unknown") inputs.set("file", UNKNOWN_INPUT);
  const uploads = uploadArguments(type, given).flatMap((upload) => readUploads(upload, setting, inputs));
  const commands = readCommands(given, setting, inputs);
  if (given.get("environment").kind === "unknown") inputs.set("environment", UNKNOWN_INPUT);
  for (const [name, value] of given.entries("environment")) inputs.set(`environment.${name}`, valueInput(value));
  for (const name of ["command", "interpreter", "working_dir", "sudo", "run_as", "triggers"]) {
    if (given.has(name) && (name !== "sudo" || given.flag(name) !== false))
      inputs.set(name, valueInput(given.get(name)));
  }
  return { inputs, uploads, commands, sensitive: given.has("sensitive") && given.flag("sensitive") !== false };
}

function readCommands(given: Arguments, setting: SpecSetting, inputs: Map<string, Input>): Commands | undefined {
  if (given.has("inline")) {
    inputs.set("inline", linesInput(given.strings("inline")));
    return inlineCommands(given);
  }
  const scripts = scriptPaths(given).flatMap((path, index) => {
    const name = index === 0 ? "script" : `script ${index + 1}`;
    const found = path.kind === "string" && !setting.mayChange(path.value) ? setting.files.read(path.value) : undefined;
    if (found && "bytes" in found) {
      const bytes = cleanScript(found.bytes);
      inputs.set(
        name,
        fileInput(digestOf(bytes), (text) => (path.marks & SENSITIVE) !== 0 || setting.looksSecret(text)),
      );
      return [bytes];
    }
    if (found && !setting.mayAppear) given.refuse(given.has("script") ? "script" : "scripts", found.missing);
    inputs.set(name, UNKNOWN_INPUT);
    return [];
  });
  return scripts.length > 0 ? { kind: "scripts", scripts } : undefined;
}

/** What a run knows its member by: the `id`, or for anything but a resource else the host. */
export function identityOf(member: Member, connection: Arguments | undefined): Identity {
  const id = idOf(objectValueOf(member));
  if (id !== undefined || member.source || !connection) return id;
  return connection.get("host").kind === "unknown" ? { unknown: true } : (connection.text("host") ?? "local");
}

/** A run's host as a plan shows it. Undefined if that is unknown or sensitive. */
export function plannedHost({ config, connection }: RunSpec, secrets: Secrets): string | undefined {
  if (config.provisionerType === "local-exec" || !connection) return "local";
  const parts = ["type", "host", "port"].map((name) => connection.get(name));
  if (parts.some((part) => part.kind === "unknown" || part.marks)) return undefined;
  return hostLabel(connectionFrom(connection, secrets));
}

export function looksSecret(text: string | undefined, secrets: Secrets): boolean {
  return text !== undefined && (text.includes("PRIVATE KEY") || secrets.within(text).length > 0);
}
