import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { errorCode } from "../durable-file.ts";

/** On Linux these locks belong to the open file, so closing another descriptor of it does not drop them. */
interface Binding {
  tryLock(descriptor: number, offset: number, length: number, exclusive: boolean): void;
  unlock(descriptor: number, offset: number, length: number): void;
}

let loaded: Binding | undefined;

/** The package's own loader would add a tenth to a small plan. Its version is pinned, so its layout is known. */
function binding(): Binding {
  if (loaded) return loaded;
  try {
    const require = createRequire(import.meta.url);
    const builds = join(dirname(require.resolve("fs-native-extensions")), "prebuilds");
    loaded = require(join(builds, `${process.platform}-${process.arch}`, "fs-native-extensions.node")) as Binding;
    return loaded;
  } catch (cause) {
    return fail(
      "File locking is not available",
      `The module that locks local state has no build for this system; on Linux it needs glibc, which Alpine lacks. Use another image or a remote backend, or -lock=false if nothing else uses this state. (${messageOf(cause).split("\n")[0]})`,
    );
  }
}

/** Locks the whole file for writing. False if another open file holds a lock on it. */
export function tryLock(descriptor: number): boolean {
  try {
    binding().tryLock(descriptor, 0, 0, true);
    return true;
  } catch (cause) {
    if (errorCode(cause) === "EAGAIN" || errorCode(cause) === "EACCES") return false;
    throw cause;
  }
}

export function unlock(descriptor: number): void {
  binding().unlock(descriptor, 0, 0);
}
