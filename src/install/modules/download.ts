import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { OPENTOFU_REGISTRY } from "../../addresses/provider.ts";
import { isDirectory, namesIn } from "../files.ts";
import type { Installer } from "../installer.ts";
import { moveIntoPlace, withStaging } from "../staging.ts";
import { normalVersion } from "../versions.ts";
import { fetchPackage } from "./fetch-package.ts";
import { resolveInRegistry } from "./registry.ts";
import { joinSubdirectories, type ModuleSource, type RemoteSource, redactAddresses } from "./source.ts";

interface Fetched {
  readonly root: string;
  /** Where the pages on the way pointed to, inside it. */
  readonly subdirectory: string;
}

/** Downloads module packages, each only once however many calls use it. */
export class ModuleDownloader {
  readonly #installer: Installer;
  readonly #packages = new Map<string, Promise<Fetched>>();
  readonly #releases = new Map<string, Promise<{ version: string; source: RemoteSource }>>();

  constructor(installer: Installer) {
    this.#installer = installer;
  }

  /** Puts the package at `root`. Resolves to the module's own folder in it. */
  async download(
    key: string,
    source: Exclude<ModuleSource, { kind: "local" }>,
    constraint: string | undefined,
    root: string,
  ): Promise<{ directory: string; version: string | undefined }> {
    const { label, version, remote } = await this.#resolve(source, constraint);
    this.#installer.reporter.line(`Downloading ${label} for ${key}...`);
    const fetched = await this.#fetch({ ...remote, subdirectory: "" }, root);
    return { directory: descend(root, joinSubdirectories(fetched.subdirectory, remote.subdirectory)), version };
  }

  async #resolve(
    source: Exclude<ModuleSource, { kind: "local" }>,
    constraint: string | undefined,
  ): Promise<{ label: string; version: string | undefined; remote: RemoteSource }> {
    if (source.kind !== "registry")
      return { label: redactAddresses(source.address), version: undefined, remote: source };
    const host = source.host ?? OPENTOFU_REGISTRY;
    const name = [host, ...source.path].join("/");
    const release =
      this.#releases.get(`${name} ${constraint}`) ??
      this.#installer.services().then((services) => resolveInRegistry(services, host, source.path, constraint));
    this.#releases.set(`${name} ${constraint}`, release);
    const { version, source: remote } = await release;
    const subdirectory = joinSubdirectories(remote.subdirectory, source.subdirectory);
    return { label: `${name} ${version}`, version: normalVersion(version), remote: { ...remote, subdirectory } };
  }

  #fetch(source: RemoteSource, root: string): Promise<Fetched> {
    const identity = `${source.kind} ${source.address}`;
    const earlier = this.#packages.get(identity);
    const fetching = withStaging(dirname(root), async (staging) => {
      const directory = join(staging, "package");
      const copied = await earlier;
      if (copied) cpSync(copied.root, directory, { recursive: true, verbatimSymlinks: true });
      const subdirectory = copied?.subdirectory ?? (await fetchPackage(source, directory, staging, this.#installer));
      moveIntoPlace(directory, root);
      return { root, subdirectory };
    });
    if (!earlier) this.#packages.set(identity, fetching);
    return fetching;
  }
}

/** A `*` stands for exactly one folder, such as the one that a release archive wraps everything in. */
function descend(root: string, subdirectory: string): string {
  let directory = root;
  for (const part of subdirectory.split("/").filter(Boolean)) {
    const pattern = new RegExp(`^${part.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`);
    const [name, another] = namesIn(directory).filter(
      (name) => pattern.test(name) && isDirectory(join(directory, name)),
    );
    if (name === undefined) throw new Error(`the package has no subdirectory "${subdirectory}"`);
    if (another !== undefined) throw new Error(`"${subdirectory}" matches more than one of the package's folders`);
    directory = join(directory, name);
  }
  return directory;
}
