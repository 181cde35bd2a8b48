import { formatStatic } from "../../addresses/address.ts";
import type { BlockNode, Node } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import type { Planning } from "../dependencies/planning.ts";
import { rolloutOf } from "../model/block-config.ts";
import { append, memo } from "../model/maps.ts";
import type { Rollout } from "../rollouts/model.ts";
import { LAST_RESORT } from "../rollouts/obstacles.ts";
import { hold, whyDeferred } from "./holds.ts";
import { type Change, isRun, memberNames, pacedChanges, type Situation } from "./situation.ts";

export function gatesOf({ session }: Planning, { gates, groupGates }: Rollout): BlockNode[] {
  const ofGroup = groupGates.flatMap(({ task }) => ("block" in task ? task.block.id : []));
  return [...gates, ...ofGroup].flatMap((gate) => {
    const address = parseInstanceAddress(gate);
    return (address && session.graph.blocks.get(formatStatic(address))) ?? [];
  });
}

/** A rollout waits, as a whole, for the deferred blocks that have a part in it, unless they wait for its results. */
export function holdRollouts(situation: Situation): void {
  const { planning, records, rollouts } = situation;
  const { deferrals, session } = planning;
  for (const rollout of rollouts) {
    const holdersOn = (changes: readonly Change[]): Node[] => {
      const names = new Set(changes.flatMap((change) => situation.namesOf(change)));
      return records.flatMap(({ holder, member }) =>
        memberNames(member).some((name) => names.has(name)) ? holder : [],
      );
    };
    const changes = rollout.members.flatMap(pacedChanges);
    const blocks = [...new Set(changes.flatMap((change) => situation.nodeOf(change) ?? []))];
    const gates = gatesOf(planning, rollout).filter((gate) => deferrals.has(gate));
    const dependents = [...deferrals.nodes.keys()].filter(
      (node) => node.kind === "block" && blocks.some((block) => upstreamBlocks(node).has(block)),
    );
    const holders = [...new Set([...gates, ...holdersOn(changes), ...dependents])];
    if (blocks.length > 0 && holders.some((holder) => hold(planning, blocks, holder))) continue;
    const [leftBehind] = holdersOn(rollout.members.filter(({ role }) => role === "leaving").flatMap(pacedChanges));
    const [holder] = holders;
    if (holder && rollout.members.every((member) => member.role === "leaving" || pacedChanges(member).length === 0)) {
      for (const change of changes) if (situation.paced.delete(change)) situation.leavingLater.set(change, holder);
      continue;
    }
    const missing = leftBehind ?? gates.find((gate) => !keepGate(planning, gate));
    if (!missing) continue;
    const part = leftBehind ? "has runs on a member that leaves" : "is its gate";
    const way = leftBehind
      ? "Take the member out in one apply, and make the other changes in another."
      : "Give the rollout a gate that does not depend on it.";
    const detail = `${whyDeferred(planning, missing)}. That needs this rollout to go first, but it ${part}. ${way} ${LAST_RESORT}`;
    session.diagnostics.push(error(`The rollout of ${rollout.name} would be cut in two`, detail, rollout.range));
  }
}

/** A gate that is deferred only to see the results of deferred runs can be tried now, and again after them. */
function keepGate({ deferrals }: Planning, gate: BlockNode): boolean {
  const { decisions } = deferrals;
  const own = decisions.causes.get(gate.label);
  const reads = gate.edges.some(({ role, to }) => role !== "implied" && deferrals.has(to));
  if (reads || (own && own.kind !== "held")) return false;
  decisions.causes.delete(gate.label);
  decisions.keptGates.add(gate.label);
  decisions.outdated = true;
  return true;
}

/** Without its rolled block, nothing would pace the other changes to a rollout's members. */
export function holdUnpaced(situation: Situation): void {
  const { planning, plan, paced, records } = situation;
  const members = new Map<Node, Map<string, string>>();
  for (const { holder, member } of plan.options.rollout ? records : []) {
    if (holder.kind !== "block" || !rolloutOf(holder)) continue;
    const names = memo(members, holder, () => new Map());
    for (const name of [...memberNames(member), ...(member.owns ?? [])]) names.set(name, member.name);
  }
  const disturbing = [...plan.resources, ...plan.runs].filter((change) => disturbs(change) && !paced.has(change));
  for (const [holder, names] of members) {
    const touched = new Map<string, Change[]>();
    for (const change of disturbing) {
      const [member] = situation.namesOf(change).flatMap((name) => names.get(name) ?? []);
      const node = situation.nodeOf(change);
      if (member !== undefined && !(node && hold(planning, [node], holder))) append(touched, member, change);
    }
    if (touched.size < 2) continue;
    const labels = [...new Set([...touched.values()].flat().map(({ address }) => formatStatic(address)))].join(", ");
    const detail =
      `${whyDeferred(planning, holder)}. Until then its rollout cannot pace ${labels}, which would change ${touched.size} of its members at once. ` +
      `Give that a rollout of its own, or apply it one member at a time with -target. ${LAST_RESORT}`;
    planning.session.diagnostics.push(error(`The rollout of ${holder.label} is deferred`, detail, holder.range));
  }
}

function disturbs(change: Change): boolean {
  const { action } = change;
  if (!isRun(change)) return action === "update" || action === "replace" || action === "delete";
  return action === "undo" ? change.undoes : action !== "no-op" && action !== "forget";
}
