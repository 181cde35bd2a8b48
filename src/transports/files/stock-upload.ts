import { readdirSync, statSync } from "node:fs";
import { basename, join, posix } from "node:path";
import type { Failure } from "../../engine/ports/transport.ts";
import { Batch, type Blame, type Content } from "../shell/batch.ts";
import type { Machine } from "../shell/machine.ts";
import { pathWord, quote } from "../shell/quote.ts";
import { withShell } from "../shell/stock.ts";

/** Terraform's `file`: as `scp` would, it writes in place, and gives new files 0644 and new folders 0755. */
export function uploadStock(
  machine: Machine,
  from: Content,
  destination: string,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  return withShell(machine, { signal }, async ({ shell, release }, stop) => {
    const batch = new Batch(shell, stop);
    const blame: Blame = (reason) => ({ kind: "upload", message: `could not write ${destination}: ${reason}` });
    const makeFolder = (word: string): void => batch.add(`[ -d ${word} ] || mkdir ${word}`, blame);
    const put = (content: Content, file: string): Promise<void> =>
      batch.write(content, { open: `true >${file}`, file, close: ":" }, blame);
    const putEntries = async (folder: string, word: string): Promise<void> => {
      makeFolder(word);
      for (const name of readdirSync(folder)) {
        const localPath = join(folder, name);
        if (statSync(localPath).isDirectory()) await putEntries(localPath, `${word}/${quote(name)}`);
        else await put({ localPath }, `${word}/${quote(name)}`);
      }
    };
    batch.add("umask go-w", blame);
    const content = "bytes" in from ? from : { localPath: machine.localPath(from.localPath) };
    if ("localPath" in from && "localPath" in content && statSync(content.localPath).isDirectory()) {
      // Without a final slash the folder itself goes into the destination, or becomes it if there is none.
      const inside = from.localPath.endsWith("/")
        ? ""
        : `; [ ! -d "$sf_to" ] || sf_to=$sf_to/${quote(basename(from.localPath))}`;
      batch.add(`sf_to=${pathWord(destination, "sf_start")}${inside}`, blame);
      await putEntries(content.localPath, '"$sf_to"');
    } else {
      const folder = pathWord(posix.dirname(destination.endsWith("/") ? `${destination}.` : destination), "sf_start");
      makeFolder(folder);
      await put(content, `${folder}/${quote(posix.basename(destination))}`);
    }
    await batch.finishWith("umask $sf_umask; sf_both done", {});
    if (batch.failure) shell.close();
    release();
    return batch.failure;
  });
}
