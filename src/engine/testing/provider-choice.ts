import { formatSource, type ProviderSource, providerId } from "../../addresses/provider.ts";
import { aliasedName } from "../../config/decode/provider.ts";
import { impliedRequirement } from "../../config/decode/requirements.ts";
import type { Configuration, ProviderConfig } from "../../config/model.ts";
import { withRootModule } from "../../config/root-module.ts";
import { requirementFor } from "../../config/tests/load.ts";
import type { RunBlock, TestFile, TestProvider, TestSuite } from "../../config/tests/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { allModules } from "../model/module-paths.ts";

/** One of the file's providers, under the name and alias that the module knows it by. */
export interface ChosenProvider {
  readonly name: string;
  readonly alias: string | undefined;
  readonly source: ProviderSource;
  readonly block: TestProvider;
}

export function configurationOf(suite: TestSuite, run: RunBlock): Configuration {
  return suite.modules.get(run) ?? suite.root;
}

/** Those that a block's `providers` lists, or else each one that its module, or a module below that, uses. */
export function chooseProviders(
  suite: TestSuite,
  file: TestFile,
  run: RunBlock,
  diagnostics: Diagnostics,
): ChosenProvider[] {
  const { root } = configurationOf(suite, run);
  const used = allModules(root).flatMap(({ module }) => [...module.requirements]);
  if (!run.providers) {
    return [...file.providers.values()].flatMap((block) => {
      const { source } = requirementFor(suite, file, block.name);
      const [name] = used.find(([, found]) => providerId(found.source) === providerId(source)) ?? [];
      return name === undefined ? [] : { name, alias: block.alias, source, block };
    });
  }
  return [...run.providers].flatMap(([key, passed]) => {
    const block = file.providers.get(aliasedName(passed));
    if (!block) {
      const hint = didYouMean(aliasedName(passed), file.providers.keys());
      const detail = `This file has no provider or mock_provider block of that name.${hint}`;
      diagnostics.push(error(`Missing provider definition for ${aliasedName(passed)}`, detail, passed.range));
      return [];
    }
    const [name = "", alias] = key.split(".");
    const { source } = requirementFor(suite, file, block.name);
    const wanted = (used.find(([each]) => each === name)?.[1] ?? impliedRequirement(name)).source;
    if (providerId(wanted) === providerId(source)) return { name, alias, source, block };
    const detail = `This is ${formatSource(source)}, but in the module "${name}" stands for ${formatSource(wanted)}.`;
    diagnostics.push(error("Mismatched provider configuration", detail, passed.range));
    return [];
  });
}

/** The configuration with an empty root `provider` block for each, in place of the module's own. */
export function withProviders(configuration: Configuration, chosen: readonly ChosenProvider[]): Configuration {
  const { root } = configuration;
  const providers = new Map(root.module.providers);
  const requirements = new Map(root.module.requirements);
  for (const { name: preferred, alias, source, block } of chosen) {
    const taken = requirements.get(preferred);
    // A module further down may use the root's name for another provider.
    const name = taken && providerId(taken.source) !== providerId(source) ? formatSource(source) : preferred;
    if (!requirements.has(name)) requirements.set(name, { ...impliedRequirement(name), source });
    const { range } = block;
    const body: ProviderConfig["body"] = { syntax: "native", attributes: [], blocks: [], range };
    providers.set(aliasedName({ name, alias }), { name, alias, forEach: undefined, body, range });
  }
  return withRootModule(configuration, { ...root.module, providers, requirements });
}
