import { quoteLines } from "../../engine/hosts/transcript.ts";

export function onHost(host: string | undefined): string {
  return host === undefined ? "" : ` on ${host}`;
}

/** An error is all that the stock tools show of a plugin's work, so it carries the command and its last output. */
export function describeCommandFailure(
  problem: string,
  lines: readonly string[],
  command: string | undefined,
  sensitive: boolean,
): string {
  const at = command === undefined ? "" : `\nFailed at: ${command}`;
  const output = sensitive
    ? "\nIts output is not shown, because of sensitive = true."
    : quoteLines("It printed:", lines);
  return problem + at + output;
}
