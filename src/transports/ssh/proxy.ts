import { once } from "node:events";
import { request } from "node:http";
import type { Socket } from "node:net";
import { setImmediate } from "node:timers/promises";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { ConnectError, type Connection } from "../../engine/ports/transport.ts";
import { complaint } from "../shell/failures.ts";
import type { Surroundings } from "../surroundings.ts";
import { dialTcp, dialTls, type Target } from "./dial.ts";
import { addressOf } from "./route.ts";

type Proxy = NonNullable<Connection["proxy"]>;

const PROXY_PORTS = new Map([
  ["http", 80],
  ["https", 443],
  ["socks5", 1080],
  ["socks5h", 1080],
]);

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
    const greeting = await (scheme.startsWith("socks") ? askSocks : askHttp)(socket, { ...proxy, ...server }, target);
    // An SSH server speaks first, and its words may have come with the proxy's answer.
    if (greeting.length > 0) socket.unshift(greeting);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error instanceof WrongLogin
      ? new ConnectError(
          "authentication",
          `the proxy ${addressOf(server)} did not accept proxy_user_name and proxy_user_password`,
        )
      : new ConnectError(
          "unreachable",
          `the proxy ${addressOf(server)} did not reach ${addressOf(target)}: ${complaint(messageOf(error))}`,
        );
  }
}

class WrongLogin extends Error {}

async function askHttp(socket: Socket, { user, password = "" }: Proxy, target: Target): Promise<Buffer> {
  const login = user && { "Proxy-Authorization": `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` };
  const path = addressOf(target);
  const headers = { Host: path, Connection: "keep-alive", ...login };
  const asking = request({ method: "CONNECT", path, headers, createConnection: () => socket }).end();
  const [{ statusCode, statusMessage }, , rest] = await once(asking, "connect");
  if (statusCode === 407) throw new WrongLogin();
  if (statusCode < 200 || statusCode > 299) throw new Error(`status ${statusCode} ${statusMessage}`);
  return rest;
}

async function askSocks(
  socket: Socket,
  { host, port, user, password }: Proxy & Target,
  target: Target,
): Promise<Buffer> {
  const { SocksClient } = await import("socks");
  await SocksClient.createConnection({
    command: "connect",
    existing_socket: socket,
    proxy: { type: 5, host, port, ...(user && { userId: user, password: password ?? "" }) },
    destination: { host: target.host, port: target.port },
  }).catch((error) => {
    throw /authentication/i.test(messageOf(error)) ? new WrongLogin() : error;
  });
  // The library hands out what it has read too far on the next turn, whether or not anybody listens.
  const early: Buffer[] = [];
  const keep = (chunk: Buffer): void => void early.push(chunk);
  socket.on("data", keep);
  await setImmediate();
  socket.pause().off("data", keep);
  return Buffer.concat(early);
}
