import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DiagnosticError, error, messageOf } from "../diagnostics/diagnostic.ts";
import { serialiseState } from "../state/format.ts";
import type { State } from "../state/model.ts";
import { casualId } from "./digest.ts";
import { replaceFile } from "./durable-file.ts";

/** Keeps a state that its store would not take wherever there is room, and says how to get it back in. */
export async function rescueState(
  state: State,
  cause: unknown,
  place: { readonly name: string; readonly workingDirectory: string; readonly journalPath: string },
): Promise<DiagnosticError> {
  const usual = join(place.workingDirectory, "errored.tfstate");
  const unique = `errored.${casualId().slice(0, 8)}.tfstate`;
  const paths = [existsSync(usual) ? join(place.workingDirectory, unique) : usual, join(tmpdir(), unique)];
  let text: string;
  try {
    text = serialiseState(state);
  } catch (tooLarge) {
    const advice = `${place.name} is as it was last written. What was done since is in ${place.journalPath}, one JSON list a line: note what it made, move it away, and import or delete that.`;
    return new DiagnosticError([error("Failed to save state", `${messageOf(tooLarge)}\n\n${advice}`)]);
  }
  const saved = await saveToFirst(paths, text);
  const advice =
    saved === undefined
      ? "No copy could be saved either. Everything that was reported complete is in the journal, and the next command picks it up once there is room."
      : `The complete state is in ${saved}. Once the cause is mended, and before any other apply, run:\n  stemform state push ${saved === usual ? "errored.tfstate" : saved}`;
  return new DiagnosticError([
    error("Failed to save state", `${place.name} could not be written: ${messageOf(cause)}\n\n${advice}`),
  ]);
}

async function saveToFirst(paths: readonly string[], text: string): Promise<string | undefined> {
  for (const path of paths) {
    const [outcome] = await Promise.allSettled([replaceFile(path, text)]);
    if (outcome.status === "fulfilled") return path;
  }
  return undefined;
}
