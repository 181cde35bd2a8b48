import { buffer } from "node:stream/consumers";
import { HttpClient, type Retries } from "../../network/http.ts";
import type { TlsSettings } from "../../network/trust.ts";
import { decodeText } from "../../syntax/encoding.ts";
import { digest } from "../digest.ts";
import type { Settings } from "../settings.ts";

export interface Reply {
  readonly status: number;
  readonly text: string;
}

/** Requests with the backend's credentials, TLS settings and retries. */
export class StateServer {
  readonly #http: HttpClient;
  readonly #credentials: Record<string, string>;

  constructor(settings: Settings) {
    this.#credentials = headersFrom(settings);
    this.#http = new HttpClient(settings.environment, { tls: tlsFrom(settings), retries: retriesFrom(settings) });
  }

  send(method: string, url: URL, body?: string): Promise<Reply> {
    const headers: Record<string, string> = body
      ? { "content-type": "application/json", "content-md5": digest("md5", body, "base64") }
      : {};
    return this.#http.send({ method, url, headers, credentials: this.#credentials, body }, async (response) => ({
      status: response.status,
      text: decodeText(await buffer(response.body)),
    }));
  }
}

function retriesFrom(settings: Settings): Retries {
  return {
    most: settings.count("retry_max", 2, "TF_HTTP_RETRY_MAX"),
    shortestMs: settings.count("retry_wait_min", 1, "TF_HTTP_RETRY_WAIT_MIN") * 1000,
    longestMs: settings.count("retry_wait_max", 30, "TF_HTTP_RETRY_WAIT_MAX") * 1000,
  };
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

function tlsFrom(settings: Settings): TlsSettings {
  const cert = settings.text("client_certificate_pem", "TF_HTTP_CLIENT_CERTIFICATE_PEM");
  const key = settings.text("client_private_key_pem", "TF_HTTP_CLIENT_PRIVATE_KEY_PEM");
  if (!cert !== !key) settings.invalid("client_certificate_pem", 'it goes together with "client_private_key_pem"');
  const ca = settings.text("client_ca_certificate_pem", "TF_HTTP_CLIENT_CA_CERTIFICATE_PEM");
  return { cert, key, ca, insecure: settings.flag("skip_cert_verification") };
}
