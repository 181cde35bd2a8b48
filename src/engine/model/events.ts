import type { InstanceAddress } from "../../addresses/address.ts";
import type { InvocationCause } from "./invocation.ts";
import type { RolloutSummary } from "./plan.ts";

export type StepKind =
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

/** A piece of work that the user can watch. Events about one step share the same object. */
export interface Step {
  /** Its index in the operation graph. Undefined outside it: while planning, or trying gates before a rollout. */
  readonly id: number | undefined;
  readonly kind: StepKind;
  readonly address: InstanceAddress;
  readonly deposed?: string | undefined;
  /** For "invoke". */
  readonly cause?: InvocationCause | undefined;
  /** Why it happens, in a few words. */
  readonly why?: string | undefined;
  /** An extra try of a gate, before a rollout or after a later batch. It gets no lines and is not counted, unless it fails the apply. */
  readonly quiet?: boolean | undefined;
  readonly batch?: { readonly rollout: string; readonly index: number } | undefined;
}

/** A node of the operation graph. One without a step only joins others: a barrier, or the start of a batch. */
export interface GraphNode {
  readonly label: string;
  readonly step: Step | undefined;
  readonly after: readonly number[];
}

/**
 * "unchanged" is a "may run" that had no need to. A "tolerated" step did not succeed, and the apply goes on as if it
 * had. A "skipped" step never started.
 */
export type StepResult = "done" | "unchanged" | "tolerated" | "failed" | "skipped";

/** Why an "unchanged" step executed nothing: `teardown = false` for an undo, or `adopt = true` for a run. */
export type Spared = "teardown" | "adopted";

/** Text in events is already masked, and free of control characters. */
export type EngineEvent =
  /** Once, before the first change. */
  | { readonly kind: "graph"; readonly nodes: readonly GraphNode[]; readonly rollouts: readonly RolloutSummary[] }
  /** `objectId` is the object's `id` where it has a public one. */
  | { readonly kind: "start"; readonly step: Step; readonly objectId?: string | undefined }
  /** The step has reached a host, or, within "provision", begun its next provisioner. */
  | {
      readonly kind: "host";
      readonly step: Step;
      readonly host: string;
      readonly provisioner: "local-exec" | "remote-exec" | "file" | undefined;
    }
  /** What a step is waiting for or retrying. */
  | { readonly kind: "status"; readonly step: Step; readonly text: string }
  /** Whole lines that a command printed, or one message of an action. */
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
      readonly result: StepResult;
      readonly objectId?: string | undefined;
      /** For a failure, its cause without the address or the host, so that equal failures can be grouped. */
      readonly problem?: string | undefined;
      readonly spared?: Spared | undefined;
    }
  | {
      readonly kind: "batch";
      readonly rollout: string;
      readonly index: number;
      readonly count: number;
      readonly members: readonly string[];
    }
  /** A warning that cannot wait for the end. */
  | { readonly kind: "notice"; readonly text: string };

/** By returning a promise for an "output" event, a listener holds the command back until it has caught up. */
export type Listener = (event: EngineEvent) => Promise<void> | undefined;
