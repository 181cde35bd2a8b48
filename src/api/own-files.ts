import { realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { followLinks } from "../config/links.ts";
import { PLAN_HEADER, startOf } from "../engine/model/plan-header.ts";
import type { FileAccess } from "../language/function.ts";
import type { Place } from "./place.ts";

/** The files that any of the three tools may have left in the working directory, whatever the state is now. */
const USUAL_NAMES = /^(\.terraform(\.lock\.hcl)?|\.?terraform\.tfstate.*|errored\.(\w+\.)?tfstate)$/;
/** What follows a state file's name in its backups, its journal and their temporary copies. */
const BESIDE_STATE = /^((\.\d+)?\.backup|\.journal)?(\.\d+\.tmp)?$/;

/**
 * Tells which paths below a folder are Stemform's own: its data directory, states and saved plans. They change with
 * every command and hold secrets, so an upload of the folder leaves them out. `statePaths` are the local states in use.
 */
export function ownFilesBelow(
  folder: string,
  { workingDirectory, dataDirectory }: Place,
  statePaths: readonly string[],
  files: Pick<FileAccess, "chunks">,
): (path: string) => boolean {
  const root = realpathSync(resolve(workingDirectory, folder));
  const within = (path: string): string | undefined => {
    const below = relative(root, join(followLinks(dirname(path), "."), basename(path)));
    return below.split(sep)[0] === ".." ? undefined : below;
  };
  const [project, data] = [workingDirectory, dataDirectory].map(within);
  const states = statePaths.flatMap((path) => within(resolve(workingDirectory, path)) ?? []);
  const isOfState = (path: string, state: string): boolean =>
    (path.startsWith(state) && BESIDE_STATE.test(path.slice(state.length))) ||
    path === join(dirname(state), `.${basename(state).replace(/^\./, "")}.lock.info`);
  const isPlan = (path: string): boolean => {
    try {
      for (const start of files.chunks(join(root, path)) ?? []) return PLAN_HEADER.test(startOf(start));
    } catch {
      // A folder, or a file whose upload will report why it cannot be read.
    }
    return false;
  };
  return (path) =>
    path === data ||
    states.some((state) => isOfState(path, state)) ||
    (project !== undefined &&
      ((dirname(path) === (project || ".") && USUAL_NAMES.test(basename(path))) || isPlan(path)));
}
