import type { ProviderSource } from "../../addresses/provider.ts";
import { itemsOf, keysOf, member, textOf } from "../../network/documents.ts";

/** Where one version's package for one platform is, and what vouches for it. */
export type Package =
  | { readonly kind: "directory" | "archive"; readonly path: string }
  | {
      readonly kind: "download";
      readonly url: URL;
      readonly authorization: string | undefined;
      /** If there are any, the package must match one. */
      readonly expected: readonly string[];
      /** The checksums of every platform's archive, for the lock file. */
      readonly vouched: readonly string[];
      /** As in "signed, key ID 1234". */
      readonly assurance: string;
    };

export interface Offer {
  readonly source: ProviderSource;
  readonly version: string;
  package(): Promise<Package>;
}

/** A registry or a mirror. */
export interface Supplier {
  /** For messages. */
  describe(source: ProviderSource): string;
  /** Empty when it does not have the provider. */
  offers(source: ProviderSource): Promise<Offer[]>;
}

/** The hashes in a document's table of packages by platform. */
export function hashesIn(platforms: unknown): string[] {
  const hashes = keysOf(platforms).flatMap((name) => itemsOf(member(platforms, name, "hashes")).map(textOf));
  return hashes.filter((hash) => /^(zh:[0-9a-f]{64}|h1:[\w+/]{43}=)$/.test(hash));
}
