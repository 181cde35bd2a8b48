import { formatBlock, formatInstance } from "../../addresses/address.ts";
import { formatSource, type ProviderSource, providerId } from "../../addresses/provider.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { parseProviderSource } from "../../syntax/addresses.ts";
import { defineCommand } from "../command.ts";
import { EDIT_FLAGS, instancesIn, locateState, requireState, withOpenState } from "../state-access.ts";

export const command = defineCommand({
  usage: "FROM_PROVIDER TO_PROVIDER",
  arguments: [2, 2],
  description: "Hands every resource of one provider over to another, such as a fork.",
  flags: { ...EDIT_FLAGS, "auto-approve": { kind: "boolean", help: "Do not ask first." } },
  examples: [["stemform state replace-provider hashicorp/aws registry.example.com/ours/aws", "Switch to a fork"]],
  async run(invocation) {
    const { args, flags, terminal, interruption } = invocation;
    const from = providerArgument(args[0] ?? "");
    const to = providerArgument(args[1] ?? "");
    const location = await locateState(invocation, flags);
    const options = { operation: "state-replace-provider", datedBackup: true };
    await withOpenState(invocation, location, options, async (open) => {
      const affected = instancesIn(requireState(open.state, location), undefined).filter(
        ({ address, provider }) => address.mode !== "provisioner" && providerId(provider.source) === providerId(from),
      );
      if (affected.length === 0) return terminal.print("No matching resources found.");
      const resources = new Set(affected.map(({ address }) => `  ${formatBlock(address)}`));
      terminal.print(`  ~ Updating provider:\n    - ${formatSource(from)}\n    + ${formatSource(to)}\n`);
      terminal.print(`Changing ${resources.size} resources:\n\n${[...resources].join("\n")}\n`);
      if (!flags["auto-approve"]) {
        const question = "Do you want to make these changes?";
        const answer = await terminal.ask(question, "Only 'yes' will be accepted.", { signal: interruption() });
        if (answer === undefined) fail("No answer was given", "Pass -auto-approve to go ahead without being asked.");
        if (answer.trim() !== "yes") return terminal.print("Cancelled replacing providers.");
      }
      const instances = new Map(open.state.instances);
      for (const instance of affected) {
        instances.set(formatInstance(instance.address), {
          ...instance,
          provider: { ...instance.provider, source: to },
        });
      }
      await open.replace({ ...open.state, instances });
      terminal.print(`Successfully replaced provider for ${resources.size} resources.`);
    });
    return 0;
  },
});

function providerArgument(text: string): ProviderSource {
  return (
    parseProviderSource(text) ??
    fail("Invalid provider address", `"${text}" is not of the form [HOST/]NAMESPACE/TYPE, such as hashicorp/aws.`)
  );
}
