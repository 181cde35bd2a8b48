import type { InstanceKey } from "../../addresses/address.ts";
import type { Node } from "../../config/graph/model.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { ModuleInstance } from "../evaluate/module-instance.ts";
import type { Invocation } from "../model/invocation.ts";
import type { ResourceChange, RunChange } from "../model/plan.ts";
import type { Pacing } from "./pacing.ts";

export type Task =
  | { readonly kind: "join" }
  | { readonly kind: "evaluate"; readonly node: Node; readonly module: ModuleInstance }
  | { readonly kind: "open" | "verify"; readonly block: BlockInstance; readonly key: InstanceKey }
  /** "write" creates or updates. "confirm" checks the conditions of an instance that needs no change. "provision" takes
   * it to ready, and has nothing to do itself if only actions follow the write. */
  | {
      readonly kind: "read" | "write" | "confirm" | "provision";
      readonly block: BlockInstance;
      readonly change: ResourceChange;
    }
  /** Also forgets. */
  | { readonly kind: "delete"; readonly change: ResourceChange }
  | { readonly kind: "run"; readonly block: BlockInstance; readonly change: RunChange }
  | { readonly kind: "undo"; readonly change: RunChange }
  | { readonly kind: "invoke"; readonly invocation: Invocation }
  /** Makes sure that the hosts of a rollout, or else of the runs outside any, are where the plan expects them. */
  | { readonly kind: "hosts"; readonly rollout: number | undefined }
  /** A rollout's `before` or `after` for one member. */
  | { readonly kind: "hook" }
  /** Lets a batch start, unless too many members have failed before it. */
  | { readonly kind: "batch" }
  /** Tries a gate once more, at another time than its own operation. */
  | { readonly kind: "recheck"; readonly block: BlockInstance; readonly key: InstanceKey };

export interface Operation {
  readonly id: number;
  readonly label: string;
  readonly task: Task;
  /** These must succeed first. */
  readonly after: number[];
  /** These must be over first, however they end. */
  readonly afterAny: number[];
  /** Set if it belongs to a member of a rollout that has changes. */
  pacing: Pacing | undefined;
}

/** A wait that is wanted, but gives way if it would close a cycle. Earlier ones win over later ones. */
export interface Preference {
  readonly operation: Operation;
  readonly before: Operation;
  readonly list: "after" | "afterAny";
}

const JOIN: Task = { kind: "join" };

export class OperationGraph {
  readonly operations: Operation[] = [];
  readonly preferences: Preference[] = [];

  add(label: string, task: Task): Operation {
    const operation = { id: this.operations.length, label, task, after: [], afterAny: [], pacing: undefined };
    this.operations.push(operation);
    return operation;
  }

  /** One node that stands for many, so that n operations wait for m others with n + m edges. */
  join(label: string, members: Iterable<Operation> = []): Operation {
    const join = this.add(label, JOIN);
    for (const member of members) join.after.push(member.id);
    return join;
  }

  /** All that these operations must wait for, each once. */
  neededBy(operations: readonly Operation[]): Operation[] {
    return [...new Set(operations.flatMap(({ after }) => after))].flatMap((id) => this.operations[id] ?? []);
  }

  prefer(operation: Operation, before: Operation, list: Preference["list"] = "after"): void {
    this.preferences.push({ operation, before, list });
  }

  /** A preference that all those so far give way to. */
  preferFirst(operation: Operation, before: Operation, list: Preference["list"] = "after"): void {
    this.preferences.unshift({ operation, before, list });
  }
}
