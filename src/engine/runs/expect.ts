import type { Hook } from "../../state/run-record.ts";
import { executeHook, type HookCall } from "../hosts/hook.ts";
import type { Executing } from "../model/services.ts";
import { ConnectError, type Failure } from "../ports/transport.ts";

/** A probe that hangs must not hold up every plan. */
const DEFAULT_TIMEOUT_MS = 60_000;

/** What an `expect` block found. Its texts are masked. */
export type Expectation =
  | { readonly kind: "holds"; readonly output: ReadonlyMap<string, string> }
  /** "unanswered" says nothing of the host: it could not be reached, or the probe could not start or finish there. */
  | { readonly kind: "unmet" | "unanswered"; readonly failure: Failure; readonly lines: readonly string[] };

export interface ExpectCall extends Pick<HookCall, "step" | "host" | "choose" | "localEnvironment"> {
  /** Its run is sensitive. */
  readonly sensitive: boolean;
}

/** Tries an `expect` block, with its retries. It needs no configuration or state. */
export async function tryExpect(
  session: Executing,
  hook: Hook,
  { sensitive, ...call }: ExpectCall,
): Promise<Expectation> {
  const { context, secrets } = session;
  const tried = await executeHook(
    session,
    { ...hook, timeoutMs: hook.timeoutMs ?? DEFAULT_TIMEOUT_MS },
    { ...call, showing: sensitive && !context.showSensitive ? "hidden" : "kept", signal: context.signal },
  );
  if (tried instanceof ConnectError)
    return { kind: "unanswered", failure: { kind: "dropped", message: secrets.mask(tried.message) }, lines: [] };
  const { failure, lines, output } = tried;
  if (!failure) return { kind: "holds", output };
  const kind = failure.kind === "exit" || failure.kind === "timeout" ? "unmet" : "unanswered";
  return { kind, failure: { ...failure, message: secrets.mask(failure.message) }, lines };
}

/** A run's outputs, with those that its probe left in their place. */
export function withProbed(
  output: ReadonlyMap<string, string>,
  probed: ReadonlyMap<string, string>,
): Map<string, string> {
  return new Map([...output, ...probed]);
}
