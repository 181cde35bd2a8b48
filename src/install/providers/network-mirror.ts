import type { ProviderSource } from "../../addresses/provider.ts";
import { itemsOf, keysOf, member, textOf } from "../../network/documents.ts";
import type { Document } from "../network/http.ts";
import { jsonOf, type Services } from "../network/services.ts";
import { hashesIn, type Package, type Supplier } from "./offer.ts";

export function networkMirror(
  address: string,
  services: Services,
  platform: string,
  trustsAllHashes = false,
): Supplier {
  const base = new URL(address.endsWith("/") ? address : `${address}/`);

  async function read({ host, namespace, type }: ProviderSource, name: string): Promise<Document | undefined> {
    return services.read(base.host, new URL(`./${host}/${namespace}/${type}/${name}.json`, base));
  }

  async function describePackage(source: ProviderSource, version: string): Promise<Package> {
    const document = await read(source, version);
    const archive = document && member(jsonOf(document), "archives", platform);
    const link = textOf(member(archive, "url"));
    if (!document || !link) throw new Error(`the mirror has no package of it for ${platform}`);
    const url = new URL(link, document.url);
    const expected = itemsOf(member(archive, "hashes")).map(textOf);
    return {
      kind: "download",
      url,
      authorization: url.origin === base.origin ? services.authorization(base.host) : undefined,
      expected,
      vouched: trustsAllHashes ? hashesIn(member(jsonOf(document), "archives")) : [],
      assurance: expected.length > 0 ? "verified checksum" : "unauthenticated",
    };
  }

  return {
    describe: () => base.origin + base.pathname,
    async offers(source) {
      const index = await read(source, "index");
      const versions = keysOf(index && member(jsonOf(index), "versions"));
      return versions.map((version) => ({ source, version, package: () => describePackage(source, version) }));
    },
  };
}
