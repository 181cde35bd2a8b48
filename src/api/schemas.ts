import { type ProviderSource, providerId } from "../addresses/provider.ts";
import { DiagnosticError } from "../diagnostics/diagnostic.ts";
import type { Plan } from "../engine/model/plan.ts";
import type { ProviderCatalog, ProviderSchema } from "../engine/ports/provider.ts";
import type { SchemaLookup } from "../render/object-diff.ts";
import type { State } from "../state/model.ts";

export function sourcesInState(state: State): ProviderSource[] {
  return [...state.instances.values()].map((instance) => instance.provider.source);
}

export function sourcesInPlan({ resources, drift, invocations, priorState }: Plan): ProviderSource[] {
  return [
    ...[...resources, ...drift, ...invocations].map((change) => change.provider.source),
    ...sourcesInState(priorState),
  ];
}

/** With "optional", a provider that cannot be loaded is left out instead of being an error. */
export async function loadSchemas(
  catalog: ProviderCatalog,
  sources: Iterable<ProviderSource>,
  need: "required" | "optional" = "required",
): Promise<SchemaLookup> {
  const distinct = new Map([...new Set(sources)].map((source) => [providerId(source), source]));
  const schemas = new Map<string, ProviderSchema>();
  await Promise.all(
    [...distinct].map(async ([id, source]) => {
      try {
        schemas.set(id, await catalog.schema(source));
      } catch (cause) {
        if (need === "required" || !(cause instanceof DiagnosticError)) throw cause;
      }
    }),
  );
  return (source) => schemas.get(providerId(source));
}
