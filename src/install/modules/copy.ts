import { cpSync, realpathSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isLocalSource } from "../../config/load.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { isInside, namesIn } from "../files.ts";
import type { Installer } from "../installer.ts";
import { withStaging } from "../staging.ts";
import { ModuleDownloader } from "./download.ts";
import { parseModuleSource, redactAddresses } from "./source.ts";

/** `init -from-module`: makes a copy of a module the root module. As in the stock tools, dot files are left out. */
export async function copyModule(address: string, installer: Installer): Promise<void> {
  const { workingDirectory, dataDirectory } = installer.place;
  const [present] = namesIn(workingDirectory).filter(
    (name) => name !== ".terraform" && !isInside(join(workingDirectory, name), dataDirectory),
  );
  if (present !== undefined) {
    const detail = `-from-module needs an empty folder, and this one holds ${present}. Use another folder, or run init without -from-module.`;
    fail("Can't populate non-empty directory", detail);
  }
  try {
    const isPath = isLocalSource(address) || address === "..";
    const source = parseModuleSource(isPath ? resolve(workingDirectory, address) : address);
    if (source.kind === "local") return;
    await withStaging(dataDirectory, async (staging) => {
      const downloader = new ModuleDownloader(installer);
      const { directory } = await downloader.download("the root module", source, undefined, join(staging, "module"));
      copyContents(realpathSync(directory), workingDirectory);
    });
  } catch (cause) {
    fail("Failed to copy module", redactAddresses(`"${address}": ${messageOf(cause)}.`));
  }
}

function copyContents(from: string, to: string): void {
  // With -from-module=.. the target lies inside the source.
  const filter = (path: string): boolean => !basename(path).startsWith(".") && path !== to;
  for (const name of namesIn(from).filter((name) => filter(join(from, name)))) {
    cpSync(join(from, name), join(to, name), { recursive: true, verbatimSymlinks: true, filter });
  }
}
