import { itemsOf, member, textOf } from "../../network/documents.ts";
import { jsonOf, type Services } from "../network/services.ts";
import { newestAllowed } from "../versions.ts";
import { pointedSource } from "./fetch-package.ts";
import type { RemoteSource } from "./source.ts";

/** The newest version that the constraint allows, and where its package is. */
export async function resolveInRegistry(
  services: Services,
  host: string,
  path: readonly string[],
  constraint: string | undefined,
): Promise<{ version: string; source: RemoteSource }> {
  const listing = await services.ask(host, "modules.v1", [...path, "versions"]);
  if (!listing) throw new Error(`${host} has no such module. If you meant a folder, start its path with "./"`);
  const [module] = itemsOf(member(jsonOf(listing), "modules"));
  const releases = itemsOf(member(module, "versions")).map((entry) => ({ version: textOf(member(entry, "version")) }));
  const version = newestAllowed(releases, constraint === undefined ? [] : [constraint], "module")?.version;
  if (version === undefined) {
    const newest = newestAllowed(releases, [])?.version;
    throw new Error(newest ? `no version matches "${constraint}". The newest is ${newest}` : "it has no releases");
  }
  const pointer = await services.ask(host, "modules.v1", [...path, version, "download"]);
  const location = pointer && (pointer.headers["x-terraform-get"] ?? textOf(member(jsonOf(pointer), "location")));
  if (!pointer || !location) throw new Error(`${host} does not say where version ${version} is`);
  const withCredentials =
    pointer.body.length > 0 && !pointer.headers["x-terraform-get"]
      ? member(jsonOf(pointer), "use_registry_credentials")
      : undefined;
  if (withCredentials === undefined) return { version, source: pointedSource(String(location), pointer) };
  const url = new URL(String(location), pointer.url);
  if (url.protocol !== "https:" && url.origin !== pointer.url.origin)
    throw new Error(`${host} gives a package address that is not HTTPS`);
  const direct = { credentialsOf: withCredentials === true ? host : undefined };
  return { version, source: { kind: "http", address: url.href, subdirectory: "", direct } };
}
