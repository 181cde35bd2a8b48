import { type Diagnostics, hasErrors, messageOf } from "../../diagnostics/diagnostic.ts";
import { compileRegex } from "../../language/functions/regex-syntax.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { type Member, objectAddressOf, objectValueOf } from "../evaluate/expansion.ts";
import { addressOf, known } from "../hosts/addresses.ts";
import { Arguments } from "../hosts/arguments.ts";
import { checkEnvironment } from "../hosts/commands.ts";
import { checkConnection, namedConnection, reportNoConnection } from "../hosts/connection.ts";
import type { Delegation } from "../hosts/delegates.ts";
import { checkHook, hookArguments, needsHost } from "../hosts/hook-spec.ts";
import { VERIFY_SCHEMA } from "../hosts/schemas.ts";
import { checkRunAs } from "../hosts/sudo.ts";
import { idOf } from "../model/object-id.ts";
import type { Probe } from "../ports/transport.ts";
import { checkHttpSettings, httpSettings } from "./http-settings.ts";

/** One instance of a `verify` block. */
export interface CheckSpec {
  readonly given: Arguments;
  /** The member's own, for `inline` or an `on`. */
  readonly connection: Arguments | undefined;
  readonly probe: Probe | undefined;
  readonly delegation?: Delegation | undefined;
  /** Its `diagnose` block, which may need a host where the check itself does not. */
  readonly diagnose:
    | { readonly given: Arguments; readonly connection: Arguments | undefined; readonly delegation: Delegation }
    | undefined;
  readonly object: string | undefined;
  readonly identity: string | undefined;
  readonly known: boolean;
  readonly timeoutMs: number;
  readonly intervalMs: number;
}

export function checkVerify(given: Arguments): void {
  given.requireOne(["inline", "command", "http", "tcp"]);
  given.strings("inline");
  given.duration("timeout");
  given.duration("interval");
  checkEnvironment(given);
  checkRunAs(given, given.has("inline"));
  given.block("tcp")?.whole("port", 65535);
  const http = given.block("http");
  http?.whole("status", 999);
  if (http) checkHttpSettings(http);
  const url = http?.text("url");
  if (url !== undefined && !(/^https?:\/\//i.test(url) && URL.canParse(url))) {
    http?.refuse("url", 'It must be a URL that starts with "http://" or "https://".');
  }
  const pattern = http?.text("body_matches");
  try {
    if (pattern !== undefined) compileRegex(pattern);
  } catch (cause) {
    http?.refuse("body_matches", messageOf(cause));
  }
}

export function evaluateCheck(block: BlockInstance, member: Member, diagnostics: Diagnostics): CheckSpec | undefined {
  const { config } = block.node;
  const given = Arguments.decode(config.body, VERIFY_SCHEMA, config.range, block.scope(member), diagnostics);
  if (config.mode !== "verify") return undefined;
  const connection = given.has("inline") || config.on ? namedConnection(block, member, diagnostics) : undefined;
  if (hasErrors(diagnostics)) return undefined;
  checkVerify(given);
  if (connection) checkConnection(connection);
  else if (given.given(["inline"]).length > 0 && !config.on) reportNoConnection(block, diagnostics);
  block.module.evaluator.noteSecrets(given.value);
  const identity = idOf(objectValueOf(member)) ?? (member.source ? undefined : connection?.text("host"));
  return {
    given,
    connection,
    probe: probeOf(given),
    delegation: { address: block.instance(member.key), on: [config.on], own: known(addressOf(connection)) },
    diagnose: evaluateDiagnose(block, member, diagnostics),
    object: objectAddressOf(member),
    identity: typeof identity === "string" ? identity : undefined,
    known: given.value.whollyKnown && (connection?.value.whollyKnown ?? true),
    ...timesOf(given),
  };
}

export function timesOf(given: Arguments): Pick<CheckSpec, "timeoutMs" | "intervalMs"> {
  return { timeoutMs: given.duration("timeout") ?? 5 * 60_000, intervalMs: given.duration("interval") ?? 2_000 };
}

function evaluateDiagnose(block: BlockInstance, member: Member, diagnostics: Diagnostics): CheckSpec["diagnose"] {
  const { config } = block.node;
  const given = config.mode === "verify" ? hookArguments(config.diagnose, block.scope(member), diagnostics) : undefined;
  if (!given || hasErrors(diagnostics)) return undefined;
  checkHook(given);
  const connection = needsHost(given) ? namedConnection(block, member, diagnostics) : undefined;
  if (connection) checkConnection(connection);
  else if (needsHost(given) && config.mode === "verify" && !config.diagnose?.on) reportNoConnection(block, diagnostics);
  const on = config.mode === "verify" ? [config.diagnose?.on] : [];
  return {
    given,
    connection,
    delegation: { address: block.instance(member.key), on, own: known(addressOf(connection)) },
  };
}

export function probeOf(given: Arguments): Probe | undefined {
  const http = given.block("http");
  const tcp = given.block("tcp");
  if (tcp) return { kind: "tcp", host: tcp.text("host") ?? "", port: tcp.whole("port") ?? 0 };
  return (
    http && {
      kind: "http",
      url: http.text("url") ?? "",
      status: http.whole("status") ?? 200,
      bodyMatches: http.text("body_matches"),
      ...httpSettings(http),
    }
  );
}
