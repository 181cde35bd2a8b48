import type { Hook } from "../../state/run-record.ts";
import type { Step } from "../model/events.ts";
import type { Executing } from "../model/services.ts";
import { ConnectError } from "../ports/transport.ts";
import type { Executed } from "./execute.ts";
import { isWorthRetrying } from "./hosts.ts";
import { pause } from "./pause.ts";
import { withLastLine } from "./transcript.ts";

const DEFAULT_RETRY_DELAY_MS = 5_000;

/** Why a try failed, with the last line that it printed. Undefined if it succeeded. It is not masked yet. */
export function problemOf(tried: Executed | ConnectError): string | undefined {
  if (tried instanceof ConnectError) return tried.message;
  return tried.failure && withLastLine(tried.failure.message, tried.lines);
}

/** Tries until one try succeeds, or no more are allowed or would help. Gives the last. `number` counts from 1. */
export async function withRetries(
  reporting: Executing,
  step: Step,
  { retries = 0, retryDelayMs = DEFAULT_RETRY_DELAY_MS }: Pick<Hook, "retries" | "retryDelayMs">,
  attempt: (number: number) => Promise<Executed | ConnectError>,
): Promise<Executed | ConnectError> {
  const { signal } = reporting.context;
  for (let number = 1; ; number++) {
    const tried = await attempt(number);
    const problem = problemOf(tried);
    const mayHelp = tried instanceof ConnectError ? isWorthRetrying(tried) : !tried.failure?.final;
    if (problem === undefined || number > retries || !mayHelp) return tried;
    const text = `try ${number} of ${retries + 1} failed: ${reporting.secrets.mask(problem)}`;
    reporting.emit({ kind: "status", step, text });
    await pause(retryDelayMs, signal);
    if (signal.aborted) return tried;
  }
}
