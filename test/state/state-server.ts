import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

const CREDENTIALS = `Basic ${Buffer.from("team:pa55").toString("base64")}`;

/** A server for the http backend, with one state for each path. It checks passwords, lock ids and digests. */
export async function startStateServer() {
  const states = new Map<string, string>();
  const locks = new Map<string, string>();
  const faults = { refuseWrites: false, passingErrors: 0 };

  const answer = (method: string, url: URL, body: string): [number, string?] => {
    const path = url.pathname;
    const lock = locks.get(path);
    const holds = (id: string | null) => lock === undefined || JSON.parse(lock).ID === id;
    if (method === "GET") return states.has(path) ? [200, states.get(path)] : [404];
    if (method === "LOCK" && lock) return [423, lock];
    if (method === "LOCK") locks.set(path, body);
    else if (!holds(method === "UNLOCK" ? JSON.parse(body).ID : url.searchParams.get("ID"))) return [409];
    else if (method === "UNLOCK") locks.delete(path);
    else if (faults.refuseWrites) return [507];
    else states.set(path, body);
    return [200];
  };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const reply = (status: number, content?: string) => response.writeHead(status).end(content);
    if (request.headers.authorization !== CREDENTIALS) return reply(401);
    if (body && request.headers["content-md5"] !== createHash("md5").update(body).digest("base64")) return reply(400);
    if (faults.passingErrors-- > 0) return reply(503);
    return reply(...answer(request.method ?? "", new URL(request.url ?? "", "http://127.0.0.1"), body));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    states,
    locks,
    faults,
    origin,
    /** The arguments for one state. */
    settings: (path: string) => `
      address        = "${origin}${path}"
      lock_address   = "${origin}${path}"
      unlock_address = "${origin}${path}"
      username       = "team"
      password       = "pa55"
      retry_wait_min = 0`,
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export type StateServer = Awaited<ReturnType<typeof startStateServer>>;
