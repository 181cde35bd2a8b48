import { isAbsolute, join, relative, resolve } from "node:path";
import { isLocalSource, type LoadOptions, localDirectory } from "../config/load.ts";
import type { Configuration, ModuleCall, ModuleTree } from "../config/model.ts";
import { type Diagnostics, error, messageOf, throwIfErrors } from "../diagnostics/diagnostic.ts";
import { isDirectory, isInside } from "./files.ts";
import type { Installer } from "./installer.ts";
import type { ModuleDownloader } from "./modules/download.ts";
import { type Manifest, type ModuleRecord, readManifest, recordFits, writeManifest } from "./modules/manifest.ts";
import { formatModuleSource, parseModuleSource, redactAddresses } from "./modules/source.ts";

export type Load<Loaded> = (locate: LoadOptions["locate"], diagnostics: Diagnostics) => Loaded;

/**
 * Installs every module that is called, at any depth, and records them in modules.json. It loads the configuration,
 * downloads all that was missing, and repeats, so a source means exactly what it will mean to a plan.
 */
export async function installModules<Loaded extends Configuration>(
  installer: Installer,
  load: Load<Loaded>,
  upgrade: boolean,
  diagnostics: Diagnostics,
): Promise<Loaded> {
  const installation = new Installation(installer, upgrade);
  for (;;) {
    const missing = new Map<string, ModuleCall>();
    const problems: Diagnostics = [];
    const configuration = load((path, call) => {
      const directory = installation.locate(path.join("."), call);
      if (directory === undefined) missing.set(path.join("."), call);
      return directory;
    }, problems);
    if (missing.size === 0 || installation.failures.length > 0) {
      installation.finish(configuration.root);
      diagnostics.push(...problems);
      return configuration;
    }
    await Promise.all([...missing].map(([key, call]) => installation.download(key, call)));
  }
}

class Installation {
  readonly failures: Diagnostics = [];
  readonly #installer: Installer;
  readonly #upgrade: boolean;
  readonly #earlier: Manifest;
  readonly #downloaded = new Map<string, ModuleRecord>();
  #downloader: Promise<ModuleDownloader> | undefined;

  constructor(installer: Installer, upgrade: boolean) {
    this.#installer = installer;
    this.#upgrade = upgrade;
    this.#earlier = readManifest(installer.place.dataDirectory);
  }

  locate(key: string, call: ModuleCall): string | undefined {
    const downloaded = this.#downloaded.get(key);
    if (downloaded) return downloaded.directory;
    // Under a package that was just downloaded, nothing from an earlier init counts.
    const record = this.#upgrade || this.#downloadedCallers(key).length > 0 ? undefined : this.#earlier.get(key);
    return record && recordFits(record, call) && isDirectory(this.#absolute(record.directory))
      ? record.directory
      : undefined;
  }

  async download(key: string, call: ModuleCall): Promise<void> {
    try {
      const source = parseModuleSource(call.source);
      if (source.kind === "local") return;
      if (source.kind !== "registry" && call.version !== undefined) {
        throw new Error('only a module from a registry takes a version. For git, use "?ref=" in the source');
      }
      this.#downloader ??= import("./modules/download.ts").then((code) => new code.ModuleDownloader(this.#installer));
      const downloader = await this.#downloader;
      const { directory, version } = await downloader.download(key, source, call.version, this.#packageRoot(key));
      const recorded = formatModuleSource(source);
      if (this.#downloadedCallers(key).some((caller) => caller.source === recorded && caller.version === version)) {
        throw new Error("it calls itself, directly or through other modules");
      }
      this.#downloaded.set(key, { source: recorded, version, directory: this.#spelled(directory) });
    } catch (cause) {
      this.#fail(call, messageOf(cause));
    }
  }

  /** Records whatever is installed, then throws if anything failed. */
  finish(root: ModuleTree): void {
    const manifest = new Map<string, ModuleRecord>([["", { source: "", version: undefined, directory: "." }]]);
    for (const child of root.children.values()) this.#record(child, ".", undefined, manifest);
    if (manifest.size > 1 || this.#earlier.size > 0) writeManifest(this.#installer.place.dataDirectory, manifest);
    throwIfErrors(this.failures);
  }

  /** `from` is the caller's folder as the sources spell it, since a link does not count as leaving a package. */
  #record(tree: ModuleTree, from: string, enclosing: string | undefined, manifest: Map<string, ModuleRecord>): void {
    const { path, call, module, children } = tree;
    if (!call) return;
    const key = path.join(".");
    const { directory } = module;
    const local = isLocalSource(call.source);
    const record = local
      ? { source: formatModuleSource(parseModuleSource(call.source)), version: undefined, directory }
      : (this.#downloaded.get(key) ?? this.#earlier.get(key));
    if (record) manifest.set(key, record);
    const spelled = local ? localDirectory(from, call.source) : directory;
    if (local && enclosing && !isInside(enclosing, this.#absolute(spelled))) {
      this.#fail(call, "it leads out of the package that it is in");
    }
    if (this.#downloaded.has(key) || this.#earlier.get(key)?.directory !== directory) {
      this.#installer.reporter.line(`- ${key} in ${directory}`);
    }
    const packageRoot = local ? enclosing : isAbsolute(call.source) ? undefined : this.#packageRoot(key);
    for (const child of children.values()) this.#record(child, spelled, packageRoot, manifest);
  }

  #downloadedCallers(key: string): ModuleRecord[] {
    return [...key.matchAll(/\./g)].flatMap(({ index }) => this.#downloaded.get(key.slice(0, index)) ?? []);
  }

  #packageRoot(key: string): string {
    return join(this.#installer.place.dataDirectory, "modules", key);
  }

  /** It becomes `path.module`, which begins with TF_DATA_DIR as that was given, relative or absolute. */
  #spelled(directory: string): string {
    const { dataDirectory, environment } = this.#installer.place;
    return join(environment.TF_DATA_DIR || ".terraform", relative(dataDirectory, directory));
  }

  #absolute(directory: string): string {
    return resolve(this.#installer.place.workingDirectory, directory);
  }

  #fail(call: ModuleCall, problem: string): void {
    const detail = redactAddresses(`Module "${call.name}" from "${call.source}": ${problem}.`);
    this.failures.push(error("Failed to install module", detail, call.range));
  }
}
