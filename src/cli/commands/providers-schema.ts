import { fail } from "../../diagnostics/diagnostic.ts";
import { installedProviders } from "../../install/installed.ts";
import { collectRequirements } from "../../install/providers/requirements.ts";
import { openCatalog } from "../../providers/catalog.ts";
import { schemasJson } from "../../render/json/schemas.ts";
import { defineCommand } from "../command.ts";
import { readProviderNeeds } from "../provider-needs.ts";
import { VARIABLE_FLAGS } from "../shared-flags.ts";

export const command = defineCommand({
  description: "Prints the schemas of the providers that the configuration and the state use.",
  flags: { json: { kind: "boolean", help: "Required: JSON is the only format." }, ...VARIABLE_FLAGS },
  examples: [["stemform providers schema -json", "Describe every resource type, data source and function"]],
  async run(invocation) {
    if (!invocation.flags.json) fail("Missing option", 'Run "stemform providers schema -json".');
    const { root, state } = await readProviderNeeds(invocation);
    const catalog = openCatalog({ ...invocation, ...installedProviders(invocation) });
    try {
      const schemas = collectRequirements(root, state).map(
        async ({ source }) => [catalog.locked(source) ?? source, await catalog.schema(source)] as const,
      );
      invocation.terminal.print(schemasJson(await Promise.all(schemas)));
    } finally {
      await catalog.close();
    }
    return 0;
  },
});
