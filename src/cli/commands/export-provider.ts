import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { VERSION } from "../../api/version.ts";
import { homeOf, readCliConfig } from "../../install/cli-config.ts";
import { exportLogical, LOGICAL } from "../../install/providers/export-logical.ts";
import { defineCommand } from "../command.ts";

export const command = defineCommand({
  usage: "[DIR]",
  arguments: [0, 1],
  description:
    "Writes the logical provider, which gives Terraform and OpenTofu mutations and checks, into a filesystem mirror. The default is ~/.terraform.d/plugins, which init searches unasked.",
  flags: {},
  examples: [
    ["stemform export-provider", "Install it for this user"],
    ["stemform export-provider terraform.d/plugins", "Install it for this project alone"],
  ],
  async run(invocation) {
    const { args, environment, terminal, workingDirectory } = invocation;
    const usual = join(homeOf(environment), ".terraform.d/plugins");
    const mirror = resolve(workingDirectory, args[0] ?? usual);
    const { methods } = readCliConfig(invocation);
    const folder = await exportLogical(fileURLToPath(new URL("logical", import.meta.url)), mirror, VERSION);
    const source = `${LOGICAL.host}/${LOGICAL.namespace}/${LOGICAL.type}`;
    terminal.print(`Wrote ${source} ${VERSION} to ${folder}`);
    terminal.print(`\nAdd this to required_providers, and run init:\n\n  logical = { source = "${source}" }`);
    const searched = methods?.map(({ location }) => location) ?? [usual, join(workingDirectory, "terraform.d/plugins")];
    if (!searched.includes(mirror)) {
      terminal.print(
        `\nFor init to find it, the provider_installation block of your CLI configuration needs:\n\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n\nand exclude = ["${source}"] in any direct block.`,
      );
    }
    return 0;
  },
});
