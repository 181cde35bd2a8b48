import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { providerId } from "../addresses/provider.ts";
import { type Diagnostics, throwIfErrors } from "../diagnostics/diagnostic.ts";
import { parseProviderSource } from "../syntax/addresses.ts";
import { decodeSource } from "../syntax/source.ts";
import { namesIn, readIfPresent } from "./files.ts";
import { parseSettings, type Section } from "./hcl1.ts";
import type { Environment, Place } from "./place.ts";

export interface InstallationMethod {
  readonly kind: "direct" | "filesystem_mirror" | "network_mirror";
  /** A mirror's folder or URL. */
  readonly location: string;
  /** A network mirror's hashes for all platforms go into the lock file. */
  readonly trustsAllHashes?: boolean;
  readonly include: readonly string[];
  readonly exclude: readonly string[];
}

/** The settings of `.terraformrc` or `.tofurc` that bear on installation. Host names are in lower case. */
export interface CliConfig {
  /** Undefined without a `provider_installation` block. */
  methods: InstallationMethod[] | undefined;
  /** Folders by `providerId`. */
  readonly overrides: Map<string, string>;
  readonly tokens: Map<string, string>;
  credentialsHelper: { readonly name: string; readonly args: readonly string[] } | undefined;
  /** Service URLs that stand in for a host's discovery document. */
  readonly hosts: Map<string, ReadonlyMap<string, string>>;
  pluginCache: string | undefined;
  cacheMayBreakLockFile: boolean;
}

export function homeOf(environment: Environment): string {
  return environment.HOME || homedir();
}

function configFiles({ environment, workingDirectory }: Place): string[] {
  const chosen = environment.TF_CLI_CONFIG_FILE || environment.TERRAFORM_CONFIG;
  if (chosen) return [resolve(workingDirectory, chosen)];
  const home = homeOf(environment);
  const xdg = join(environment.XDG_CONFIG_HOME || join(home, ".config"), "opentofu");
  const main = [join(home, ".tofurc"), join(home, ".terraformrc"), join(xdg, "tofurc")].find(existsSync);
  const extra = [join(home, ".terraform.d"), xdg].flatMap((directory) =>
    namesIn(directory)
      .filter((name) => /\.tfrc(\.json)?$/.test(name))
      .map((name) => join(directory, name)),
  );
  return main ? [main, ...extra] : extra;
}

export function readCliConfig(place: Place): CliConfig {
  const config: CliConfig = {
    methods: undefined,
    overrides: new Map(),
    tokens: new Map(),
    credentialsHelper: undefined,
    hosts: new Map(),
    pluginCache: undefined,
    cacheMayBreakLockFile: false,
  };
  for (const path of configFiles(place)) {
    const bytes = readIfPresent(path);
    if (!bytes) continue;
    const diagnostics: Diagnostics = [];
    const file = decodeSource(path, bytes, diagnostics);
    throwIfErrors(
      diagnostics.map(({ severity, summary, detail }) => ({ severity, summary, detail: `${path}: ${detail}` })),
    );
    readFile(parseSettings(file), config, place);
  }
  const { TF_PLUGIN_CACHE_DIR: cache, TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE: mayBreak } = place.environment;
  if (cache) config.pluginCache = resolve(place.workingDirectory, cache);
  if (mayBreak && mayBreak !== "0") config.cacheMayBreakLockFile = true;
  return config;
}

function readFile(file: Section, config: CliConfig, place: Place): void {
  const cache = file
    .text("plugin_cache_dir")
    ?.replace(/\$(?:\{(\w+)\}|(\w+))/g, (_, braced, bare) => place.environment[braced ?? bare] ?? "");
  if (cache) config.pluginCache ??= resolve(place.workingDirectory, cache);
  if (file.text("plugin_cache_may_break_dependency_lock_file") === "true") config.cacheMayBreakLockFile = true;
  for (const [host, block] of file.labelled("credentials")) {
    const token = block.text("token");
    if (token) config.tokens.set(host.toLowerCase(), token);
  }
  for (const [name, block] of file.labelled("credentials_helper")) {
    config.credentialsHelper = { name, args: block.list("args") };
  }
  for (const [host, block] of file.labelled("host")) {
    config.hosts.set(host.toLowerCase(), new Map(block.sections("services").flatMap((services) => services.texts())));
  }
  for (const installation of file.sections("provider_installation")) {
    config.methods ??= [];
    for (const [kind, block] of installation.blocks()) {
      if (kind === "dev_overrides") readOverrides(block, config, place);
      else config.methods.push(readMethod(kind, block, place));
    }
  }
}

function readOverrides(block: Section, config: CliConfig, place: Place): void {
  for (const [address, directory] of block.texts()) {
    const source =
      parseProviderSource(address) ??
      block.refuse("Invalid dev_overrides", `"${address}" is not a provider's address.`);
    config.overrides.set(providerId(source), resolve(place.workingDirectory, directory));
  }
}

function readMethod(kind: string, block: Section, place: Place): InstallationMethod {
  const patterns = { include: block.list("include"), exclude: block.list("exclude") };
  switch (kind) {
    case "direct":
      return { kind, location: "", ...patterns };
    case "filesystem_mirror": {
      const path = block.text("path") || block.refuse("Invalid filesystem mirror", 'It needs a "path".');
      return { kind, location: resolve(place.workingDirectory, path), ...patterns };
    }
    case "network_mirror": {
      const url = block.text("url") ?? "";
      const trustsAllHashes = block.flag("trust_all_hashes");
      if (url.startsWith("https://") && URL.canParse(url)) return { kind, location: url, trustsAllHashes, ...patterns };
      return block.refuse("Invalid network mirror", "Its url must be an https:// address.");
    }
    case "oci_mirror":
      return block.refuse("Unsupported oci_mirror", "Use a filesystem_mirror or a network_mirror instead.");
    default:
      return block.refuse(
        "Unknown provider installation method",
        `Write direct, filesystem_mirror, network_mirror or dev_overrides in place of "${kind}".`,
      );
  }
}
