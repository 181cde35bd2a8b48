// The executable of the `logical` provider.

import { placeOf } from "../api/place.ts";
import { messageOf } from "../diagnostics/diagnostic.ts";
import { LogicalProvider } from "./provider.ts";
import { isStartedAsPlugin, servePlugin, withoutPluginVariables } from "./server.ts";
import { providerService } from "./service.ts";

async function main(): Promise<void> {
  if (!isStartedAsPlugin(process.env)) {
    throw new Error(
      "This is a provider plugin. Terraform, OpenTofu or Stemform starts it when a configuration uses it.",
    );
  }
  const provider = new LogicalProvider(placeOf({ environment: withoutPluginVariables(process.env) }));
  await servePlugin(providerService(provider), process.env);
  await provider.close();
}

main().then(
  () => process.exit(0),
  (cause) => {
    process.stderr.write(`${messageOf(cause)}\n`);
    process.exit(1);
  },
);
