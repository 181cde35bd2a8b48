import { spawn } from "node:child_process";
import { connect, isIP, type Socket } from "node:net";
import { Duplex } from "node:stream";
import { ConnectError, type Connection } from "../../engine/ports/transport.ts";
import { allowSlowConnections } from "../../network/dual-stack.ts";
import { onAbort } from "../deadline.ts";
import { complaint } from "../shell/failures.ts";
import type { Surroundings } from "../surroundings.ts";
import { addressOf } from "./route.ts";

type Target = { readonly host: string; readonly port: number };
type Proxy = NonNullable<Connection["proxy"]>;

const CAUSES = new Map([
  ["ECONNREFUSED", "connection refused"],
  ["ECONNRESET", "connection reset"],
  ["EHOSTUNREACH", "no route to host"],
  ["ENETUNREACH", "the network is unreachable"],
  ["ENOTFOUND", "no such host"],
  ["EAI_AGAIN", "the name could not be looked up"],
  ["ETIMEDOUT", "no answer"],
]);
const PROXY_PORTS = new Map([
  ["http", 80],
  ["https", 443],
  ["socks5", 1080],
  ["socks5h", 1080],
]);

/** Aborting `signal` destroys the socket, whether it has connected or not. */
export function dialTcp(target: Target, signal: AbortSignal): Promise<Socket> {
  allowSlowConnections();
  // Nagle's algorithm would add 40 ms to most exchanges.
  return connected(connect({ host: target.host, port: target.port, noDelay: true }), "connect", target, signal);
}

function connected(socket: Socket, event: string, target: Target, signal: AbortSignal): Promise<Socket> {
  onAbort(signal, () => socket.destroy(new Error("no answer")));
  return new Promise((resolve, reject) => {
    socket.once(event, () => resolve(socket));
    socket.on("error", (error: NodeJS.ErrnoException) =>
      reject(new ConnectError("unreachable", `${addressOf(target)}: ${CAUSES.get(error.code ?? "") ?? error.message}`)),
    );
  });
}

/** A program's input and output as one stream, which fails with what the program complained of. */
export function dialProgram(
  [program = "", ...args]: readonly string[],
  name: string,
  { environment }: Surroundings,
): Duplex {
  const child = spawn(program, args, { env: environment, detached: true });
  let errors = "";
  child.stderr.on("data", (chunk) => {
    errors = (errors + chunk).slice(-1000);
  });
  const stream = new Duplex({
    read: () => void child.stdout.resume(),
    write: (chunk, _, done) => void child.stdin.write(chunk, () => done()),
    final: (done) => void child.stdin.end(() => done()),
    destroy(error, done) {
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      child.kill("SIGHUP");
      done(error);
    },
  });
  child.stdout.on("data", (chunk) => stream.push(chunk) || child.stdout.pause());
  for (const emitter of [child.stdin, stream]) emitter.on("error", () => {});
  child.on("error", (error) => stream.destroy(error));
  child.on("close", (code) =>
    code ? stream.destroy(new Error(`${name} failed: ${complaint(errors)}`)) : stream.push(null),
  );
  return stream;
}

export async function dialProxy(
  proxy: Proxy,
  target: Target,
  signal: AbortSignal,
  surroundings: Surroundings,
): Promise<Socket> {
  const scheme = proxy.scheme.toLowerCase() || "http";
  const defaultPort = PROXY_PORTS.get(scheme);
  if (!defaultPort) throw new ConnectError("settings", `proxy_scheme is "${proxy.scheme}"; use http, https or socks5`);
  const server = { host: proxy.host.replace(/^\[(.*)\]$/, "$1"), port: proxy.port || defaultPort };
  const socket = scheme === "https" ? await dialTls(server, signal, surroundings) : await dialTcp(server, signal);
  try {
    await (scheme.startsWith("socks") ? askSocks : askHttp)(socket, proxy, target);
    return socket;
  } catch (error) {
    socket.destroy();
    const reason = error instanceof ConnectError ? error.reason : "unreachable";
    throw new ConnectError(reason, `the proxy ${addressOf(server)} ${error instanceof Error ? error.message : error}`);
  }
}

async function dialTls(server: Target, signal: AbortSignal, { environment }: Surroundings): Promise<Socket> {
  const tls = await import("node:tls");
  const { tlsOptions } = await import("../../network/trust.ts");
  allowSlowConnections();
  const socket = tls.connect({
    ...server,
    ...tlsOptions(environment),
    ...(isIP(server.host) ? {} : { servername: server.host }),
  });
  return connected(socket.setNoDelay(true), "secureConnect", server, signal);
}

/** Reads no further than asked: what follows belongs to SSH. */
async function take(socket: Socket, size: number): Promise<Buffer> {
  for (;;) {
    const bytes: Buffer | null = socket.read(size);
    if (bytes?.length === size) return bytes;
    if (bytes || socket.destroyed || socket.readableEnded) throw new Error("closed the connection");
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        socket.off("readable", wake).off("close", wake);
        resolve();
      };
      socket.on("readable", wake).on("close", wake);
    });
  }
}

const WRONG_LOGIN = "did not accept proxy_user_name and proxy_user_password";

async function askHttp(socket: Socket, { user, password }: Proxy, target: Target): Promise<void> {
  const login = user
    ? `Proxy-Authorization: Basic ${Buffer.from(`${user}:${password ?? ""}`).toString("base64")}\r\n`
    : "";
  socket.write(`CONNECT ${addressOf(target)} HTTP/1.1\r\nHost: ${addressOf(target)}\r\n${login}\r\n`);
  let head = "";
  while (!/\r?\n\r?\n$/.test(head.slice(-4)) && head.length < 16_384)
    head += (await take(socket, 1)).toString("latin1");
  const status = /^HTTP\/\S+ (\d{3})/.exec(head)?.[1];
  if (status === "407") throw new ConnectError("authentication", WRONG_LOGIN);
  if (!status?.startsWith("2"))
    throw new Error(`did not reach ${addressOf(target)}: ${status ? `status ${status}` : "it does not speak HTTP"}`);
}

async function askSocks(socket: Socket, { user, password }: Proxy, target: Target): Promise<void> {
  const counted = (text: string): number[] => [Buffer.byteLength(text), ...Buffer.from(text)];
  socket.write(Buffer.from(user ? [5, 2, 0, 2] : [5, 1, 0]));
  const [version, method] = await take(socket, 2);
  if (version !== 5) throw new Error("does not speak SOCKS 5");
  if (method === 2) socket.write(Buffer.from([1, ...counted(user ?? ""), ...counted(password ?? "")]));
  if (method === 2 ? (await take(socket, 2))[1] !== 0 : method !== 0)
    throw new ConnectError("authentication", WRONG_LOGIN);
  const address = isIP(target.host) === 4 ? [1, ...target.host.split(".").map(Number)] : [3, ...counted(target.host)];
  socket.write(Buffer.from([5, 1, 0, ...address, target.port >> 8, target.port & 255]));
  const [, reply, , type] = await take(socket, 4);
  if (reply !== 0) throw new Error(`did not reach ${addressOf(target)}: SOCKS reply ${reply}`);
  await take(socket, 2 + (type === 1 ? 4 : type === 4 ? 16 : (await take(socket, 1)).readUInt8()));
}
