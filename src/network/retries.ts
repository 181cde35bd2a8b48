import type { IncomingHttpHeaders } from "node:http";

export interface Retries {
  readonly most: number;
  /** The first pause. Each later one is twice as long, up to `longestMs`. */
  readonly shortestMs: number;
  readonly longestMs: number;
}

/** A server that asks for more patience than this has given its answer. */
const LONGEST_RETRY_AFTER_MS = 300_000;

const PASSING_CODES =
  /^(ECONN(RESET|REFUSED)|E(HOST|NET)UNREACH|EPIPE|ETIMEDOUT|EAI_AGAIN|ERR_STREAM_PREMATURE_CLOSE)$/;

export function isPassingFailure(cause: unknown): boolean {
  return cause instanceof Error && "code" in cause && PASSING_CODES.test(String(cause.code));
}

export function isPassingStatus(status: number): boolean {
  return status === 429 || (status >= 500 && status !== 501);
}

/** In milliseconds, or undefined to give up. `attempt` counts from 0. */
export function pauseBeforeRetry(retries: Retries, attempt: number, headers?: IncomingHttpHeaders): number | undefined {
  if (attempt >= retries.most) return undefined;
  const text = String(headers?.["retry-after"] ?? "").trim();
  const asked = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  if (asked > LONGEST_RETRY_AFTER_MS) return undefined;
  return asked >= 0 ? asked : Math.min(retries.longestMs, retries.shortestMs * 2 ** attempt);
}
