import type { Orphans } from "../dependencies/orphans.ts";
import type { ResourceChange } from "../model/plan.ts";
import type { Subjects } from "../providers/subjects.ts";
import type { RunApplying } from "../runs/applying.ts";

/** What the changes of resources work with during an apply. */
export interface Applying extends RunApplying {
  readonly subjects: Subjects;
  /** The orphans that the plan forgets. As in OpenTofu, what is written beside them still lists them as dependencies. */
  readonly forgotten: Orphans;
  /** The keys under which replaced objects wait for their deletion. */
  readonly deposedKeys: Map<ResourceChange, string>;
}
