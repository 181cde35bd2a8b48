import { lstatSync, readlinkSync } from "node:fs";
import { isAbsolute, join, resolve, sep } from "node:path";

const MOST_LINKS = 255;

/**
 * The path without its symbolic links, as Go's `filepath.EvalSymlinks` gives it: a relative path stays relative
 * unless a link is absolute. One that leads nowhere is returned as it is, for its reader to report.
 */
export function followLinks(path: string, workingDirectory: string): string {
  const pending = path.split(sep);
  let reached = isAbsolute(path) ? sep : ".";
  let links = 0;
  try {
    for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
      const next = join(reached, name);
      const absolute = resolve(workingDirectory, next);
      if (!lstatSync(absolute).isSymbolicLink()) {
        reached = next;
        continue;
      }
      if (++links > MOST_LINKS) return path;
      const target = readlinkSync(absolute);
      if (isAbsolute(target)) reached = sep;
      pending.unshift(...target.split(sep));
    }
    return reached;
  } catch {
    return path;
  }
}
