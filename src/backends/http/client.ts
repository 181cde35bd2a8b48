import { type Agent, type IncomingMessage, request as plainRequest } from "node:http";
import { type AgentOptions, request as secureRequest } from "node:https";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { digest } from "../digest.ts";
import { decodeText } from "../durable-file.ts";
import { agentFor } from "../proxy.ts";
import type { Settings } from "../settings.ts";

const SILENCE_MS = 120_000;
const MOST_REDIRECTS = 10;

export interface Reply {
  readonly status: number;
  readonly text: string;
}

/** Requests with the backend's credentials, TLS settings and retries. */
export class HttpClient {
  readonly #settings: Settings;
  readonly #headers: Record<string, string>;
  readonly #tls: AgentOptions;
  readonly #retries: { readonly most: number; readonly shortestMs: number; readonly longestMs: number };
  readonly #agents = new Map<string, Promise<Agent>>();

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#headers = headersFrom(settings);
    this.#tls = tlsFrom(settings);
    this.#retries = {
      most: settings.count("retry_max", 2, "TF_HTTP_RETRY_MAX"),
      shortestMs: settings.count("retry_wait_min", 1, "TF_HTTP_RETRY_WAIT_MIN") * 1000,
      longestMs: settings.count("retry_wait_max", 30, "TF_HTTP_RETRY_WAIT_MAX") * 1000,
    };
  }

  async send(method: string, url: URL, body?: string): Promise<Reply> {
    const { most, shortestMs, longestMs } = this.#retries;
    for (let attempt = 0; ; attempt++) {
      try {
        const reply = await this.#follow(method, url, body);
        const passing = reply.status === 429 || (reply.status >= 500 && reply.status !== 501);
        if (!passing || attempt === most) return reply;
      } catch (cause) {
        if (attempt === most) throw cause;
      }
      await sleep(Math.min(longestMs, shortestMs * 2 ** attempt));
    }
  }

  /** A write is redirected only where the server asks for the same request again, never turned into a GET. */
  async #follow(method: string, start: URL, body: string | undefined): Promise<Reply> {
    const redirects = method === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
    let url = start;
    for (let step = 0; ; step++) {
      const response = await this.#exchange(method, url, url.origin === start.origin ? this.#headers : {}, body);
      const reply = { status: response.statusCode ?? 0, text: decodeText(await buffer(response)) };
      const { location } = response.headers;
      if (location === undefined || !redirects.includes(reply.status) || step === MOST_REDIRECTS) return reply;
      url = new URL(location, url);
    }
  }

  async #exchange(
    method: string,
    url: URL,
    credentials: Record<string, string>,
    body: string | undefined,
  ): Promise<IncomingMessage> {
    const pending = this.#agents.get(url.origin) ?? agentFor(url, this.#tls, this.#settings);
    this.#agents.set(url.origin, pending);
    const content = body && {
      "content-type": "application/json",
      "content-length": Buffer.byteLength(body),
      "content-md5": digest("md5", body, "base64"),
    };
    const options = { method, agent: await pending, headers: { ...credentials, ...content }, timeout: SILENCE_MS };
    return new Promise((resolve, reject) => {
      const request = (url.protocol === "https:" ? secureRequest : plainRequest)(url, options, resolve);
      request.on("timeout", () => request.destroy(new Error(`${url.host} stopped answering`)));
      request.on("error", reject).end(body);
    });
  }
}

function headersFrom(settings: Settings): Record<string, string> {
  const headers = new Map(settings.pairs("headers").map(([name, value]) => [name.toLowerCase(), value]));
  const username = settings.text("username", "TF_HTTP_USERNAME");
  const reserved = ["content-type", "content-md5", ...(username ? ["authorization"] : [])];
  for (const [name, value] of headers) {
    if (reserved.includes(name)) settings.invalid("headers", `the backend sets ${name} itself`);
    if (!/^[\w-]+$/.test(name) || !/^[ -~]+$/.test(value)) settings.invalid("headers", `${name} must be plain ASCII`);
  }
  if (username) {
    const pair = `${username}:${settings.text("password", "TF_HTTP_PASSWORD") ?? ""}`;
    headers.set("authorization", `Basic ${Buffer.from(pair).toString("base64")}`);
  }
  return Object.fromEntries(headers);
}

function tlsFrom(settings: Settings): AgentOptions {
  const cert = settings.text("client_certificate_pem", "TF_HTTP_CLIENT_CERTIFICATE_PEM");
  const key = settings.text("client_private_key_pem", "TF_HTTP_CLIENT_PRIVATE_KEY_PEM");
  if (!cert !== !key) settings.invalid("client_certificate_pem", 'it goes together with "client_private_key_pem"');
  const ca = settings.text("client_ca_certificate_pem", "TF_HTTP_CLIENT_CA_CERTIFICATE_PEM");
  return { cert, key, ca, rejectUnauthorized: !settings.flag("skip_cert_verification") };
}
