// The plugin's side of HashiCorp's go-plugin protocol: a gRPC server on a private socket, announced in one line.
import { X509Certificate } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { type handleUnaryCall, Server, ServerCredentials, status } from "@grpc/grpc-js";
import { messageOf } from "../diagnostics/diagnostic.ts";
import { selfSignedCredentials } from "../providers/process/certificate.ts";
import { type Environment, MAGIC_COOKIE } from "../providers/process/handshake.ts";
import { makeSocketDirectory } from "../providers/process/socket-directory.ts";
import { NO_BYTES } from "../providers/protocol/codec.ts";

/** By each method's path. */
export type Service = ReadonlyMap<string, (request: Uint8Array) => Promise<Uint8Array>>;

const PARENT_POLL_MS = 500;
const UNLIMITED = -1;

export function isStartedAsPlugin(environment: Environment): boolean {
  return environment.TF_PLUGIN_MAGIC_COOKIE === MAGIC_COOKIE;
}

/** The environment as the user had it, for the commands that run on this machine. */
export function withoutPluginVariables(environment: Environment): Environment {
  const ours = /^(TF_PLUGIN_MAGIC_COOKIE|PLUGIN_(PROTOCOL_VERSIONS|M(IN|AX)_PORT|CLIENT_CERT|UNIX_SOCKET_\w+))$/;
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !ours.test(name)));
}

/** Resolves when the tool that started this process is done with it, or has died. */
export async function servePlugin(service: Service, environment: Environment): Promise<void> {
  const server = new Server({ "grpc.max_receive_message_length": UNLIMITED });
  for (const [path, answer] of service) register(server, path, answer);
  const ended = new Promise<void>((end) => {
    register(server, "/plugin.GRPCController/Shutdown", async () => {
      setImmediate(end);
      return NO_BYTES;
    });
    const parent = process.ppid;
    setInterval(() => process.ppid !== parent && end(), PARENT_POLL_MS);
  });
  // These reach the tool's whole process group. The tool answers them with a call to Stop, and needs the results.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});

  const directory = makeSocketDirectory(environment.PLUGIN_UNIX_SOCKET_DIR);
  process.on("exit", () => rmSync(directory, { recursive: true, force: true }));
  const socket = join(directory, "s");
  const { credentials, certificate } = securityFor(environment.PLUGIN_CLIENT_CERT);
  await promisify(server.bindAsync).call(server, `unix:${socket}`, credentials);
  process.stdout.write(`1|6|unix|${socket}|grpc|${certificate}\n`);
  await ended;
}

/** Each side trusts the other's one certificate. Under TF_DISABLE_PLUGIN_TLS the tool sends none, and expects none. */
function securityFor(client: string | undefined): { credentials: ServerCredentials; certificate: string } {
  if (!client) return { credentials: ServerCredentials.createInsecure(), certificate: "" };
  const { key, cert } = selfSignedCredentials();
  const pair = { private_key: Buffer.from(key), cert_chain: Buffer.from(cert) };
  return {
    credentials: ServerCredentials.createSsl(Buffer.from(client), [pair], true),
    certificate: new X509Certificate(cert).raw.toString("base64").replaceAll("=", ""),
  };
}

function register(server: Server, path: string, answer: (request: Uint8Array) => Promise<Uint8Array>): void {
  const handle: handleUnaryCall<Buffer, Uint8Array> = ({ request }, reply) =>
    void answer(request).then(
      (response) => reply(null, response),
      (cause) => reply({ code: status.INTERNAL, details: messageOf(cause) }),
    );
  const serialize = (bytes: Uint8Array): Buffer => Buffer.from(bytes);
  server.register(path, handle, serialize, (bytes) => bytes, "unary");
}
