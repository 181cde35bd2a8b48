import { createHash } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { type IncomingHttpHeaders, type IncomingMessage, request as plainRequest } from "node:http";
import { type RequestOptions, request as secureRequest } from "node:https";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { readIfPresent } from "../files.ts";
import type { Environment } from "../place.ts";
import { proxyFor } from "./proxy.ts";

export interface Document {
  /** After redirects. */
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export class HttpError extends Error {
  readonly status: number | undefined;
  readonly temporary: boolean;

  constructor(url: URL, problem: string, status: number | undefined, temporary: boolean) {
    // Passwords and signed queries stay out of messages.
    super(`${url.origin}${url.pathname}: ${problem}`);
    this.status = status;
    this.temporary = temporary;
  }
}

const MOST_REDIRECTS = 10;
const LARGEST_DOCUMENT = 64 * 1024 * 1024;
const TEMPORARY_CODES = new Set(["ECONNRESET", "EPIPE", "ETIMEDOUT", "EAI_AGAIN", "ERR_STREAM_PREMATURE_CLOSE"]);
const SYSTEM_ROOTS = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

function numberSetting(text: string | undefined, fallback: number): number {
  return text && /^\d+$/.test(text) ? Number(text) : fallback;
}

function basic({ username, password }: URL): string {
  return `Basic ${Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`).toString("base64")}`;
}

/** GET with redirects, proxies and retries. `authorization` goes only to the origin that it was given for. */
export class HttpClient {
  readonly #environment: Environment;
  #trust: SecureContext | undefined;

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  read(url: URL, authorization?: string): Promise<Document> {
    return this.#get(url, authorization, async (response, finalUrl) => {
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of response as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (size > LARGEST_DOCUMENT) throw new Error("the answer is too large");
        chunks.push(chunk);
      }
      return { url: finalUrl, headers: response.headers, body: Buffer.concat(chunks) };
    });
  }

  /** Resolves to the file's SHA-256, in hex. */
  download(
    url: URL,
    authorization: string | undefined,
    path: string,
    progress: (received: number, total: number | undefined) => void,
  ): Promise<string> {
    return this.#get(url, authorization, async (response) => {
      const hash = createHash("sha256");
      const total = Number(response.headers["content-length"]) || undefined;
      let received = 0;
      async function* observe(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
        for await (const chunk of chunks) {
          hash.update(chunk);
          received += chunk.length;
          progress(received, total);
          yield chunk;
        }
      }
      await pipeline(response, observe, createWriteStream(path));
      return hash.digest("hex");
    });
  }

  async #get<T>(
    url: URL,
    authorization: string | undefined,
    consume: (response: IncomingMessage, url: URL) => Promise<T>,
  ): Promise<T> {
    const retries = numberSetting(this.#environment.TF_REGISTRY_DISCOVERY_RETRY, 2);
    for (let attempt = 0; ; attempt++) {
      try {
        return await consume(...(await this.#follow(url, authorization)));
      } catch (cause) {
        const temporary = TEMPORARY_CODES.has((cause as NodeJS.ErrnoException).code ?? "");
        const problem = messageOf(cause) || String((cause as NodeJS.ErrnoException).code);
        const failure = cause instanceof HttpError ? cause : new HttpError(url, problem, undefined, temporary);
        if (!failure.temporary || attempt >= retries) throw failure;
        await sleep(Math.min(250 * 4 ** attempt, 10_000));
      }
    }
  }

  async #follow(first: URL, authorization: string | undefined): Promise<[IncomingMessage, URL]> {
    let url = first;
    for (let hop = 0; hop <= MOST_REDIRECTS; hop++) {
      const response = await this.#send(url, url.origin === first.origin ? authorization : undefined);
      const { statusCode: status = 0, headers } = response;
      if (status >= 200 && status < 300) return [response, url];
      response.destroy();
      if (status < 300 || status >= 400 || !headers.location) {
        const temporary = status === 429 || (status >= 500 && status !== 501);
        throw new HttpError(url, `the server answered ${status} ${response.statusMessage}`, status, temporary);
      }
      const next = new URL(headers.location, url);
      if (url.protocol === "https:" && next.protocol !== "https:")
        throw new Error("it redirects to an insecure address");
      url = next;
    }
    throw new Error("too many redirects");
  }

  async #send(url: URL, authorization: string | undefined): Promise<IncomingMessage> {
    const seconds = numberSetting(this.#environment.TF_REGISTRY_CLIENT_TIMEOUT, 30);
    const options = await this.#options(url, { "user-agent": "Stemform", ...(authorization && { authorization }) });
    return new Promise((resolve, reject) => {
      const request = (options.protocol === "https:" ? secureRequest : plainRequest)(options);
      let response: IncomingMessage | undefined;
      const giveUp = (): void => {
        const silence = Object.assign(new Error(`no answer for ${seconds} seconds`), { code: "ETIMEDOUT" });
        (response ?? request).destroy(silence);
        reject(silence);
      };
      // The socket's own timeout does not cover looking up a name or waiting for a proxy.
      const timer = setTimeout(giveUp, seconds * 1000);
      request.setTimeout(seconds * 1000, giveUp);
      request.on("error", reject).on("close", () => clearTimeout(timer));
      request.on("response", (received) => {
        clearTimeout(timer);
        response = received;
        resolve(received);
      });
      request.end();
    });
  }

  async #options(
    url: URL,
    headers: Record<string, string>,
  ): Promise<RequestOptions & { secureContext?: SecureContext | undefined }> {
    const proxy = proxyFor(url, this.#environment);
    const secureContext = [url, proxy].some((end) => end?.protocol === "https:") ? this.#trusted() : undefined;
    const direct = { ...urlToHttpOptions(url), headers, secureContext };
    if (!proxy) return direct;
    if (url.protocol === "https:") {
      const { HttpsProxyAgent } = await import("https-proxy-agent");
      return { ...direct, agent: new HttpsProxyAgent(proxy, { secureContext }) };
    }
    const { protocol, hostname, port } = urlToHttpOptions(proxy);
    const proxied = { ...headers, host: url.host, ...(proxy.username && { "proxy-authorization": basic(proxy) }) };
    return { ...direct, protocol, hostname, port, path: url.origin + url.pathname + url.search, headers: proxied };
  }

  /** Node ignores the system's authorities, which is where a company puts its own. */
  #trusted(): SecureContext {
    if (!this.#trust) {
      const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = this.#environment;
      const system = SSL_CERT_FILE || SYSTEM_ROOTS.find(existsSync);
      const files = [system, NODE_EXTRA_CA_CERTS].flatMap((path) => (path && readIfPresent(path)) || []);
      this.#trust = createSecureContext({ ca: system ? files : [...rootCertificates, ...files] });
    }
    return this.#trust;
  }
}
