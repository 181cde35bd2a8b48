import type { IncomingMessage } from "node:http";
import { connect } from "node:net";
import { messageOf } from "../diagnostics/diagnostic.ts";
import type { Probe } from "../engine/ports/transport.ts";
import { stopped, withDeadline } from "./deadline.ts";

const MOST_REDIRECTS = 10;
const LARGEST_BODY = 4 * 1024 * 1024;
const SHOWN_BODY = 200;

type HttpProbe = Extract<Probe, { kind: "http" }>;

/** One try. Resolves to what was wrong, or to undefined. */
export function tryProbe(probe: Probe, timeoutMs: number, signal: AbortSignal): Promise<string | undefined> {
  return withDeadline({ signal, timeoutMs }, async (stop) => {
    try {
      return await (probe.kind === "http" ? tryHttp(probe, stop) : tryTcp(probe.host, probe.port, stop));
    } catch (error) {
      const cause = error instanceof AggregateError ? error.errors[0] : error;
      const target = probe.kind === "http" ? `GET ${withoutPassword(probe.url)}` : `${probe.host}:${probe.port}`;
      return `${target}: ${stopped(stop)?.message ?? messageOf(cause).replace(/connect ECONNREFUSED.*/, "connection refused")}`;
    }
  });
}

function tryTcp(host: string, port: number, signal: AbortSignal): Promise<undefined> {
  return new Promise((resolve, reject) => {
    const socket = connect({ host: host.replace(/^\[(.*)\]$/, "$1"), port, signal });
    socket.on("error", reject).on("connect", () => {
      socket.destroy();
      resolve(undefined);
    });
  });
}

async function tryHttp({ url, status, bodyMatches }: HttpProbe, signal: AbortSignal): Promise<undefined> {
  let address = new URL(url);
  let response = await get(address, signal);
  for (let hops = 0; isRedirect(response) && response.statusCode !== status; hops++) {
    response.destroy();
    if (hops === MOST_REDIRECTS) throw new Error("too many redirects");
    address = new URL(response.headers.location ?? "", address);
    response = await get(address, signal);
  }
  try {
    if (response.statusCode !== status) throw new Error(`status ${response.statusCode}, expected ${status}`);
    if (bodyMatches === undefined) return undefined;
    const { compileRegex } = await import("../language/functions/regex-syntax.ts");
    const body = await readBody(response);
    if (compileRegex(bodyMatches).test(body)) return undefined;
    // Whole lines only: a secret that is cut in two would no longer be recognised and masked.
    const shown = body.length <= SHOWN_BODY ? body : body.slice(0, body.lastIndexOf("\n", SHOWN_BODY) + 1);
    throw new Error(
      `the body does not match ${bodyMatches}${shown === "" ? "" : `; it begins ${JSON.stringify(shown).replace(/\p{Cc}/gu, "")}`}`,
    );
  } finally {
    response.destroy();
  }
}

async function get(url: URL, signal: AbortSignal): Promise<IncomingMessage> {
  if (url.protocol !== "http:" && url.protocol !== "https:")
    throw new Error("the URL must start with http:// or https://");
  const client = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  return new Promise((resolve, reject) => {
    client.get(url, { signal, agent: false, headers: { "user-agent": "stemform" } }, resolve).on("error", reject);
  });
}

function isRedirect({ statusCode = 0, headers }: IncomingMessage): boolean {
  return [301, 302, 303, 307, 308].includes(statusCode) && headers.location !== undefined;
}

async function readBody(response: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= LARGEST_BODY) break;
  }
  return Buffer.concat(chunks).toString();
}

function withoutPassword(url: string): string {
  return url.replace(/\/\/[^/]*@/, "//");
}
