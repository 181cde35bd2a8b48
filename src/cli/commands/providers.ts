import { formatSource, type ProviderSource, providerId } from "../../addresses/provider.ts";
import type { ModuleTree } from "../../config/model.ts";
import { installedProviders } from "../../install/installed.ts";
import { providersInState } from "../../install/providers/requirements.ts";
import { canonicalConstraints } from "../../install/versions.ts";
import { defineCommand } from "../command.ts";
import { readProviderNeeds } from "../provider-needs.ts";
import { TEST_FLAGS, VARIABLE_FLAGS } from "../shared-flags.ts";

export const command = defineCommand({
  description: "Shows which providers each module needs, with its version constraints, and which the state needs.",
  flags: { ...VARIABLE_FLAGS, ...TEST_FLAGS },
  examples: [["stemform providers", "Find the module that asks for a provider"]],
  async run(invocation) {
    const { root, state } = await readProviderNeeds(invocation);
    const { locked } = installedProviders(invocation);
    const name = (source: ProviderSource): string => `provider[${formatSource(locked(source) ?? source)}]`;
    const lines = ["", "Providers required by configuration:", ".", ...branches(root, name), ""];
    const stored = providersInState(state).flatMap((source) => [`    ${name(source)}`, ""]);
    if (stored.length > 0) lines.push("Providers required by state:", "", ...stored);
    invocation.terminal.print(lines.join("\n"));
    return 0;
  },
});

function branches({ module, children }: ModuleTree, name: (source: ProviderSource) => string): string[] {
  const providers = new Map<string, { source: ProviderSource; constraints: string[] }>();
  for (const { source, constraints } of module.requirements.values()) {
    const earlier = providers.get(providerId(source))?.constraints ?? [];
    providers.set(providerId(source), { source, constraints: [...earlier, ...constraints] });
  }
  const nodes = [
    ...[...providers.values()].map(({ source, constraints }) => [
      `${name(source)} ${canonicalConstraints(constraints)}`.trim(),
    ]),
    ...[...children].map(([call, child]) => [`module.${call}`, ...branches(child, name)]),
  ];
  return nodes.flatMap(([label, ...inner], index) => {
    const last = index === nodes.length - 1;
    return [`${last ? "└──" : "├──"} ${label}`, ...inner.map((line) => `${last ? "    " : "│   "}${line}`)];
  });
}
