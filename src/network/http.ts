import { type IncomingHttpHeaders, type IncomingMessage, STATUS_CODES } from "node:http";
import type { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Log, openLog } from "../log/log.ts";
import { basicAuthorization, type ConnectionOptions, Connections } from "./connections.ts";
import { reasonOf } from "./reason.ts";
import { isPassingFailure, isPassingStatus, pauseBeforeRetry, type Retries } from "./retries.ts";
import { trustAdvice } from "./trust.ts";

export type { Retries };

const SILENCE_MS = 120_000;
const MOST_REDIRECTS = 10;
const NO_RETRIES: Retries = { most: 0, shortestMs: 0, longestMs: 0 };

export interface HttpOptions extends Partial<ConnectionOptions> {
  readonly retries?: Retries;
  /** In place of the advice to change the system's authorities. */
  readonly trustAdvice?: string | undefined;
  /** Keeps the requests out of TF_LOG, for URLs that come from expressions. */
  readonly unlogged?: boolean;
}

export interface HttpRequest {
  readonly url: URL;
  readonly method?: string;
  /** Sent in place of the URL's path and query, for a path whose "." segments must stay. */
  readonly rawPath?: string;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Headers that go only to the origin of `url`, and not to one that it redirects to. */
  readonly credentials?: Readonly<Record<string, string>> | undefined;
  readonly body?: string | Uint8Array | undefined;
  /** Refuses a redirect from https:// to http://. */
  readonly keepsTls?: boolean;
  /** A redirect with this status is the answer. With "any", none is followed. */
  readonly finalStatus?: number | "any";
}

export interface HttpResponse<Body = Readable> {
  /** After redirects. */
  readonly url: URL;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Body;
}

export function statusLine(status: number): string {
  return `${status} ${STATUS_CODES[status] ?? ""}`.trim();
}

/** Every HTTP request of Stemform's: one set of rules for trust, proxies, redirects, silence and retries. */
export class HttpClient {
  readonly #connections: Connections;
  /** What to do about a certificate that is not trusted. */
  readonly #advice: () => string;
  readonly #retries: Retries;
  readonly #log: Log | undefined;

  constructor(environment: NodeJS.ProcessEnv, options: HttpOptions = {}) {
    this.#log = options.unlogged ? undefined : openLog(environment);
    this.#advice = () => options.trustAdvice ?? trustAdvice(environment);
    this.#retries = options.retries ?? NO_RETRIES;
    this.#connections = new Connections(environment, { silenceMs: SILENCE_MS, ...options });
  }

  /** `read` gets the last response, whatever its status. It runs again if the connection breaks under it. */
  async send<T>(request: HttpRequest, read: (response: HttpResponse) => Promise<T>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      let response: HttpResponse | undefined;
      let pause: number | undefined;
      try {
        response = await this.#follow(request);
        if (isPassingStatus(response.status)) pause = pauseBeforeRetry(this.#retries, attempt, response.headers);
        if (pause === undefined) return await read(response);
      } catch (cause) {
        pause = isPassingFailure(cause) ? pauseBeforeRetry(this.#retries, attempt) : undefined;
        if (pause === undefined) throw explained(cause, request.url, this.#advice);
      } finally {
        response?.body.destroy();
      }
      this.#log?.write("DEBUG", "http", `trying ${request.url.origin} again in ${Math.round(pause)} ms`);
      await sleep(pause);
    }
  }

  /** Like `send`, with the whole body read. */
  fetch(request: HttpRequest): Promise<HttpResponse<Buffer>> {
    return this.send(request, async (response) => ({ ...response, body: await buffer(response.body) }));
  }

  /** Idle connections keep no process alive, so only a client that is made again and again needs this. */
  close(): void {
    this.#connections.close();
  }

  /** A write is redirected only where the server asks for the same request again, never turned into a GET. */
  async #follow(request: HttpRequest): Promise<HttpResponse> {
    const { method = "GET", finalStatus, keepsTls } = request;
    const redirects = finalStatus === "any" ? [] : method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
    let { url } = request;
    for (let hop = 0; hop <= MOST_REDIRECTS; hop++) {
      const response = await this.#exchange(request, url);
      const { location } = response.headers;
      if (!location || !redirects.includes(response.status) || response.status === finalStatus) return response;
      response.body.destroy();
      const next = new URL(location, url);
      if (keepsTls && url.protocol === "https:" && next.protocol !== "https:") {
        throw new Error("it redirects to an insecure address");
      }
      url = next;
    }
    throw new Error("too many redirects");
  }

  async #exchange(request: HttpRequest, url: URL): Promise<HttpResponse> {
    if (!/^https?:$/.test(url.protocol)) throw new Error("the URL must start with http:// or https://");
    const authorization = basicAuthorization(url);
    const credentials = url.origin === request.url.origin ? request.credentials : undefined;
    const { method = "GET", body } = request;
    const path = (url === request.url && request.rawPath) || url.pathname + url.search;
    const headers = {
      "user-agent": "Stemform",
      ...(body && { "content-length": String(Buffer.byteLength(body)) }),
      ...(authorization && { authorization }),
      ...request.headers,
      ...credentials,
    };
    const send = (): Promise<IncomingMessage> => this.#connections.request(url, { method, path, headers }, body);
    const response = await (this.#log?.timed(
      "http",
      `${method} ${loggedAddress(url, path)}`,
      send,
      ({ statusCode = 0 }) => statusLine(statusCode),
    ) ?? send());
    return { url, status: response.statusCode ?? 0, headers: response.headers, body: response };
  }
}

/** Without the password, the query, or a part of the path so long that it may be a signed token. */
function loggedAddress({ origin }: URL, path: string): string {
  return origin + path.replace(/\?.*/s, "").replace(/[^/]{80,}/g, "...");
}

/** An error keeps its code, by which the vendors' libraries know whether to try again. */
function explained(cause: unknown, { host }: URL, advice: () => string): unknown {
  const code = cause instanceof Error && "code" in cause ? String(cause.code) : "";
  const failure = (message: string): Error => Object.assign(new Error(message, { cause }), { code });
  if (/^(UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|.*SELF_SIGNED_CERT)/.test(code)) {
    return failure(`the certificate of ${host} is not trusted (${reasonOf(cause)}). ${advice()}`);
  }
  return /^(aborted|socket hang up)$/.test(reasonOf(cause)) ? failure(`${host} closed the connection`) : cause;
}
