import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import { parseState } from "../state/format.ts";
import type { State } from "../state/model.ts";
import { decodeText } from "../syntax/encoding.ts";

/** The state in a file that the user named; "-" is standard input. */
export async function readStateArgument(path: string): Promise<State> {
  let bytes: Buffer;
  try {
    bytes = path === "-" ? await buffer(process.stdin) : readFileSync(path);
  } catch (cause) {
    fail("Failed to read state file", messageOf(cause));
  }
  return parseState(decodeText(bytes), path === "-" ? "Standard input" : path);
}
