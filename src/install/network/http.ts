import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import type { IncomingHttpHeaders } from "node:http";
import { pipeline } from "node:stream/promises";
import { HttpClient, type HttpResponse, statusLine } from "../../network/http.ts";
import { reasonOf } from "../../network/reason.ts";
import type { Environment } from "../place.ts";

export interface Document {
  /** After redirects. */
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export class HttpError extends Error {
  readonly status: number | undefined;

  constructor(url: URL, problem: string, status: number | undefined) {
    // Passwords and signed queries stay out of messages.
    super(`${url.origin}${url.pathname}: ${problem}`);
    this.status = status;
  }
}

const LARGEST_DOCUMENT = 64 * 1024 * 1024;

function numberSetting(text: string | undefined, fallback: number): number {
  return text && /^\d+$/.test(text) ? Number(text) : fallback;
}

/** Gets documents and files for `init`. `authorization` goes only to the origin that it was given for. */
export class Downloader {
  readonly #http: HttpClient;

  constructor(environment: Environment) {
    this.#http = new HttpClient(environment, {
      silenceMs: numberSetting(environment.TF_REGISTRY_CLIENT_TIMEOUT, 30) * 1000,
      retries: { most: numberSetting(environment.TF_REGISTRY_DISCOVERY_RETRY, 2), shortestMs: 500, longestMs: 10_000 },
    });
  }

  read(url: URL, authorization?: string): Promise<Document> {
    return this.#get(url, authorization, async (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of response.body as AsyncIterable<Buffer>) {
        size += chunk.length;
        if (size > LARGEST_DOCUMENT) throw new Error("the answer is too large");
        chunks.push(chunk);
      }
      return { url: response.url, headers: response.headers, body: Buffer.concat(chunks) };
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
      await pipeline(response.body, observe, createWriteStream(path));
      return hash.digest("hex");
    });
  }

  async #get<T>(url: URL, authorization: string | undefined, read: (response: HttpResponse) => Promise<T>): Promise<T> {
    const credentials = authorization ? { authorization } : undefined;
    try {
      return await this.#http.send({ url, credentials, keepsTls: true }, (response) => {
        if (response.status >= 200 && response.status < 300) return read(response);
        throw new HttpError(response.url, `the server answered ${statusLine(response.status)}`, response.status);
      });
    } catch (cause) {
      throw cause instanceof HttpError ? cause : new HttpError(url, reasonOf(cause), undefined);
    }
  }
}
