import type { ProtocolVersion } from "../protocol/messages.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Tells a plugin that it was not started by hand. It is no secret. */
export const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

export interface Handshake {
  readonly version: ProtocolVersion;
  readonly address: { readonly path: string } | { readonly host: string; readonly port: number };
  /** DER. A plugin too old for AutoMTLS has none. */
  readonly certificate: Buffer | undefined;
}

export function loggingWanted(environment: Environment): boolean {
  const level = environment.TF_LOG_PROVIDER || environment.TF_LOG;
  return Boolean(level) && level?.toLowerCase() !== "off";
}

export function pluginEnvironment(
  environment: Environment,
  { type, certificate, socketDirectory }: { type: string; certificate: string; socketDirectory: string },
): Environment {
  // Logs that nobody reads and frequent garbage collection are three quarters of a small call's cost.
  const quiet = { TF_LOG_SDK: "off", [`TF_LOG_PROVIDER_${type.toUpperCase().replaceAll("-", "_")}`]: "off" };
  return {
    GOGC: "400",
    ...(loggingWanted(environment) ? {} : quiet),
    ...environment,
    TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
    PLUGIN_PROTOCOL_VERSIONS: "6,5",
    PLUGIN_MIN_PORT: "10000",
    PLUGIN_MAX_PORT: "25000",
    PLUGIN_CLIENT_CERT: certificate,
    PLUGIN_UNIX_SOCKET_DIR: socketDirectory,
  };
}

/** Reads a plugin's first line, such as `1|5|unix|/tmp/plugin1|grpc|MIIC...`. */
export function parseHandshake(line: string): Handshake {
  const [core, offered, network, place = "", transport, certificate] = line.trim().split("|");
  if (core !== "1" || (network !== "unix" && network !== "tcp")) {
    throw new Error(`its first line was ${JSON.stringify(line.slice(0, 200))}, which is not a plugin's greeting`);
  }
  const version = Number(offered);
  if ((version !== 5 && version !== 6) || transport !== "grpc") {
    throw new Error(
      `it speaks plugin protocol ${offered}, and only 5 and 6 are supported; choose another version of it`,
    );
  }
  const colon = place.lastIndexOf(":");
  const host = place.slice(0, colon).replace(/^\[|\]$/g, "");
  return {
    version,
    address: network === "unix" ? { path: place } : { host, port: Number(place.slice(colon + 1)) },
    certificate: certificate ? Buffer.from(certificate, "base64") : undefined,
  };
}
