import { HttpClient, type HttpOptions, type HttpResponse, statusLine } from "../network/http.ts";
import type { Settings } from "./settings.ts";

export type Reply = HttpResponse<Buffer>;

/** Over 15 seconds of pauses in all, which outlasts Cloud Storage's limit of one write a second to an object. */
const RETRIES = { most: 5, shortestMs: 500, longestMs: 8000 };

export function cloudClient(settings: Settings, options: HttpOptions = {}): HttpClient {
  return new HttpClient(settings.environment, { retries: RETRIES, tls: { insecure: false }, ...options });
}

/** For a machine's own metadata service: it is near, or it is not there. */
export function metadataClient(settings: Settings): HttpClient {
  return cloudClient(settings, { direct: true, silenceMs: 5000, retries: { ...RETRIES, most: 1 } });
}

/** `detail` is the service's own explanation. The query stays out, since it may hold a token. */
export function refusal({ url, status }: Reply, task: string, detail = ""): Error {
  const said = detail
    .replace(/\p{Cc}+/gu, " ")
    .trim()
    .slice(0, 500);
  return new Error(`cannot ${task}: ${url.host} answered ${statusLine(status)}.${said && ` ${said}`}`);
}

/** The reply's JSON, or undefined. Gateways answer in HTML. */
export function jsonIn({ body }: Reply): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}
