import { formatSource, OPENTOFU_REGISTRY, type ProviderSource } from "../../addresses/provider.ts";
import { type Diagnostics, warning } from "../../diagnostics/diagnostic.ts";
import { itemsOf, member, textOf } from "../../network/documents.ts";
import { jsonOf, type Services } from "../network/services.ts";
import type { Environment } from "../place.ts";
import type { Package, Supplier } from "./offer.ts";
import { hashesIn } from "./offer.ts";
import { verifySignature } from "./signature.ts";

/** The registry that a provider's address names. */
export function originRegistry(
  services: Services,
  environment: Environment,
  platform: string,
  diagnostics: Diagnostics,
): Supplier {
  return {
    describe: ({ host }) => host,
    async offers(source) {
      const document = await services.ask(source.host, "providers.v1", [source.namespace, source.type, "versions"]);
      const json = document && jsonOf(document);
      for (const note of itemsOf(member(json, "warnings"))) {
        diagnostics.push(warning("Additional provider information from registry", `${formatSource(source)}: ${note}`));
      }
      return itemsOf(member(json, "versions"))
        .map((entry) => textOf(member(entry, "version")))
        .map((version) => ({
          source,
          version,
          package: () => describePackage(services, environment, source, version, platform),
        }));
    },
  };
}

async function describePackage(
  services: Services,
  environment: Environment,
  { host, namespace, type }: ProviderSource,
  version: string,
  platform: string,
): Promise<Package> {
  const document = await services.ask(host, "providers.v1", [
    namespace,
    type,
    version,
    "download",
    ...platform.split("_"),
  ]);
  if (!document) throw new Error(`it has no package for ${platform}. Another version may have one`);
  const json = jsonOf(document);
  const link = (name: string): URL => {
    const text = textOf(member(json, name));
    if (!text) throw new Error(`the registry gave no ${name}`);
    return new URL(text, document.url);
  };
  const protocols = itemsOf(member(json, "protocols")).map(textOf);
  if (protocols.length > 0 && !protocols.some((protocol) => /^[56](\.|$)/.test(protocol))) {
    throw new Error(`it speaks plugin protocol ${protocols.join(", ")}, and only 5 and 6 are supported`);
  }
  const keys = itemsOf(member(json, "signing_keys", "gpg_public_keys")).map((key) =>
    textOf(member(key, "ascii_armor")),
  );
  // OpenTofu's registry lists many providers whose authors never sent it a key.
  const unsigned =
    keys.length === 0 && host === OPENTOFU_REGISTRY && environment.OPENTOFU_ENFORCE_GPG_VALIDATION !== "true";
  const [sums, signature] = await Promise.all([
    services.http.read(link("shasums_url")),
    unsigned ? undefined : services.http.read(link("shasums_signature_url")),
  ]);
  const refuseExpired = environment.OPENTOFU_ENFORCE_GPG_EXPIRATION === "true";
  const key = signature && (await verifySignature(sums.body, signature.body, keys, { refuseExpired }));
  const listed = [...sums.body.toString().matchAll(/^([0-9a-f]{64}) [ *]?(\S+)/gm)];
  const checksum = textOf(member(json, "shasum")).toLowerCase();
  if (!listed.some(([, sum, name]) => sum === checksum && name === member(json, "filename"))) {
    throw new Error("the checksum that the registry gives is not in the publisher's list");
  }
  return {
    kind: "download",
    url: link("download_url"),
    authorization: undefined,
    expected: [`zh:${checksum}`],
    // The registry adds the hashes of the unpacked files, which mirrors and caches on other platforms go by.
    vouched: [
      ...listed.map(([, sum]) => `zh:${sum}`),
      ...hashesIn(member(json, "packages")).filter((hash) => hash.startsWith("h1:")),
    ],
    assurance: key ? `signed, key ID ${key}` : "verified checksum; the registry has no signing key for it",
  };
}
