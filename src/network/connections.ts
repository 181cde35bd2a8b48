import { Agent, type ClientRequest, type IncomingMessage, request as plainRequest } from "node:http";
import { type RequestOptions, Agent as SecureAgent, request as secureRequest } from "node:https";
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { connect as startTls } from "node:tls";
import { allowSlowConnections } from "./dual-stack.ts";
import { proxyFor } from "./proxy.ts";
import { reasonOf } from "./reason.ts";
import { type TlsSettings, tlsOptions } from "./trust.ts";

const LONGEST_CONNECT_MS = 30_000;

export type Dial = (host: string, port: number) => Promise<Duplex>;

export interface ConnectionOptions {
  readonly tls?: TlsSettings;
  /** Takes no proxy. */
  readonly direct?: boolean;
  /** Makes each TCP connection, in place of this machine and its proxies. */
  readonly dial?: Dial | undefined;
  /** How long a server may say nothing. 0 is for ever. */
  readonly silenceMs: number;
  readonly signal?: AbortSignal;
}

interface Head {
  readonly method: string;
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
}

/** The password in a URL, as the value of an Authorization header. */
export function basicAuthorization({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`).toString("base64")}`;
}

/** Carries requests to their servers as Go does: directly, through a proxy's tunnel, or for http:// by the proxy. */
export class Connections {
  readonly #environment: NodeJS.ProcessEnv;
  readonly #options: ConnectionOptions;
  readonly #agents = new Map<string, Agent>();

  constructor(environment: NodeJS.ProcessEnv, options: ConnectionOptions) {
    this.#environment = environment;
    this.#options = options;
    allowSlowConnections();
  }

  async request(url: URL, head: Head, body: string | Uint8Array | undefined): Promise<IncomingMessage> {
    const proxy = this.#options.direct || this.#options.dial ? undefined : proxyFor(url, this.#environment);
    if (!proxy || url.protocol === "https:") return answerTo(this.#start(url, head, proxy), body);
    const headers = { ...head.headers, host: url.host, ...proxyLogin(proxy) };
    const response = await answerTo(this.#start(proxy, { ...head, path: url.origin + head.path, headers }), body);
    if (response.statusCode !== 407) return response;
    response.destroy();
    throw proxyRefusal(proxy, url.host, response.statusCode);
  }

  close(): void {
    for (const agent of this.#agents.values()) agent.destroy();
  }

  #start(server: URL, head: Head, tunnel?: URL): ClientRequest {
    const { silenceMs, signal } = this.#options;
    const host = server.hostname.replace(/^\[|\]$/g, "");
    const request = (server.protocol === "https:" ? secureRequest : plainRequest)({
      ...head,
      host,
      port: server.port,
      servername: isIP(host) ? "" : host,
      agent: this.#agent(server, tunnel),
      timeout: silenceMs,
      signal,
    });
    let response: IncomingMessage | undefined;
    const giveUp = (ms: number): void => {
      const silence = new Error(`no answer from ${server.host} for ${ms / 1000} seconds`);
      (response ?? request).destroy(Object.assign(silence, { code: "ETIMEDOUT" }));
    };
    request.on("timeout", () => giveUp(silenceMs));
    request.on("response", (received) => {
      response = received;
    });
    request.on("socket", (socket) => {
      if (!socket.connecting || silenceMs === 0) return;
      const timer = setTimeout(giveUp, LONGEST_CONNECT_MS, LONGEST_CONNECT_MS).unref();
      for (const event of ["connect", "close"]) socket.once(event, () => clearTimeout(timer));
    });
    return request;
  }

  /** One for each scheme, so that plain HTTP never waits for the authorities to be read. */
  #agent({ protocol }: URL, tunnel: URL | undefined): Agent {
    const key = `${protocol}${tunnel?.href ?? ""}`;
    const agent = this.#agents.get(key) ?? (protocol === "https:" ? this.#secureAgent(tunnel) : this.#plainAgent());
    this.#agents.set(key, agent);
    return agent;
  }

  #plainAgent(): Agent {
    const { dial } = this.#options;
    if (!dial) return new Agent({ keepAlive: true });
    const createConnection = ({ host, port }: RequestOptions, done: (cause: unknown, socket?: Duplex) => void): void =>
      void dial(host ?? "", Number(port)).then((socket) => done(null, socket), done);
    return Object.assign(new Agent(), { createConnection });
  }

  #secureAgent(proxy: URL | undefined): Agent {
    const trust = tlsOptions(this.#environment, this.#options.tls);
    const dial: Dial | undefined = proxy
      ? (host, port) => this.#tunnel(proxy, isIP(host) === 6 ? `[${host}]` : host, port)
      : this.#options.dial;
    const agent = new SecureAgent({ keepAlive: !this.#options.dial, ...trust });
    if (!dial) return agent;
    const createConnection = (target: RequestOptions, done: (cause: unknown, socket?: Duplex) => void): void => {
      const { port, servername } = target;
      const host = target.host ?? "";
      dial(host, Number(port)).then((socket) => done(null, startTls({ ...trust, socket, host, servername })), done);
    };
    return Object.assign(agent, { createConnection });
  }

  #tunnel(proxy: URL, host: string, port: number): Promise<Duplex> {
    const path = `${host}:${port}`;
    return new Promise((resolve, reject) => {
      const request = this.#start(proxy, { method: "CONNECT", path, headers: { host: path, ...proxyLogin(proxy) } });
      request.on("error", (cause: NodeJS.ErrnoException) =>
        reject(Object.assign(new Error(`the proxy ${proxy.host} failed: ${reasonOf(cause)}`), { code: cause.code })),
      );
      request.on("connect", ({ statusCode = 0 }, socket) => {
        if (statusCode === 200) return resolve(socket.setTimeout(0));
        socket.destroy();
        reject(proxyRefusal(proxy, host, statusCode));
      });
      request.end();
    });
  }
}

function answerTo(request: ClientRequest, body: string | Uint8Array | undefined): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => request.on("response", resolve).on("error", reject).end(body));
}

function proxyLogin(proxy: URL): Record<string, string> {
  const login = basicAuthorization(proxy);
  return login ? { "proxy-authorization": login } : {};
}

/** A proxy that could not reach the server (5xx) is worth asking again. */
function proxyRefusal(proxy: URL, host: string, status: number): Error {
  const message = `the proxy ${proxy.host} refused to connect to ${host}, with status ${status}. Check the proxy's rules and credentials, or add the host to NO_PROXY`;
  return Object.assign(new Error(message), status >= 500 ? { code: "ECONNREFUSED" } : {});
}
