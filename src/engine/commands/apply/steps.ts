import { formatInstance } from "../../../addresses/address.ts";
import { resourceConfig, runsProvisioners } from "../../model/block-config.ts";
import type { Step } from "../../model/events.ts";
import type { RunReason } from "../../model/plan.ts";
import type { Operation } from "../../order/operations.ts";
import type { Order } from "../order.ts";

const RUN_REASONS: Readonly<Record<RunReason["kind"], string>> = {
  first: "first run",
  "object-replaced": "its object was replaced",
  failed: "it failed last time",
  interrupted: "it was interrupted last time",
  tainted: "it is tainted",
  requested: "named by -replace",
  always: "when = always",
  "inputs-changed": "its inputs changed",
  "inputs-unknown": "its inputs were not known while planning",
  drift: "an uploaded file drifted",
  "object-deleted": "its object is going away",
  "key-gone": "its key is gone",
  "host-gone": "its host has left",
  "block-gone": "its block is gone",
  destroy: "destroy",
};

/** What the user sees of an operation. Undefined for one that only keeps the books. */
export function stepOf(operation: Operation, { sequences, actions }: Order): Step | undefined {
  const { batchOf, rechecks, groupChecks } = sequences;
  const { id, task } = operation;
  const batch = batchOf.get(actions.hosts.get(operation) ?? operation);
  if (task.kind === "provision" && !runsProvisioners(task.change, resourceConfig(task.block.node))) return undefined;
  switch (task.kind) {
    case "invoke": {
      const { address, caller, trigger } = task.invocation;
      const why = caller && `${trigger?.event ?? "invoked"} ${trigger ? "of" : "for"} ${formatInstance(caller)}`;
      return { id, batch, kind: "invoke", address, cause: { caller, trigger }, why };
    }
    case "hook": {
      const { address, what } = sequences.hooks.get(operation) ?? {};
      return address && { id, batch, kind: what === "after" ? "after" : "before", address };
    }
    case "verify":
      return { id, batch, kind: "verify", address: task.block.instance(task.key) };
    case "recheck": {
      const [address, purpose] = [task.block.instance(task.key), rechecks.get(operation)?.purpose];
      const ofGroup = groupChecks.get(operation);
      if (purpose === "soak" || ofGroup?.soaks) return { id, batch, kind: "verify", address, why: "soak" };
      const isFirst = purpose === "guard" || ofGroup?.members.length === 0;
      return { id, kind: "verify", address, why: isFirst ? "before the rollout" : "tried again", quiet: true };
    }
    case "read":
    case "write":
    case "provision":
    case "delete": {
      const { address, action, deposed, keepOld, reason } = task.change;
      const writes = action === "update" ? "update" : "create";
      const removes = action === "forget" || keepOld ? "forget" : "delete";
      const kind = task.kind === "write" ? writes : task.kind === "delete" ? removes : task.kind;
      return { id, batch, kind, address, deposed, why: reason?.replaceAll("_", " ") };
    }
    case "run":
    case "undo": {
      const { address, action, inputs, reason, undo } = task.change;
      if (task.kind === "undo" ? !undo?.executes && !undo?.teardown : action === "no-op") return undefined;
      if (reason?.kind === "drift" && reason.files.length === 0)
        return { id, batch, kind: task.kind, address, why: "its expect block did not hold" };
      const changed = reason?.kind === "inputs-changed" ? `: ${inputs.map(({ name }) => name).join(", ")}` : "";
      return { id, batch, kind: task.kind, address, why: reason && RUN_REASONS[reason.kind] + changed };
    }
    default:
      return undefined;
  }
}
