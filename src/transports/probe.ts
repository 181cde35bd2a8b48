import { connect } from "node:net";
import { messageOf } from "../diagnostics/diagnostic.ts";
import type { Probe } from "../engine/ports/transport.ts";
import { allowSlowConnections } from "../network/dual-stack.ts";
import type { HttpResponse } from "../network/http.ts";
import { stopped, withDeadline } from "./deadline.ts";

const LARGEST_BODY = 4 * 1024 * 1024;
const SHOWN_BODY = 200;

type HttpProbe = Extract<Probe, { kind: "http" }>;

/** One try. Resolves to what was wrong, or to undefined. */
export function tryProbe(
  probe: Probe,
  timeoutMs: number,
  signal: AbortSignal,
  environment: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  return withDeadline({ signal, timeoutMs }, async (stop) => {
    try {
      return await (probe.kind === "http" ? tryHttp(probe, stop, environment) : tryTcp(probe.host, probe.port, stop));
    } catch (error) {
      const cause = error instanceof AggregateError ? error.errors[0] : error;
      const target = probe.kind === "http" ? `GET ${withoutPassword(probe.url)}` : `${probe.host}:${probe.port}`;
      return `${target}: ${stopped(stop)?.message ?? messageOf(cause).replace(/connect ECONNREFUSED.*/, "connection refused")}`;
    }
  });
}

function tryTcp(host: string, port: number, signal: AbortSignal): Promise<undefined> {
  allowSlowConnections();
  return new Promise((resolve, reject) => {
    const socket = connect({ host: host.replace(/^\[(.*)\]$/, "$1"), port, signal });
    socket.on("error", reject).on("connect", () => {
      socket.destroy();
      resolve(undefined);
    });
  });
}

/** A probe is about the server itself, so it takes a new connection and no proxy. */
async function tryHttp(probe: HttpProbe, signal: AbortSignal, environment: NodeJS.ProcessEnv): Promise<undefined> {
  const { HttpClient } = await import("../network/http.ts");
  const http = new HttpClient(environment, { direct: true, unlogged: true, silenceMs: 0, signal });
  try {
    return await http.send({ url: new URL(probe.url), finalStatus: probe.status }, (response) =>
      judge(probe, response),
    );
  } finally {
    http.close();
  }
}

async function judge({ status, bodyMatches }: HttpProbe, response: HttpResponse): Promise<undefined> {
  if (response.status !== status) throw new Error(`status ${response.status}, expected ${status}`);
  if (bodyMatches === undefined) return undefined;
  const { compileRegex } = await import("../language/functions/regex-syntax.ts");
  const body = await readBody(response.body);
  if (compileRegex(bodyMatches).test(body)) return undefined;
  // Whole lines only: a secret that is cut in two would no longer be recognised and masked.
  const shown = body.length <= SHOWN_BODY ? body : body.slice(0, body.lastIndexOf("\n", SHOWN_BODY) + 1);
  throw new Error(
    `the body does not match ${bodyMatches}${shown === "" ? "" : `; it begins ${JSON.stringify(shown).replace(/\p{Cc}/gu, "")}`}`,
  );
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
