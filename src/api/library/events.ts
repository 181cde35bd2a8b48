// Events as the library released them. The engine's own may change; these types may only gain fields and kinds.
import type { InstanceAddress } from "../../addresses/address.ts";
import type { RolloutSummary } from "./plan.ts";

/** A piece of work that the user can watch. Events about one step share the same object. */
export interface Step {
  /** Its index in the `graph` event's nodes. Undefined while planning, or trying gates before a rollout. */
  readonly id: number | undefined;
  readonly kind:
    | "refresh"
    | "import"
    | "read"
    | "open"
    | "close"
    | "create"
    | "update"
    | "delete"
    | "forget"
    /** The provisioners inside a resource. */
    | "provision"
    | "run"
    | "undo"
    | "verify"
    /** A rollout's hooks. */
    | "before"
    | "after"
    /** An action. */
    | "invoke";
  readonly address: InstanceAddress;
  readonly deposed?: string | undefined;
  /** Why it happens, in a few words. */
  readonly why?: string | undefined;
  /** A gate's single try before a rollout, which only decides the order. */
  readonly quiet?: boolean | undefined;
  readonly batch?: { readonly rollout: string; readonly index: number } | undefined;
}

/** A node without a step only joins others: a barrier, or the start of a batch. */
interface GraphNode {
  readonly label: string;
  readonly step: Step | undefined;
  readonly after: readonly number[];
}

/** Text in events is already masked, and free of control characters. */
export type EngineEvent =
  | { readonly kind: "graph"; readonly nodes: readonly GraphNode[]; readonly rollouts: readonly RolloutSummary[] }
  /** `objectId` is the object's `id` where it has a public one. */
  | { readonly kind: "start"; readonly step: Step; readonly objectId?: string | undefined }
  | {
      readonly kind: "host";
      readonly step: Step;
      readonly host: string;
      readonly provisioner: "local-exec" | "remote-exec" | "file" | undefined;
    }
  | { readonly kind: "status"; readonly step: Step; readonly text: string }
  | {
      readonly kind: "output";
      readonly step: Step;
      readonly stream: "stdout" | "stderr";
      readonly lines: readonly string[];
      /** They are from the step's `diagnose` block. */
      readonly diagnosis?: boolean | undefined;
    }
  | {
      readonly kind: "finish";
      readonly step: Step;
      readonly result: "done" | "unchanged" | "tolerated" | "failed" | "skipped";
      readonly objectId?: string | undefined;
      /** For a failure, its cause without the address or the host. */
      readonly problem?: string | undefined;
      /** Why an "unchanged" step executed nothing: `teardown = false` for an undo, or `adopt = true` for a run. */
      readonly spared?: "teardown" | "adopted" | undefined;
    }
  | {
      readonly kind: "batch";
      readonly rollout: string;
      readonly index: number;
      readonly count: number;
      readonly members: readonly string[];
    }
  | { readonly kind: "notice"; readonly text: string };
