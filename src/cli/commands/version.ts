import { formatSource } from "../../addresses/provider.ts";
import { VERSION } from "../../api/version.ts";
import { TERRAFORM_VERSION } from "../../config/version.ts";
import { DiagnosticError } from "../../diagnostics/diagnostic.ts";
import { PLATFORM } from "../../install/place.ts";
import { readLocks } from "../../install/providers/lock-file.ts";
import { stringifyJson } from "../../values/json.ts";
import { defineCommand } from "../command.ts";

export const command = defineCommand({
  description: "Shows Stemform's version, the Terraform version that it matches, and the providers in the lock file.",
  flags: { json: { kind: "boolean", help: "Print JSON." } },
  examples: [["stemform version", "For a bug report"]],
  async run({ flags, terminal, workingDirectory }): Promise<number> {
    const providers = lockedProviders(workingDirectory);
    if (flags.json) {
      const versions = { format_version: "1.0", stemform_version: VERSION, terraform_version: TERRAFORM_VERSION };
      terminal.print(stringifyJson({ ...versions, platform: PLATFORM, provider_selections: providers }, 2));
      return 0;
    }
    terminal.print(`Stemform v${VERSION}, matching Terraform v${TERRAFORM_VERSION}\non ${PLATFORM}`);
    for (const [source, version] of providers) terminal.print(`+ provider ${source} v${version}`);
    return 0;
  },
});

/** A damaged lock file is for other commands to complain of. */
function lockedProviders(workingDirectory: string): Map<string, string> {
  try {
    return new Map(readLocks(workingDirectory).map(({ source, version }) => [formatSource(source), version]));
  } catch (cause) {
    if (cause instanceof DiagnosticError) return new Map();
    throw cause;
  }
}
