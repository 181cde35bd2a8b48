import { resolve } from "node:path";
import { BUILTIN_PROVIDER, providerId } from "../../addresses/provider.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { InstallationMethod } from "../../install/cli-config.ts";
import { isDirectory } from "../../install/files.ts";
import { LOCK_FILE, readLocks } from "../../install/providers/lock-file.ts";
import { lockPlatforms } from "../../install/providers/lock-platforms.ts";
import { needsPackage } from "../../install/providers/platforms.ts";
import type { Requirement } from "../../install/providers/requirements.ts";
import { everything } from "../../install/providers/suppliers.ts";
import { parseProviderSource } from "../../syntax/addresses.ts";
import { defineCommand } from "../command.ts";
import { PLATFORM_FLAGS, withPlatforms } from "../provider-platforms.ts";

export const command = defineCommand({
  usage: "[PROVIDER...]",
  arguments: [0, Number.POSITIVE_INFINITY],
  description:
    "Records the providers' checksums in the lock file, for any platforms. It asks each provider's own registry, whatever mirrors the CLI configuration names, and installs nothing.",
  flags: {
    ...PLATFORM_FLAGS,
    "fs-mirror": { kind: "string", value: "DIR", help: "Read the packages from this folder, not from registries." },
    "net-mirror": { kind: "string", value: "URL", help: "Read the packages from this mirror, not from registries." },
    // It only saves Terraform a download. Fetching each package gives the same checksums.
    "enable-plugin-cache": { kind: "boolean" },
  },
  examples: [["stemform providers lock -platform=linux_amd64 -platform=darwin_arm64", "Lock for CI and for laptops"]],
  async run(invocation) {
    const { flags, args, terminal, workingDirectory } = invocation;
    const method = methodOf(flags["fs-mirror"], flags["net-mirror"]);
    const locks = readLocks(workingDirectory);
    const changed = await withPlatforms(invocation, method, (requirements, job) => {
      const wanted =
        args.length > 0 ? named(args, requirements) : requirements.filter((each) => needsPackage(each, locks));
      return lockPlatforms(wanted, locks, job);
    });
    const outcome = changed
      ? `has updated ${LOCK_FILE}. Review it, and commit it.`
      : `found no need to change ${LOCK_FILE}.`;
    terminal.print(`\n${terminal.style.green("Success!")} Stemform ${outcome}`);
    return 0;
  },
});

function methodOf(folder: string | undefined, url: string | undefined): InstallationMethod {
  if (folder && url) fail("Conflicting options", "Give either -fs-mirror or -net-mirror.");
  if (folder) {
    if (!isDirectory(folder)) fail("Invalid option value", `-fs-mirror names ${folder}, which is not a folder.`);
    return everything("filesystem_mirror", resolve(folder));
  }
  if (!url) return everything("direct", "");
  if (!url.startsWith("https://") || !URL.canParse(url))
    fail("Invalid option value", "-net-mirror takes an https:// address.");
  return everything("network_mirror", url);
}

function named(addresses: readonly string[], requirements: readonly Requirement[]): Requirement[] {
  const ids = addresses.map((address) => {
    const source = parseProviderSource(address);
    if (source && requirements.some((each) => providerId(each.source) === providerId(source)))
      return providerId(source);
    const detail = `The configuration does not require "${address}". "stemform providers" lists those that it does.`;
    return fail("Invalid provider argument", detail);
  });
  return requirements.filter(
    ({ source }) => ids.includes(providerId(source)) && providerId(source) !== providerId(BUILTIN_PROVIDER),
  );
}
