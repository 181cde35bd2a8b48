import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import type { ProviderSource } from "../../addresses/provider.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { moveIntoPlace, withStaging } from "../staging.ts";
import { packageDirectory } from "./layout.ts";

export const LOGICAL: ProviderSource = { host: "terraform.local", namespace: "stemform", type: "logical" };

/** Copies the built provider into a filesystem mirror, beside any other versions. Gives the package's folder. */
export async function exportLogical(built: string, mirror: string, version: string): Promise<string> {
  const destination = packageDirectory(mirror, LOGICAL, version);
  try {
    await withStaging(mirror, async (staging) => {
      const copy = join(staging, "package");
      cpSync(built, copy, { recursive: true });
      // A package manager need not keep the mode of a file that is no "bin".
      chmodSync(join(copy, `terraform-provider-${LOGICAL.type}`), 0o755);
      moveIntoPlace(copy, destination);
    });
  } catch (cause) {
    fail("Cannot export the provider", `${messageOf(cause)}\nName a folder that you may write to.`);
  }
  return destination;
}
