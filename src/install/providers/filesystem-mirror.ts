import { join } from "node:path";
import { isDirectory, namesIn } from "../files.ts";
import { packageDirectory } from "./layout.ts";
import type { Offer, Package, Supplier } from "./offer.ts";

/** A folder of `HOST/NAMESPACE/TYPE/`, each with `VERSION/PLATFORM/` folders or release archives. */
export function filesystemMirror(root: string, platform: string): Supplier {
  return {
    describe: () => root,
    async offers(source) {
      const directory = join(root, source.host, source.namespace, source.type);
      const prefix = `terraform-provider-${source.type}_`;
      const suffix = `_${platform}.zip`;
      const offer = (version: string, found: Package): Offer[] => [{ source, version, package: async () => found }];
      return namesIn(directory).flatMap((name) => {
        const unpacked = packageDirectory(root, source, name, platform);
        if (isDirectory(unpacked)) return offer(name, { kind: "directory", path: unpacked });
        if (!name.startsWith(prefix) || !name.endsWith(suffix)) return [];
        return offer(name.slice(prefix.length, -suffix.length), { kind: "archive", path: join(directory, name) });
      });
    },
  };
}
