import type { ResourceType } from "../block-types.ts";
import { MUTATE_SCHEMA } from "../schemas.ts";
import { checkMutation } from "./mutation.ts";
import { planMutation } from "./plan.ts";
import { refreshMutation } from "./refresh.ts";
import { applyMutation } from "./run.ts";
import { undoMutation } from "./undo.ts";

/** A named `remote-exec` run as a resource. */
export const MUTATE: ResourceType = {
  schema: MUTATE_SCHEMA,
  check: checkMutation,
  read: refreshMutation,
  plan: planMutation,
  apply: (change, session) => (change.planned.kind === "null" ? undoMutation : applyMutation)(change, session),
};
