import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { messageOf } from "../diagnostics/diagnostic.ts";
import type { Host, Probe } from "../engine/ports/transport.ts";
import type { Dial } from "../network/connections.ts";
import { allowSlowConnections } from "../network/dual-stack.ts";
import type { HttpResponse } from "../network/http.ts";
import { onAbort, stopped, withDeadline } from "./deadline.ts";

const LARGEST_BODY = 4 * 1024 * 1024;
const SHOWN_BODY = 200;

type HttpProbe = Extract<Probe, { kind: "http" }>;

/** One try. Resolves to what was wrong, or to undefined. */
export function tryProbe(
  probe: Probe,
  timeoutMs: number,
  signal: AbortSignal,
  environment: NodeJS.ProcessEnv,
  from?: Pick<Host, "dial">,
): Promise<string | undefined> {
  return withDeadline({ signal, timeoutMs }, async (stop) => {
    try {
      if (from) return await tryFrom(from, probe, stop, environment);
      return await (probe.kind === "http" ? tryHttp(probe, stop, environment) : tryTcp(probe.host, probe.port, stop));
    } catch (error) {
      const cause = error instanceof AggregateError ? error.errors[0] : error;
      const target = probe.kind === "http" ? `GET ${withoutPassword(probe.url)}` : `${probe.host}:${probe.port}`;
      return `${target}: ${stopped(stop)?.message ?? messageOf(cause).replace(/connect ECONNREFUSED.*/, "connection refused")}`;
    }
  });
}

/** A stream of SSH's heeds no signal, so this gives up on it and closes it. */
async function tryFrom(
  from: Pick<Host, "dial">,
  probe: Probe,
  signal: AbortSignal,
  environment: NodeJS.ProcessEnv,
): Promise<undefined> {
  const streams: Promise<Duplex>[] = [];
  const dial: Dial = (host, port) => {
    const stream = from.dial(unbracketed(host), port);
    streams.push(stream);
    return stream;
  };
  const tried =
    probe.kind === "http" ? tryHttp(probe, signal, environment, dial) : dial(probe.host, probe.port).then(accepted);
  try {
    return await Promise.race([tried, new Promise<never>((_, reject) => onAbort(signal, () => reject(signal.reason)))]);
  } finally {
    for (const stream of streams)
      stream.then(
        (open) => open.resume().destroy(),
        () => {},
      );
  }
}

/** A stream that is still pending shows that the port accepted it by what comes back, even if that is only the end. */
function accepted(stream: Duplex): Promise<undefined> | undefined {
  if (!("pending" in stream && stream.pending)) return undefined;
  return new Promise((resolve, reject) => {
    for (const event of ["data", "end"]) stream.once(event, () => resolve(undefined));
    stream.on("error", reject).end();
  });
}

function unbracketed(host: string): string {
  return host.replace(/^\[(.*)\]$/, "$1");
}

function tryTcp(host: string, port: number, signal: AbortSignal): Promise<undefined> {
  allowSlowConnections();
  return new Promise((resolve, reject) => {
    const socket = connect({ host: unbracketed(host), port, signal });
    socket.on("error", reject).on("connect", () => {
      socket.destroy();
      resolve(undefined);
    });
  });
}

/** A probe is about the server itself, so it takes a new connection and no proxy. */
async function tryHttp(
  probe: HttpProbe,
  signal: AbortSignal,
  environment: NodeJS.ProcessEnv,
  dial?: Dial,
): Promise<undefined> {
  const { HttpClient } = await import("../network/http.ts");
  const http = new HttpClient(environment, {
    direct: true,
    unlogged: true,
    silenceMs: 0,
    signal,
    dial,
    tls: probe.tls ?? {},
    trustAdvice: probe.tls?.ca && "Its authority is not the one in ca_cert_pem",
  });
  // A header may hold a token, which is not for a server that this one redirects to.
  const credentials = Object.fromEntries(
    Array.from(probe.headers ?? [], ([name, value]) => [name.toLowerCase(), value]),
  );
  try {
    return await http.send({ url: new URL(probe.url), credentials, finalStatus: probe.status }, (response) =>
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
