import { homedir } from "node:os";
import { resolve } from "node:path";

/** Where, and with which environment, Stemform was asked to work. */
export interface Surroundings {
  readonly workingDirectory: string;
  readonly environment: Readonly<Record<string, string | undefined>>;
}

export function homeOf({ environment }: Surroundings): string {
  return environment.HOME || homedir();
}

/** An absolute path on this machine. A leading `~` is the home folder. */
export function localPath(surroundings: Surroundings, path: string): string {
  return resolve(
    surroundings.workingDirectory,
    path.replace(/^~(?=\/|$)/, () => homeOf(surroundings)),
  );
}
