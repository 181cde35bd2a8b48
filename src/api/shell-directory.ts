import { statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";

/** The shell's name for a folder, links and all, if $PWD is that folder. Go's `os.Getwd` answers so. */
export function asShellNames(directory: string, { PWD }: NodeJS.ProcessEnv): string {
  if (!PWD || PWD === directory || !isAbsolute(PWD)) return directory;
  try {
    const [named, actual] = [statSync(PWD, { bigint: true }), statSync(directory, { bigint: true })];
    return named.dev === actual.dev && named.ino === actual.ino ? resolve(PWD) : directory;
  } catch {
    return directory;
  }
}
