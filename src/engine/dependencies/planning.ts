import type { BlockNode } from "../../config/graph/model.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { PlanDraft } from "../model/draft.ts";
import type { PlanOptions } from "../model/plan.ts";
import type { ChangeServices } from "../model/services.ts";
import type { Subjects } from "../providers/subjects.ts";
import type { Deferrals } from "./deferrals.ts";
import type { InstanceOrigins } from "./instance-origins.ts";
import type { Orphans } from "./orphans.ts";
import type { Selection } from "./selection.ts";

/** What every part of planning works with. */
export interface Planning {
  readonly session: ChangeServices;
  readonly evaluator: Evaluator;
  readonly origins: InstanceOrigins;
  readonly subjects: Subjects;
  readonly options: PlanOptions;
  readonly selection: Selection;
  readonly deferrals: Deferrals;
  readonly orphans: Orphans;
  readonly draft: PlanDraft;
  /** Configured so, or waited for by a resource that is. */
  readonly createBeforeDestroy: ReadonlySet<BlockNode>;
}
