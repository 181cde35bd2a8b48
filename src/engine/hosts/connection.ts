import { CONNECTION_VALUE } from "../../config/decode/connection.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { parseDuration } from "../../language/duration.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import type { RecordedHost } from "../../state/run-record.ts";
import { attributeIn } from "../../syntax/content.ts";
import type { Body } from "../../syntax/tree.ts";
import type { Value } from "../../values/value.ts";
import { broughtConnection } from "../dependencies/brought-connection.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Member } from "../evaluate/expansion.ts";
import type { Connection, Endpoint } from "../ports/transport.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { Arguments } from "./arguments.ts";
import { connectionValue } from "./connection-value.ts";
import { CONNECTION_SCHEMA } from "./schemas.ts";
import { checkSudoPassword, sudoPasswordOf } from "./sudo.ts";

const DEFAULT_TIMEOUT_MS = 5 * 60_000;

export function decodeConnection(
  body: Body | undefined,
  header: Range,
  scope: Scope,
  diagnostics: Diagnostics,
): Arguments | undefined {
  const value = body && attributeIn(body, CONNECTION_VALUE);
  if (!body || !value) return body && Arguments.decode(body, CONNECTION_SCHEMA, header, scope, diagnostics);
  const base = connectionValue(evaluate(value.expression, scope, diagnostics), value.expression.range, diagnostics);
  const attributes = body.attributes.filter((attribute) => attribute !== value);
  if (attributes.length + body.blocks.length === 0) return base;
  return Arguments.decode({ ...body, attributes }, CONNECTION_SCHEMA, header, scope, diagnostics).over(base);
}

/** The `connection` block of a resource instance. `self` stands in for the object's present value. */
export function machineConnection(
  { block, key }: Instance,
  diagnostics: Diagnostics,
  self?: Value,
): Arguments | undefined {
  const { connection, range } = block.node.config;
  const scope = connection && block.scope(block.member(key), self ?? block.value(key));
  return scope && decodeConnection(connection, range, scope, diagnostics);
}

/** A named block's own `connection` over that of its resource, or else the one that its member brings. */
export function namedConnection(
  block: BlockInstance,
  member: Member,
  diagnostics: Diagnostics,
  self?: Value,
): Arguments | undefined {
  const { config } = block.node;
  const { source } = member;
  const brought = broughtConnection(block, member);
  if (brought?.kind === "machine") return machineConnection(brought.machine, diagnostics);
  if (brought) return connectionValue(brought.value, config.repetition?.expression.range ?? config.range, diagnostics);
  const inherited = source && machineConnection({ block: source.block, key: source.member.key }, diagnostics, self);
  return (
    decodeConnection(config.connection, config.range, block.scope(member, self), diagnostics)?.over(inherited) ??
    inherited
  );
}

/** Reports what is wrong with the arguments that are known. */
export function checkConnection(given: Arguments): void {
  const type = given.text("type");
  if (type === "winrm") given.refuse("type", "Stemform connects by SSH only.", "WinRM is not supported");
  else if (type && type !== "ssh" && type !== "local") given.refuse("type", 'It must be "ssh" or "local".');
  if (given.text("target_platform") === "windows") {
    given.refuse(
      "target_platform",
      "Stemform provisions hosts that have a POSIX shell.",
      "Windows hosts are not supported",
    );
  }
  const remote = !given.has("type") || type === "ssh";
  if (remote && (!given.has("host") || given.text("host") === "")) {
    const detail = "A connection needs the address to connect to. Add a line such as:\n\n  host = self.public_ip";
    given.refuse(given.has("host") ? "host" : undefined, detail, "Missing connection host");
  }
  if (given.text("proxy_command") && given.text("proxy_host")) {
    given.refuse("proxy_command", 'Only one of "proxy_command" and "proxy_host" may be set.', "Conflicting arguments");
  }
  for (const name of ["port", "bastion_port", "proxy_port"]) given.whole(name, 65535);
  checkSudoPassword(given);
}

/** From the arguments that are known. `recorded` says where the host is, when the arguments may no longer. */
export function connectionFrom(given: Arguments | undefined, secrets: Secrets, recorded?: RecordedHost): Connection {
  const text = (name: string): string | undefined => given?.text(name) || undefined;
  const secret = (name: string): string | undefined => {
    const value = text(name);
    if (value !== undefined && name.endsWith("private_key")) secrets.add(value);
    return value;
  };
  const endpoint = (prefix: string, host: string, port: number | undefined, user: string | undefined): Endpoint => ({
    host,
    port: recorded ? port : given?.whole(`${prefix}port`) || undefined,
    user: text(`${prefix}user`) ?? user,
    password: secret(`${prefix}password`),
    privateKey: secret(`${prefix}private_key`),
    passphrase: secret(`${prefix}passphrase`),
    certificate: text(`${prefix}certificate`),
    hostKey: text(`${prefix}host_key`),
  });
  if (given) secrets.collect(given.value);
  const type = recorded?.type ?? (text("type") === "local" ? "local" : "ssh");
  const bastion = recorded ? recorded.bastionHost : text("bastion_host");
  const proxy = text("proxy_host");
  const timeout = text("timeout");
  const proxyCommand = recorded?.proxyCommand ?? text("proxy_command");
  return {
    ...endpoint("", recorded?.host ?? text("host") ?? "local", recorded?.port, recorded?.user),
    type,
    agent: given?.flag("agent"),
    agentIdentity: text("agent_identity"),
    sudoPassword: sudoPasswordOf(given),
    knownHostsFile: text("known_hosts_file"),
    // Terraform falls back to its default for a timeout that it cannot read.
    timeoutMs: (timeout === undefined ? undefined : parseDuration(timeout)) ?? DEFAULT_TIMEOUT_MS,
    scriptPath: text("script_path"),
    bastion:
      bastion === undefined ? undefined : endpoint("bastion_", bastion, recorded?.bastionPort, recorded?.bastionUser),
    proxyCommand:
      proxyCommand === undefined
        ? undefined
        : {
            text: proxyCommand,
            secret: !recorded?.proxyCommand && (given?.get("proxy_command").marks ?? 0) !== 0,
          },
    proxy:
      proxy === undefined
        ? undefined
        : {
            scheme: text("proxy_scheme") ?? "http",
            host: proxy,
            port: given?.whole("proxy_port"),
            user: text("proxy_user_name"),
            password: text("proxy_user_password"),
          },
  };
}

export function recordedHost(connection: Connection, key: string | undefined): RecordedHost {
  const { type, host, port, user, bastion, proxyCommand } = connection;
  return {
    type,
    host,
    port,
    user,
    bastionHost: bastion?.host,
    bastionPort: bastion?.port,
    bastionUser: bastion?.user,
    proxyCommand: proxyCommand?.secret ? undefined : proxyCommand?.text,
    key,
  };
}

/** "host" or "host:port". */
export function hostLabel({ host, port }: { readonly host: string; readonly port?: number | undefined }): string {
  if (port === undefined || port === 22) return host;
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Equal for two records of one machine. Private addresses repeat behind different bastions. */
export function hostId(host: RecordedHost): string {
  return host.type === "local" ? "local" : `${host.bastionHost ?? ""} ${hostLabel(host)}`;
}

export function reportNoConnection(block: BlockInstance, diagnostics: Diagnostics): void {
  const advice =
    block.node.attachment?.kind === "objects"
      ? 'Its object has no "connection" attribute, and does not come from a resource with a connection block. Give that resource or this block one'
      : "Give it or its resource a block";
  const detail = `${block.node.label} has no host to run on. ${advice}, such as:\n\n  connection {\n    host = self.public_ip\n  }`;
  diagnostics.push(error("Missing connection", detail, block.node.range));
}
