import type { ProviderSource } from "../../addresses/provider.ts";
import { type Plan, reportedDrift } from "../../engine/model/plan.ts";
import type { State } from "../../state/model.ts";
import { outputChangeJson, resourceChangeJson, runChangeJson } from "../json/changes.ts";
import { listOrNothing, mapOrNothing } from "../json/collections.ts";
import { relevantJson } from "../json/plan.ts";
import { providerSchemasJson } from "../json/schemas.ts";
import { stateValuesJson } from "../json/state.ts";
import type { SchemaLookup } from "../object-diff.ts";

/** The `test_plan` or `test_state` of `-verbose -json`: enough for a reader to render it without the providers. */
export function subjectJson(
  subject: { readonly plan: Plan } | { readonly state: State },
  sources: readonly ProviderSource[],
  schemas: SchemaLookup,
): object {
  const known = sources.flatMap((source) => {
    const schema = schemas(source);
    return schema ? [[source, schema] as const] : [];
  });
  const described = { provider_format_version: "1.0", provider_schemas: providerSchemasJson(known) };
  if ("plan" in subject) return { plan_format_version: "1.2", ...changesJson(subject.plan), ...described };
  return { state_format_version: "1.0", ...stateValuesJson(subject.state, schemas), ...described };
}

function changesJson(plan: Plan): object {
  return {
    output_changes: mapOrNothing(
      plan.outputs.map((change) => [change.name, change] as const),
      outputChangeJson,
    ),
    resource_changes: listOrNothing(plan.resources.map(resourceChangeJson)),
    resource_drift: listOrNothing(reportedDrift(plan).map(resourceChangeJson)),
    relevant_attributes: relevantJson(plan),
    run_changes: listOrNothing(plan.runs.map(runChangeJson)),
  };
}
