import type { Failure } from "../../engine/ports/transport.ts";
import type { Ending } from "./channel.ts";
import type { Reply } from "./shell.ts";

const DROPPED: Failure = { kind: "dropped", message: "the connection dropped before an exit status arrived" };

export function endingFailure({ code, signal }: Ending): Failure | undefined {
  if (code !== undefined) return code === 0 ? undefined : { kind: "exit", message: `exit status ${code}` };
  return signal ? { kind: "exit", message: `ended by ${signal}` } : DROPPED;
}

/** Why the shell ended during a request, if it did. */
export function shellFailure({ ending, errors }: Reply): Failure | undefined {
  if (ending === "done") return undefined;
  if (ending === "lost" || errors === "") return DROPPED;
  return { kind: "setup", message: `could not start a shell: ${complaint(errors)}` };
}

/** What a tool printed, as one harmless line. */
export function complaint(errors: string): string {
  const lines = errors.split("\n").filter((line) => line.trim() !== "");
  const text = lines.slice(-3).map((line) => line.trim().replace(/^(\/bin\/)?sh: (line )?\d+: /, ""));
  return text.join("; ").replace(/\p{Cc}/gu, "") || "no reason was given";
}
