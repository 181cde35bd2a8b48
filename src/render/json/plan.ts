import { formatInstance } from "../../addresses/address.ts";
import type { Configuration } from "../../config/model.ts";
import { TERRAFORM_VERSION } from "../../config/version.ts";
import {
  hasChanges,
  isComplete,
  isPartial,
  type OutputChange,
  type Plan,
  type ResourceChange,
  reportedDrift,
} from "../../engine/model/plan.ts";
import type { State } from "../../state/model.ts";
import { stringifyJson } from "../../values/json.ts";
import { typeToJson } from "../../values/json-codec.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";
import { type SchemaLookup, schemaFor } from "../object-diff.ts";
import { invocationJson } from "./actions.ts";
import { isSensitiveOutput, outputChangeJson, resourceChangeJson, runChangeJson } from "./changes.ts";
import { checksJson } from "./checks.ts";
import { listOrNothing, mapOrNothing, sortedBy } from "./collections.ts";
import { configurationJson } from "./configuration.ts";
import { deferredJson } from "./deferred.ts";
import { type ModuleEntry, moduleTreeJson } from "./modules.ts";
import { rolloutJson } from "./rollout.ts";
import { describeState, resourceNames } from "./state.ts";
import { knownJson, pathJson, sensitiveMask } from "./values.ts";

/** What `show -json` prints for a plan: Terraform's format, with Stemform's additions under keys of their own. */
export function planJson(plan: Plan, configuration: Configuration, schemas: SchemaLookup): string {
  const { options } = plan;
  const outputs = plan.outputs.map((change) => [change.name, change] as const);
  const drift = reportedDrift(plan);
  const changes = plan.resources.filter(({ address, action }) => address.mode !== "data" || action !== "delete");
  const remaining = changes.filter(({ action, deposed }) => action !== "delete" && deposed === undefined);
  return stringifyJson({
    format_version: "1.2",
    terraform_version: TERRAFORM_VERSION,
    variables: mapOrNothing([...plan.variables, ...ephemeralDefaults(configuration)], (value) => ({
      value: knownJson(value),
    })),
    planned_values: {
      outputs: mapOrNothing(
        outputs.filter(([, { action }]) => action !== "delete"),
        plannedOutput,
      ),
      root_module: moduleTreeJson(
        sortedBy(remaining, ({ address }) => formatInstance(address)).map((each) => plannedResource(each, schemas)),
      ),
    },
    resource_drift: listOrNothing(drift.map(resourceChangeJson)),
    resource_changes: listOrNothing(changes.map(resourceChangeJson)),
    deferred_changes: listOrNothing(plan.deferred.map(deferredJson)),
    action_invocations: listOrNothing(plan.invocations.map(invocationJson)),
    output_changes: mapOrNothing(outputs, outputChangeJson),
    prior_state: describeState(refreshedState(plan), schemas),
    configuration: configurationJson(configuration, schemas),
    relevant_attributes: relevantJson(plan),
    checks: checksJson(plan.checks),
    timestamp: plan.timestamp,
    applyable: !plan.errored && hasChanges(plan),
    complete: !plan.errored && !isPartial(options) && isComplete(plan),
    errored: plan.errored,
    run_changes: listOrNothing(plan.runs.map(runChangeJson)),
    probed_outputs: listOrNothing(
      (plan.probedOutputs ?? []).map(({ address, names }) => ({ address: formatInstance(address), names })),
    ),
    rollouts: listOrNothing(plan.rollouts.map(rolloutJson)),
    verifications: listOrNothing(
      plan.verifications.map((address) => ({
        address: formatInstance(address),
        name: address.name,
        index: address.key,
      })),
    ),
  });
}

export function relevantJson({ relevantAttributes }: Plan): object | undefined {
  const relevant = relevantAttributes.map(({ address, path }) => ({
    resource: formatInstance(address),
    attribute: pathJson(path),
  }));
  return listOrNothing(sortedBy(relevant, ({ resource }) => resource));
}

/** The stock tools list these whatever value was given. They are in the configuration, so no secret. */
function ephemeralDefaults({ root }: Configuration): [string, Value][] {
  return [...root.module.variables.values()].flatMap(({ name, ephemeral, default: fallback }): [string, Value][] =>
    ephemeral && fallback ? [[name, fallback]] : [],
  );
}

/** Terraform's prior state has no check results, and already holds each output whose new value is known. */
function refreshedState({ priorState, outputs: changes, options }: Plan): State {
  const outputs = new Map(priorState.outputs);
  for (const { name, action, after } of options.mode === "destroy" ? [] : changes) {
    if (action === "delete" || !after.whollyKnown) continue;
    if (after.kind === "null") outputs.delete(name);
    else outputs.set(name, { value: after, sensitive: (after.marks & SENSITIVE) !== 0 });
  }
  return {
    lineage: priorState.lineage,
    serial: priorState.serial,
    instances: priorState.instances,
    outputs,
    checks: [],
  };
}

function plannedOutput(change: OutputChange): object {
  const sensitive = isSensitiveOutput(change);
  const { after } = change;
  // The stock tools' plans forget the type of a null.
  const type = after.kind === "null" ? "dynamic" : typeToJson(after.type);
  return after.whollyKnown ? { sensitive, type, value: knownJson(after) } : { sensitive };
}

function plannedResource(
  { address, provider, after, afterIdentity }: ResourceChange,
  schemas: SchemaLookup,
): ModuleEntry {
  const values = knownJson(after);
  const json = {
    address: formatInstance(address),
    ...resourceNames(address, provider.source),
    schema_version: schemaFor(schemas, provider.source, address)?.version ?? 0,
    values: values instanceof Map && values.size > 0 ? values : undefined,
    sensitive_values: sensitiveMask(after),
    identity_schema_version: afterIdentity && schemas(provider.source)?.identity(address.type)?.version,
    identity: afterIdentity && knownJson(afterIdentity),
  };
  return { module: address.module, list: "resources", json };
}
