import { realpathSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { loadModule } from "../config/load.ts";
import type { Module, ModuleCall } from "../config/model.ts";
import { diskReader } from "../config/reader.ts";
import { type Diagnostics, error, messageOf, throwIfErrors } from "../diagnostics/diagnostic.ts";
import { isDirectory, isInside } from "./files.ts";
import type { Installer } from "./installer.ts";
import type { ModuleDownloader } from "./modules/download.ts";
import { type ModuleRecord, readManifest, recordFits, writeManifest } from "./modules/manifest.ts";
import { formatModuleSource, type ModuleSource, parseModuleSource, redactAddresses } from "./modules/source.ts";

/** A module whose calls are being installed. */
interface Parent {
  readonly key: string;
  readonly directory: string;
  /** The downloaded package that it is in. */
  readonly packageRoot: string | undefined;
  /** What it and its callers are, to notice a module that calls itself. */
  readonly lineage: readonly string[];
  /** Under a package that was just downloaded, nothing from an earlier init counts. */
  readonly fresh: boolean;
}

/** Installs every module that the root module calls, at any depth, and records them in modules.json. */
export async function installModules(installer: Installer, root: Module, upgrade: boolean): Promise<void> {
  const { workingDirectory, dataDirectory } = installer.place;
  const earlier = readManifest(dataDirectory);
  const manifest = new Map<string, ModuleRecord>([["", { source: "", version: undefined, directory: "." }]]);
  const reader = diskReader(workingDirectory);
  const modules = new Map<string, Module>();
  const failures: Diagnostics = [];
  let downloader: Promise<ModuleDownloader> | undefined;

  const shown = (path: string): string => (isInside(workingDirectory, path) ? relative(workingDirectory, path) : path);

  async function obtain(key: string, call: ModuleCall, source: ModuleSource, parent: Parent): Promise<ModuleRecord> {
    const recorded = formatModuleSource(source);
    if (source.kind !== "registry" && call.version !== undefined) {
      throw new Error('only a module from a registry takes a version. For git, use "?ref=" in the source');
    }
    if (source.kind === "local") {
      const directory = join(parent.directory, source.path).replace(/(?<=.)\/$/, "");
      const path = resolve(workingDirectory, directory);
      if (parent.packageRoot && !isInside(parent.packageRoot, path)) throw new Error("it leads out of its package");
      if (!isDirectory(path)) throw new Error(`there is no folder at ${directory}`);
      return { source: recorded, version: undefined, directory };
    }
    const record = parent.fresh ? undefined : earlier.get(key);
    if (record && recordFits(record, call) && isDirectory(resolve(workingDirectory, record.directory))) return record;
    downloader ??= import("./modules/download.ts").then(({ ModuleDownloader }) => new ModuleDownloader(installer));
    const { directory, version } = await (await downloader).download(key, source, call.version, packageRootOf(key));
    return { source: recorded, version, directory: shown(directory) };
  }

  const packageRootOf = (key: string): string => join(dataDirectory, "modules", key);

  async function install(call: ModuleCall, parent: Parent): Promise<void> {
    const key = parent.key ? `${parent.key}.${call.name}` : call.name;
    const source = parseModuleSource(call.source);
    const local = source.kind === "local";
    const record = await obtain(key, call, source, parent);
    const identity = local
      ? realpathSync(resolve(workingDirectory, record.directory))
      : `${record.source} ${record.version}`;
    if (parent.lineage.includes(identity)) throw new Error("it calls itself, directly or through other modules");
    manifest.set(key, record);
    const reused = record === earlier.get(key);
    if (!reused && (!local || earlier.get(key)?.directory !== record.directory)) {
      installer.reporter.line(`- ${key} in ${record.directory}`);
    }
    // Mistakes in the module are reported when the whole configuration is loaded.
    const module = modules.get(record.directory) ?? loadModule(record.directory, reader, []);
    modules.set(record.directory, module);
    await installCalls(module, {
      key,
      directory: record.directory,
      packageRoot: local ? parent.packageRoot : isAbsolute(call.source) ? undefined : packageRootOf(key),
      lineage: [...parent.lineage, identity],
      fresh: parent.fresh || !(local || reused),
    });
  }

  async function installCalls(module: Module, parent: Parent): Promise<void> {
    const calls = [...module.calls.values()].map((call) =>
      install(call, parent).catch((cause) => {
        const detail = `Module "${call.name}" from "${call.source}": ${messageOf(cause)}.`;
        failures.push(error("Failed to install module", redactAddresses(detail), call.range));
      }),
    );
    await Promise.all(calls);
  }

  const lineage = [realpathSync(workingDirectory)];
  await installCalls(root, { key: "", directory: ".", packageRoot: undefined, lineage, fresh: upgrade });
  if (manifest.size > 1 || earlier.size > 0) writeManifest(dataDirectory, manifest);
  throwIfErrors(failures);
}
