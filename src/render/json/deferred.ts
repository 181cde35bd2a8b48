import { formatInstance } from "../../addresses/address.ts";
import { formatSource } from "../../addresses/provider.ts";
import type { Deferred } from "../../engine/model/deferral.ts";
import { providerMessage } from "../plan/deferred.ts";
import { listOrNothing } from "./collections.ts";

const REASONS = {
  keys: "instance_count_unknown",
  provider: "provider_config_unknown",
  unplannable: "absent_prereq",
  held: "deferred_prereq",
} as const;

/** Terraform's form, with `waits_for`, `message` and `existing` added. Nothing has been planned, so no value is known. */
export function deferredJson(deferred: Deferred): object {
  const { address, module, name, provider, cause, direct, existing } = deferred;
  return {
    reason: direct ? REASONS[cause.kind] : "deferred_prereq",
    resource_change: {
      address,
      module_address: module || undefined,
      mode: name.mode,
      type: name.type,
      name: name.name,
      provider_name: provider && formatSource(provider.source),
      change: {
        actions: [actionOf(deferred)],
        before: null,
        after: null,
        after_unknown: !deferred.ends,
        before_sensitive: false,
        after_sensitive: false,
      },
    },
    waits_for: cause.waitsFor,
    message: providerMessage(deferred),
    existing: listOrNothing(existing.map(formatInstance)),
  };
}

function actionOf({ ends, name: { mode }, existing }: Deferred): string {
  if (ends) return "delete";
  if (mode !== "managed" && mode !== "provisioner") return "read";
  return existing.length > 0 ? "update" : "create";
}
