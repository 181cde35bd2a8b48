import { formatInstance, formatTarget } from "../../addresses/address.ts";
import { openProviders } from "../../api/providers.ts";
import { loadSchemas } from "../../api/schemas.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { instanceJson } from "../../render/json/state.ts";
import { renderInstance } from "../../render/state.ts";
import { defineCommand } from "../command.ts";
import { BACKEND_VARIABLE_FLAGS, STATE_FLAGS } from "../shared-flags.ts";
import { instancesIn, locateState, notInState, requireState, targetArgument } from "../state-access.ts";

export const command = defineCommand({
  usage: "ADDRESS",
  arguments: [1, 1],
  description: "Shows the attributes of one instance, or the record of one named run. It takes no lock.",
  flags: {
    state: STATE_FLAGS.state,
    "show-sensitive": { kind: "boolean", help: "Show sensitive values too." },
    json: { kind: "boolean", help: "Print JSON, which includes sensitive values." },
    ...BACKEND_VARIABLE_FLAGS,
  },
  examples: [
    ["stemform state show 'aws_instance.web[0]'", "Show one machine"],
    ["stemform state show provisioner.init", "Show a run's inputs and outputs"],
  ],
  async run(invocation) {
    const { args, flags, terminal } = invocation;
    const target = targetArgument(args[0] ?? "");
    const location = await locateState(invocation, flags);
    const state = requireState(await location.backend.read(location.workspace), location);
    const instance = state.instances.get(formatTarget(target));
    if (!instance) {
      const [first] = instancesIn(state, target);
      const detail = first ? `Name one instance, such as ${formatInstance(first.address)}.` : notInState(target);
      return fail("No instance found for the given address", detail);
    }
    const providers = openProviders(invocation);
    try {
      // Only the schema can tell which attributes the provider holds to be secret.
      const schemas = await loadSchemas(providers, [instance.provider.source]);
      if (flags.json) terminal.print(instanceJson(instance, schemas));
      else terminal.write(renderInstance(instance, schemas, terminal.style, flags["show-sensitive"]));
    } finally {
      await providers.close();
    }
    return 0;
  },
});
