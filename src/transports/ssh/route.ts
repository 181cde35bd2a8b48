import { existsSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { ConnectError, type Connection, type Endpoint } from "../../engine/ports/transport.ts";
import { quote } from "../shell/quote.ts";
import { homeOf, localPath, type Surroundings } from "../surroundings.ts";
import { parsePrivateKey } from "./keys.ts";
import { listed, pinned, type Trust } from "./trust.ts";
import type { UserConfig } from "./user-config.ts";

/** One SSH server, with all that it takes to reach it and log in. Equal hops share their connections. */
export interface Hop {
  /** As the user wrote it. */
  readonly alias: string;
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly password: string | undefined;
  readonly privateKey: string | undefined;
  readonly passphrase: string | undefined;
  readonly certificate: string | undefined;
  readonly identityFiles: readonly string[];
  readonly agent:
    | { readonly socket: string; readonly preferred: string | undefined; readonly only: boolean }
    | undefined;
  readonly forwardAgent: boolean;
  /** Its `ssh_config` asks for something that only OpenSSH can do. */
  readonly needsOpenSsh: boolean;
  readonly pin: Trust | undefined;
  readonly via:
    | { readonly kind: "direct" }
    | { readonly kind: "jump"; readonly hop: Hop }
    | { readonly kind: "command"; readonly command: string }
    | { readonly kind: "proxy"; readonly proxy: NonNullable<Connection["proxy"]> };
}

interface Context {
  readonly connection: Connection;
  readonly stock: boolean;
  readonly surroundings: Surroundings;
  readonly config: UserConfig;
}

type Role = "target" | "bastion" | "jump";

const DEFAULT_IDENTITIES = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"];
const LONGEST_CHAIN = 10;

export function addressOf({ host, port }: { host: string; port: number }): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

/** The last hop to a connection's host. The `connection` block wins over `ssh_config`, and that over the defaults. */
export async function resolveRoute(context: Context): Promise<Hop> {
  const { connection, stock } = context;
  const { bastion, proxy } = connection;
  const target = stock ? { ...connection, user: connection.user || "root", port: connection.port || 22 } : connection;
  let via: Hop["via"] | undefined = proxy && { kind: "proxy", proxy };
  if (bastion) {
    const inherited: Endpoint = {
      ...bastion,
      port: bastion.port || target.port,
      user: bastion.user || target.user,
      password: bastion.password || target.password,
      privateKey: bastion.privateKey || target.privateKey,
      passphrase: bastion.passphrase || target.passphrase,
      certificate: bastion.certificate || (bastion.privateKey ? undefined : target.certificate),
    };
    via = { kind: "jump", hop: await resolveHop(context, inherited, "bastion", via, 0) };
  }
  return resolveHop(context, target, "target", via, 0);
}

async function resolveHop(
  context: Context,
  endpoint: Endpoint,
  role: Role,
  given: Hop["via"] | undefined,
  depth: number,
): Promise<Hop> {
  const { connection, stock, surroundings, config } = context;
  const prefix = role === "bastion" ? "bastion_" : "";
  const alias = endpoint.host.replace(/^\[(.*)\]$/, "$1");
  if (!/^[^\s\p{Cc}'"`$;&|<>()\\-][^\s\p{Cc}'"`$;&|<>()\\]*$/u.test(alias)) {
    throw new ConnectError("settings", `${prefix}host is ${JSON.stringify(alias)}, which is no host name or address`);
  }
  if (depth > LONGEST_CHAIN) throw new ConnectError("settings", `the ProxyJump settings for ${alias} lead in a circle`);
  const privateKey = endpoint.privateKey || undefined;
  const problem = privateKey && parsePrivateKey(privateKey, endpoint.passphrase);
  if (problem instanceof Error)
    throw new ConnectError("settings", `${prefix}private_key cannot be used: ${problem.message}`);

  const defaultUser = role === "jump" ? undefined : "root";
  const options = await config.lookUp({
    host: alias,
    port: endpoint.port || undefined,
    user: endpoint.user || undefined,
    defaultUser,
  });
  const option = (name: string): string | undefined => options.get(name)?.find((value) => value !== "none");
  const host = option("hostname") ?? alias;
  const port = endpoint.port || Number(option("port") ?? 22);
  const user = endpoint.user || (option("user") ?? "root");
  const tokens = { h: host, n: alias, p: String(port), r: user, d: homeOf(surroundings) };
  const path = (text: string): string =>
    localPath(
      surroundings,
      expand(text, tokens, (value) => value),
    );

  const hasOwn = privateKey !== undefined || Boolean(endpoint.password);
  const candidates = options.get("identityfile") ?? (stock ? [] : DEFAULT_IDENTITIES);
  const identityFiles = hasOwn ? [] : candidates.map(path).filter((file) => existsSync(file));
  const socket = agentSocket(context, option("identityagent") ?? options.get("identityagent")?.[0], path);
  const only = option("identitiesonly") === "yes" && identityFiles.length > 0;
  const wantsForwarding = stock || connection.agent === true || (option("forwardagent") ?? "no") !== "no";
  const openSshOnly =
    ["certificatefile", "pkcs11provider"].some(option) || identityFiles.some((file) => existsSync(`${file}-cert.pub`));

  let via = given;
  // The connection's own command leads to its first hop, and "none" turns off that of ssh_config.
  const own = role === "jump" ? undefined : connection.proxyCommand?.text;
  const command = own === "none" ? undefined : (own ?? option("proxycommand"));
  if (!via && command)
    via = {
      kind: "command",
      command: expand(command, tokens, (value) => (/^[\w.:@/-]+$/.test(value) ? value : quote(value))),
    };
  for (const jump of via || own ? [] : (option("proxyjump")?.split(",") ?? [])) {
    via = {
      kind: "jump",
      hop: await resolveHop(context, parseJump(expand(jump, tokens, (value) => value)), "jump", via, depth + 1),
    };
  }
  return {
    alias,
    host,
    port,
    user,
    password: endpoint.password || undefined,
    privateKey,
    passphrase: endpoint.passphrase || undefined,
    certificate: endpoint.certificate || undefined,
    identityFiles,
    agent: socket === undefined ? undefined : { socket, preferred: connection.agentIdentity, only },
    forwardAgent: socket !== undefined && role === "target" && wantsForwarding,
    needsOpenSsh: openSshOnly && !hasOwn,
    pin: endpoint.hostKey
      ? pinned(endpoint.hostKey, `${prefix}host_key`)
      : knownHost(context, option("hostkeyalias"), host, port, role),
    via: via ?? { kind: "direct" },
  };
}

function agentSocket(
  { connection, surroundings }: Context,
  configured: string | undefined,
  path: (text: string) => string,
): string | undefined {
  if (connection.agent === false || configured === "none") return undefined;
  const variable =
    configured === undefined || configured === "SSH_AUTH_SOCK"
      ? "SSH_AUTH_SOCK"
      : /^\$\{?(\w+)\}?$/.exec(configured)?.[1];
  const socket = variable === undefined ? path(configured ?? "") : surroundings.environment[variable];
  if (socket || !connection.agent) return socket || undefined;
  throw new ConnectError("settings", "agent is true, but no SSH agent is running: SSH_AUTH_SOCK is not set");
}

/** The file must list the target. It also pins a bastion that it lists. */
function knownHost(
  { connection, surroundings }: Context,
  keyAlias: string | undefined,
  host: string,
  port: number,
  role: Role,
): Trust | undefined {
  const file = connection.knownHostsFile;
  if (!file) return undefined;
  let text: string;
  try {
    text = readFileSync(localPath(surroundings, file), "utf8");
  } catch (error) {
    throw new ConnectError("settings", `known_hosts_file cannot be read: ${messageOf(error)}`);
  }
  const trust = keyAlias === undefined ? listed(text, host, port) : listed(text, keyAlias, 22);
  if (trust || role !== "target") return trust;
  throw new ConnectError(
    "host-key",
    `${file} has no key for ${addressOf({ host, port })}. Add one, such as with ssh-keyscan`,
  );
}

function parseJump(text: string): Endpoint {
  const [, user, host = text, port] = /^(?:ssh:\/\/)?(?:(.*)@)?(\[.*\]|[^:]*)(?::(\d+))?$/.exec(text) ?? [];
  return { host, user, port: port === undefined ? undefined : Number(port) };
}

function expand(text: string, tokens: Readonly<Record<string, string>>, protect: (value: string) => string): string {
  return text.replace(/%(.)/g, (whole, name: string) => {
    if (name === "%") return "%";
    const value = name === "u" ? userInfo().username : tokens[name];
    return value === undefined ? whole : protect(value);
  });
}
