import { formatSource, type ProviderSource, providerId } from "../../addresses/provider.ts";
import { loadOptions } from "../../api/configuration.ts";
import type { ModuleTree } from "../../config/model.ts";
import { type Diagnostics, throwIfErrors } from "../../diagnostics/diagnostic.ts";
import { installedProviders } from "../../install/installed.ts";
import { providersInState } from "../../install/providers/requirements.ts";
import { canonicalConstraints } from "../../install/versions.ts";
import { treeLines } from "../../render/tree-lines.ts";
import { defineCommand } from "../command.ts";
import { variableFlags } from "../operation.ts";
import { readProviderNeeds } from "../provider-needs.ts";
import { TEST_FLAGS, VARIABLE_FLAGS } from "../shared-flags.ts";
import { loadWithTests, testFilesOf } from "../test-needs.ts";

export const command = defineCommand({
  description: "Shows which providers each module needs, with its version constraints, and which the state needs.",
  flags: {
    ...VARIABLE_FLAGS,
    "test-directory": { ...TEST_FLAGS["test-directory"], help: "Also show what the test files here need." },
  },
  examples: [["stemform providers", "Find the module that asks for a provider"]],
  async run(invocation) {
    const { root: own, state } = await readProviderNeeds(invocation);
    const tests = invocation.flags["test-directory"] === undefined ? [] : testFilesOf(invocation);
    const diagnostics: Diagnostics = [];
    const loading = loadOptions(invocation, { variableFlags: variableFlags(invocation) });
    const root = tests.length > 0 ? loadWithTests(loading, tests, diagnostics).root : own;
    throwIfErrors(diagnostics);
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
  return treeLines(nodes);
}
