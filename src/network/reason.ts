import { messageOf } from "../diagnostics/diagnostic.ts";

/** A connection that fails at every address of a name has no message of its own. */
export function reasonOf(cause: unknown): string {
  return cause instanceof AggregateError ? cause.errors.map(messageOf).join("; ") : messageOf(cause);
}
