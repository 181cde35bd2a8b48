import type { ProviderSource } from "../../addresses/provider.ts";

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
