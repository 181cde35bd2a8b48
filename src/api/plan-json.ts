import type { ProviderSource } from "../addresses/provider.ts";
import type { Configuration, ModuleTree } from "../config/model.ts";
import type { Plan } from "../engine/model/plan.ts";
import type { ProviderCatalog } from "../engine/ports/provider.ts";
import { planJson } from "../render/json/plan.ts";
import { loadSchemas, sourcesInPlan } from "./schemas.ts";

/** What `show -json` prints for a plan. It describes the configuration too, and so needs every provider's schema. */
export async function planJsonText(
  plan: Plan,
  configuration: Configuration,
  providers: ProviderCatalog,
): Promise<string> {
  const schemas = await loadSchemas(providers, [...sourcesInPlan(plan), ...requiredSources(configuration.root)]);
  return planJson(plan, configuration, schemas);
}

export function requiredSources({ module, children }: ModuleTree): ProviderSource[] {
  const own = [...module.requirements.values()].map(({ source }) => source);
  return [...own, ...[...children.values()].flatMap(requiredSources)];
}
