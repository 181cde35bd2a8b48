import type { Plan } from "../../engine/model/plan.ts";

export interface ChangeCounts {
  import: number;
  add: number;
  change: number;
  remove: number;
  forget: number;
  resume: number;
  run: number;
  mayRun: number;
  adopt: number;
  undo: number;
  mayUndo: number;
  invoke: number;
}

export function countChanges(...plans: readonly Plan[]): ChangeCounts {
  const counts = {
    import: 0,
    add: 0,
    change: 0,
    remove: 0,
    forget: 0,
    resume: 0,
    run: 0,
    mayRun: 0,
    adopt: 0,
    undo: 0,
    mayUndo: 0,
    invoke: plans.reduce((sum, { invocations }) => sum + invocations.length, 0),
  };
  for (const { action, address, importing, keepOld, resumeFrom } of plans.flatMap((plan) => plan.resources)) {
    if (address.mode !== "managed") continue;
    if (importing) counts.import++;
    if (resumeFrom !== undefined) counts.resume++;
    if (action === "create" || action === "replace") counts.add++;
    if (action === "update") counts.change++;
    if (action === "delete" || (action === "replace" && !keepOld)) counts.remove++;
    if (action === "forget" || (action === "replace" && keepOld)) counts.forget++;
  }
  for (const { action, adoption, undo } of plans.flatMap((plan) => plan.runs)) {
    if (adoption?.kind === "holds") counts.adopt++;
    else if (action === "run" || action === "replace") counts.run++;
    if (action === "may-run") counts.mayRun++;
    if (undo?.executes) counts[undo.certain ? "undo" : "mayUndo"]++;
  }
  return counts;
}

/** Terraform's line, word for word: scripts look for it. */
export function planSummary(counts: ChangeCounts): string {
  const imports = counts.import > 0 ? `${counts.import} to import, ` : "";
  const forgets = counts.forget > 0 ? `, ${counts.forget} to forget` : "";
  const actions = counts.invoke > 0 ? ` Actions: ${counts.invoke} to invoke.` : "";
  return `${imports}${counts.add} to add, ${counts.change} to change, ${counts.remove} to destroy${forgets}.${actions}`;
}
