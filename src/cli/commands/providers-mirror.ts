import { resolve } from "node:path";
import { fillMirror } from "../../install/providers/fill-mirror.ts";
import { readLocks } from "../../install/providers/lock-file.ts";
import { needsPackage } from "../../install/providers/platforms.ts";
import { everything } from "../../install/providers/suppliers.ts";
import { defineCommand } from "../command.ts";
import { PLATFORM_FLAGS, withPlatforms } from "../provider-platforms.ts";

export const command = defineCommand({
  usage: "DIR",
  arguments: [1, 1],
  description:
    "Downloads the providers that the configuration needs from their registries into a folder. It works as a filesystem mirror, and as a network mirror when a web server serves it.",
  flags: {
    ...PLATFORM_FLAGS,
    "lock-file": { kind: "boolean", default: true, help: "Take the newest allowed versions, not the locked ones." },
  },
  examples: [["stemform providers mirror -platform=linux_amd64 /srv/mirror", "Prepare for machines without a network"]],
  async run(invocation) {
    const { flags, args, workingDirectory } = invocation;
    const locks = flags["lock-file"] ? readLocks(workingDirectory) : [];
    await withPlatforms(invocation, everything("direct", ""), (requirements, job) => {
      const wanted = requirements.filter((each) => needsPackage(each, locks));
      return fillMirror(resolve(workingDirectory, args[0] ?? ""), wanted, locks, job);
    });
    return 0;
  },
});
