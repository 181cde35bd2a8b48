import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { providerId } from "../addresses/provider.ts";
import { type Diagnostic, type Diagnostics, error, throwIfErrors } from "../diagnostics/diagnostic.ts";
import { locationOf } from "../diagnostics/range.ts";
import { parseProviderSource } from "../syntax/addresses.ts";
import { bodyContent } from "../syntax/content.ts";
import { parseFile } from "../syntax/parse.ts";
import { decodeSource } from "../syntax/source.ts";
import type { Block, Body } from "../syntax/tree.ts";
import { namesIn, readIfPresent } from "./files.ts";
import type { Environment, Place } from "./place.ts";
import { listSetting, mapSetting, textSetting } from "./settings-body.ts";

export interface InstallationMethod {
  readonly kind: "direct" | "filesystem_mirror" | "network_mirror";
  /** A mirror's folder or URL. */
  readonly location: string;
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
  const diagnostics: Diagnostics = [];
  for (const path of configFiles(place)) {
    const bytes = readIfPresent(path);
    if (!bytes) continue;
    const text = asCurrentSyntax(decodeSource(path, bytes, diagnostics).text);
    const name = text.trimStart().startsWith("{") && !path.endsWith(".json") ? `${path} as .json` : path;
    readBody(parseFile({ name, text }, diagnostics), config, place, diagnostics);
  }
  throwIfErrors(diagnostics.map(withoutSource));
  const { TF_PLUGIN_CACHE_DIR: cache, TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE: mayBreak } = place.environment;
  if (cache) config.pluginCache = resolve(place.workingDirectory, cache);
  if (mayBreak && mayBreak !== "0") config.cacheMayBreakLockFile = true;
  return config;
}

/** These files hold tokens, so a message names the line and does not show it. */
function withoutSource({ severity, summary, detail, range }: Diagnostic): Diagnostic {
  return { severity, summary, detail: range ? `${locationOf(range)}: ${detail}` : detail };
}

/** The file is in the first HCL, which has no templates and allows quoted argument names. */
function asCurrentSyntax(text: string): string {
  return text.replace(/[$%]\{/g, (start) => start[0] + start).replace(/^(\s*dev_overrides\s*)\{/gm, "$1= {");
}

function readBody(body: Body, config: CliConfig, place: Place, diagnostics: Diagnostics): void {
  const { attributes, blocks } = bodyContent(
    body,
    {
      attributes: ["plugin_cache_dir", "plugin_cache_may_break_dependency_lock_file"],
      blocks: new Map([
        ["credentials", 1],
        ["credentials_helper", 1],
        ["host", 1],
        ["provider_installation", 0],
      ]),
      partial: true,
    },
    diagnostics,
  );
  const cache = textSetting(attributes.get("plugin_cache_dir"), diagnostics)?.replace(
    /\$(?:\{(\w+)\}|(\w+))/g,
    (_, braced, bare) => place.environment[braced ?? bare] ?? "",
  );
  if (cache) config.pluginCache ??= resolve(place.workingDirectory, cache);
  if (textSetting(attributes.get("plugin_cache_may_break_dependency_lock_file"), diagnostics) === "true") {
    config.cacheMayBreakLockFile = true;
  }
  for (const block of blocks) {
    if (block.type === "provider_installation") readInstallation(block, config, place, diagnostics);
    else readLabelled(block, config, diagnostics);
  }
}

function readLabelled({ type, labels: [label = ""], body }: Block, config: CliConfig, diagnostics: Diagnostics): void {
  const wanted = { attributes: ["token", "args", "services"], blocks: new Map(), partial: true };
  const { attributes } = bodyContent(body, wanted, diagnostics);
  if (type === "host") config.hosts.set(label.toLowerCase(), mapSetting(attributes.get("services"), diagnostics));
  if (type === "credentials_helper") {
    config.credentialsHelper = { name: label, args: listSetting(attributes.get("args"), diagnostics) };
  }
  const token = type === "credentials" ? textSetting(attributes.get("token"), diagnostics) : undefined;
  if (token) config.tokens.set(label.toLowerCase(), token);
}

const LOCATION_ARGUMENTS = { direct: [], filesystem_mirror: ["path"], network_mirror: ["url"] };

function readInstallation(block: Block, config: CliConfig, place: Place, diagnostics: Diagnostics): void {
  const kinds = new Map([...Object.keys(LOCATION_ARGUMENTS), "oci_mirror"].map((kind) => [kind, 0]));
  const { attributes, blocks } = bodyContent(block.body, { attributes: ["dev_overrides"], blocks: kinds }, diagnostics);
  for (const [address, directory] of mapSetting(attributes.get("dev_overrides"), diagnostics)) {
    const source = parseProviderSource(address);
    if (source) config.overrides.set(providerId(source), resolve(place.workingDirectory, directory));
    else diagnostics.push(error("Invalid dev_overrides", `"${address}" is not a provider's address.`, block.header));
  }
  config.methods ??= [];
  for (const { type, body, header } of blocks) {
    if (type === "oci_mirror") {
      diagnostics.push(error("Unsupported oci_mirror", "Use a filesystem_mirror or a network_mirror instead.", header));
      continue;
    }
    const kind = type as InstallationMethod["kind"];
    const required: string[] = LOCATION_ARGUMENTS[kind];
    const wanted = { attributes: [...required, "include", "exclude", "download_retry_count"], blocks: new Map() };
    const settings = bodyContent(body, { ...wanted, required }, diagnostics).attributes;
    const location = textSetting(settings.get(required[0] ?? ""), diagnostics) ?? "";
    if (kind === "network_mirror" && !(location.startsWith("https://") && URL.canParse(location))) {
      diagnostics.push(error("Invalid network mirror", "Its url must be an https:// address.", header));
    }
    config.methods.push({
      kind,
      location: kind === "filesystem_mirror" ? resolve(place.workingDirectory, location) : location,
      include: listSetting(settings.get("include"), diagnostics),
      exclude: listSetting(settings.get("exclude"), diagnostics),
    });
  }
}
