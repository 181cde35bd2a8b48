import { join } from "node:path";
import { OPENTOFU_REGISTRY, type ProviderSource, TERRAFORM_REGISTRY } from "../../addresses/provider.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { type CliConfig, homeOf, type InstallationMethod } from "../cli-config.ts";
import { isDirectory } from "../files.ts";
import type { Services } from "../network/services.ts";
import type { Place } from "../place.ts";
import { filesystemMirror } from "./filesystem-mirror.ts";
import type { Offer, Supplier } from "./offer.ts";

export interface Search {
  readonly place: Place;
  readonly config: CliConfig;
  /** Absolute. With any, nothing else is searched. */
  readonly pluginDirectories: readonly string[];
  /** Such as "linux_amd64". */
  readonly platform: string;
  readonly diagnostics: Diagnostics;
  services(): Promise<Services>;
}

/** A provider, and whether a lock file or its source address has settled which public registry it is from. */
export interface Wanted {
  readonly source: ProviderSource;
  readonly hostSettled: boolean;
}

const PUBLIC_HOSTS = [TERRAFORM_REGISTRY, OPENTOFU_REGISTRY];

export function everything(kind: InstallationMethod["kind"], location: string): InstallationMethod {
  return { kind, location, include: [], exclude: [] };
}

/** Where the stock tools look without being told to. */
function impliedMirrors({ workingDirectory, environment }: Place): string[] {
  const home = homeOf(environment);
  const shared = (environment.XDG_DATA_DIRS || "/usr/local/share:/usr/share").split(":");
  const data = [environment.XDG_DATA_HOME || join(home, ".local/share"), ...shared];
  return [
    join(workingDirectory, "terraform.d/plugins"),
    join(home, ".terraform.d/plugins"),
    join(home, "Library/Application Support/io.terraform/plugins"),
    ...data.flatMap((directory) => [join(directory, "terraform/plugins"), join(directory, "opentofu/plugins")]),
  ].filter(isDirectory);
}

function matches(pattern: string, source: ProviderSource): boolean {
  const [type, namespace, host] = pattern.toLowerCase().split("/").reverse();
  const hostMatches = host === undefined ? PUBLIC_HOSTS.includes(source.host) : host === "*" || host === source.host;
  return hostMatches && [source.namespace, "*"].includes(namespace ?? "") && [source.type, "*"].includes(type ?? "");
}

/** A mirror may hold a public provider under either registry's name. Only one registry is ever asked. */
function spellings({ source, hostSettled }: Wanted): { all: ProviderSource[]; origin: ProviderSource } {
  if (!PUBLIC_HOSTS.includes(source.host)) return { all: [source], origin: source };
  const all = [...new Set([source.host, ...PUBLIC_HOSTS])].map((host) => ({ ...source, host }));
  return { all, origin: hostSettled ? source : { ...source, host: OPENTOFU_REGISTRY } };
}

async function supplierFor({ kind, location, trustsAllHashes }: InstallationMethod, search: Search): Promise<Supplier> {
  if (kind === "filesystem_mirror") return filesystemMirror(location, search.platform);
  const services = await search.services();
  if (kind === "network_mirror")
    return (await import("./network-mirror.ts")).networkMirror(location, services, search.platform, trustsAllHashes);
  return (await import("./registry.ts")).originRegistry(
    services,
    search.place.environment,
    search.platform,
    search.diagnostics,
  );
}

/** Every version on offer, from the most preferred place first, and the places that were searched. */
export async function findOffers(wanted: Wanted, search: Search): Promise<{ offers: Offer[]; searched: string[] }> {
  const { all, origin } = spellings(wanted);
  const offers: Offer[] = [];
  const searched = new Set<string>();

  async function consult(method: InstallationMethod): Promise<void> {
    // A rule written for either public registry holds for both, or it would let a download past a mirror.
    const covered = (pattern: string): boolean => all.some((source) => matches(pattern, source));
    if (method.exclude.some(covered) || (method.include.length > 0 && !method.include.some(covered))) return;
    const supplier = await supplierFor(method, search);
    const named = (source: ProviderSource): boolean => method.include.some((pattern) => matches(pattern, source));
    const mirrored = [...all.filter(named), ...all.filter((source) => !named(source))];
    for (const source of method.kind === "direct" ? [origin] : mirrored) {
      searched.add(supplier.describe(source));
      const found = await supplier.offers(source);
      offers.push(...found);
      if (found.length > 0 && method.kind === "network_mirror") break;
    }
  }

  const given = search.pluginDirectories.map((directory) => everything("filesystem_mirror", directory));
  const chosen = given.length > 0 ? given : search.config.methods;
  for (const method of chosen ?? impliedMirrors(search.place).map((path) => everything("filesystem_mirror", path))) {
    await consult(method);
  }
  if (!chosen && offers.length === 0) await consult(everything("direct", ""));
  return { offers, searched: [...searched] };
}
