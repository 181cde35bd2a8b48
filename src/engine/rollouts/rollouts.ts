import type { Edge } from "../../config/graph/model.ts";
import { ROLLOUT_HOOKS } from "../../config/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { RolloutSite } from "../evaluate/rollout-sites.ts";
import { isOnlyRound, isPartial, type Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import type { Pacing } from "../order/pacing.ts";
import type { Work } from "../order/work.ts";
import { Gates } from "./gates.ts";
import { findGroups, type Group } from "./groups.ts";
import { owesAfter } from "./member-hooks.ts";
import { describeMember, incompleteIn, vacatedIn } from "./members.ts";
import { heldGates, needsBatch, type Rollout } from "./model.ts";
import { rolloutSettings } from "./settings.ts";

/** Finds the rollouts of a plan, and tells each operation of one that has changes which member it belongs to. */
export function findRollouts(evaluator: Evaluator, plan: Plan, work: Work, diagnostics: Diagnostics): Rollout[] {
  let members = 0;
  const [vacated, incomplete] = [vacatedIn(plan), incompleteIn(plan, evaluator.graph)];
  const gates = new Gates(plan, work, diagnostics);
  const rollouts = findGroups(evaluator, plan, work).flatMap((group, id) => {
    const rollout = rolloutOver(group, id, gates, diagnostics);
    if (!rollout) return [];
    const staying = new Set(group.members.flatMap(({ name, pair }) => (pair.present.length > 0 ? name : [])));
    for (const member of group.members) {
      const name = member.pair.present.length === 0 && staying.has(member.name) ? `${member.name} (old)` : member.name;
      const own = gates.ofMember(member);
      const setting = {
        plan,
        vacated,
        incomplete,
        graph: evaluator.graph,
        rollout,
        id: members++,
        name,
        gates: own.checks,
        lacksGates: own.missing.some(([, gate]) => !gate.ofGroup),
      };
      const described = describeMember(member, setting);
      rollout.members.push(described);
      if ((!isPartial(plan.options) && isOnlyRound(plan)) || needsBatch(described)) gates.reportMissing(own);
    }
    return rollout;
  });
  for (const rollout of rollouts.filter(hasChanges)) markOperations(rollout);
  return rollouts;
}

export function hasChanges({ members }: Rollout): boolean {
  return members.some((member) => needsBatch(member) || member.ahead.length > 0 || owesAfter(member));
}

function rolloutOver(group: Group, id: number, gates: Gates, diagnostics: Diagnostics): Rollout | undefined {
  const sites = [...group.sites];
  const [first] = sites;
  const settings = sites.map(({ config, module }) => rolloutSettings(config, module.scope(), diagnostics));
  const hooks = new Set(ROLLOUT_HOOKS.filter((name) => sites.some(({ config }) => config.hooks[name])));
  return (
    first && {
      id,
      name: sites.map((site) => site.id).join(", "),
      range: first.config.range,
      settings,
      ...gates.ofGroup(group),
      soakMs: Math.max(...settings.map((each) => each.soakMs)),
      hasHooks: hooks.has("before") || hooks.has("after"),
      hooks,
      hookEdges: sites.flatMap(hookEdgesOf),
      maxFailures: Math.min(...settings.map((each) => each.maxFailures)),
      // One block that cannot form its quorum a node at a time holds up the others too.
      paceNew: settings.every((each) => each.paceNew),
      members: [],
    }
  );
}

function hookEdgesOf({ config, module, owner }: RolloutSite): Edge[] {
  const { nodes } = module.evaluator.graph;
  const node =
    "node" in owner ? owner.node : nodes.find((each) => each.kind === "expand" && each.call.rollout === config);
  return node?.unawaited ?? [];
}

function markOperations({ members }: Rollout): void {
  const mark = (operations: readonly Operation[], pacing: Pacing): void => {
    for (const operation of operations) operation.pacing = pacing;
  };
  for (const member of members) {
    mark(member.idle, { member, kind: "idle" });
    mark([...member.ahead, ...member.unpaced], { member, kind: "free" });
    mark(member.paced, { member, kind: "paced" });
  }
  for (const member of members) mark(member.gates, { member, kind: heldGates(member).length > 0 ? "paced" : "idle" });
}
