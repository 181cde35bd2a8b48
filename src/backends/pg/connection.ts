import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import type { ConnectionOptions } from "node:tls";
import type { ClientConfig } from "pg";
import { allowSlowConnections } from "../../network/dual-stack.ts";
import { trustedAuthorities } from "../../network/trust.ts";
import type { Settings } from "../settings.ts";

/** libpq's parameters, and the environment variable behind each. */
const PARAMETERS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    host: "PGHOST",
    port: "PGPORT",
    user: "PGUSER",
    password: "PGPASSWORD",
    dbname: "PGDATABASE",
    sslmode: "PGSSLMODE",
    sslcert: "PGSSLCERT",
    sslkey: "PGSSLKEY",
    sslrootcert: "PGSSLROOTCERT",
    connect_timeout: "PGCONNECT_TIMEOUT",
    application_name: "PGAPPNAME",
    options: "PGOPTIONS",
  }),
);

type Lookup = (name: string) => string | undefined;

/** From a URL or `key=value` pairs, with the defaults of the stock tools: these differ from those of `pg`. */
export function connectionConfig(settings: Settings): ClientConfig {
  const text = settings.text("conn_str", "PG_CONN_STR") ?? "";
  const given = new Map(/^postgres(ql)?:\/\//.test(text) ? fromUrl(text, settings) : fromPairs(text, settings));
  for (const name of given.keys()) {
    if (!PARAMETERS.has(name)) settings.invalid("conn_str", `Stemform does not take the parameter "${name}"`);
  }
  const parameter: Lookup = (name) => given.get(name) || settings.variable(PARAMETERS.get(name) ?? "");
  const host = parameter("host") ?? "localhost";
  const user = parameter("user") ?? userInfo().username;
  allowSlowConnections();
  return {
    host,
    port: Number(parameter("port") ?? 5432),
    user,
    password: parameter("password"),
    database: parameter("dbname") ?? user,
    ssl: !host.startsWith("/") && tlsOptions(parameter, settings),
    connectionTimeoutMillis: Number(parameter("connect_timeout") ?? 60) * 1000,
    application_name: parameter("application_name") ?? "stemform",
    options: parameter("options"),
    keepAlive: true,
    keepAliveInitialDelayMillis: 30_000,
  };
}

function fromUrl(text: string, settings: Settings): [string, string][] {
  const parts =
    /^\w+:\/\/(?:([^:/?]*)(?::([^/?]*))?@)?(?:\[([^\]]*)\]|([^:/?]*))(?::(\d*))?(?:\/([^?]*))?(?:\?(.*))?$/s.exec(text);
  try {
    if (!parts) throw new URIError();
    const [, user, password, ipv6, host, port, dbname, query] = parts;
    const named = Object.entries({ user, password, host: ipv6 ?? host, port, dbname });
    return [
      ...named.map(([name, value]): [string, string] => [name, decodeURIComponent(value ?? "")]),
      ...new URLSearchParams(query),
    ];
  } catch {
    return settings.invalid("conn_str", "it is not a valid URL; percent-encode any special characters");
  }
}

function fromPairs(text: string, settings: Settings): [string, string][] {
  const pair = /\s*(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s\\])*))\s*/gsy;
  if (text.replace(pair, "") !== "") settings.invalid("conn_str", "it must be a postgres:// URL or key=value pairs");
  return [...text.matchAll(pair)].map(([, name = "", quoted, bare = ""]) => [
    name,
    (quoted ?? bare).replace(/\\(.)/gs, "$1"),
  ]);
}

function tlsOptions(parameter: Lookup, settings: Settings): ConnectionOptions | false {
  const mode = parameter("sslmode") ?? "require";
  if (mode === "disable") return false;
  if (!["require", "verify-ca", "verify-full"].includes(mode)) {
    settings.invalid("conn_str", `sslmode must be disable, require, verify-ca or verify-full, not "${mode}"`);
  }
  const [cert, key, ca] = ["sslcert", "sslkey", "sslrootcert"].map((name) => {
    const path = parameter(name);
    try {
      return path === undefined ? undefined : readFileSync(path);
    } catch {
      return settings.invalid("conn_str", `its ${name}, ${path}, cannot be read`);
    }
  });
  const anyName = mode === "verify-full" ? {} : { checkServerIdentity: () => undefined };
  if (mode === "require" && !ca) return { cert, key, rejectUnauthorized: false };
  return { cert, key, ca: ca ?? trustedAuthorities(settings.environment), rejectUnauthorized: true, ...anyName };
}
