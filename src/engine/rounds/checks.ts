import { formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { type BlockNode, modulePrefix, type Node } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { rolloutOf } from "../model/block-config.ts";
import type { Plan } from "../model/plan.ts";
import { hold } from "./holds.ts";
import type { Situation } from "./situation.ts";
import { gatesOf } from "./whole-rollouts.ts";

/** The gate of a deferred block has nothing to try yet. */
export function holdGates({ planning, rollouts }: Situation): void {
  const { deferrals, selection, session } = planning;
  const inUse = new Set(rollouts.flatMap((rollout) => gatesOf(planning, rollout)));
  for (const node of deferrals.nodes.keys()) {
    const rollout = node.kind === "block" ? rolloutOf(node) : node.kind === "expand" ? node.call.rollout : undefined;
    for (const { name } of rollout?.gates ?? []) {
      const gate = session.graph.blocks.get(`${modulePrefix(node.tree)}verify.${name}`);
      if (gate && selection.has(gate) && !inUse.has(gate)) hold(planning, [gate], node);
    }
  }
}

/**
 * The checks that execute in this round. Each executes once in an apply, apart from the gates of a rollout. One that
 * nothing depends on has to see the result of the apply, so it waits for the deferred work that it may be about.
 */
export function checksOfRound({ planning, plan, rollouts }: Situation): Plan["verifications"] {
  const { deferrals, draft, session } = planning;
  const { blocks, nodes } = session.graph;
  const gates = new Set(rollouts.flatMap((rollout) => gatesOf(planning, rollout)));
  const awaited = new Set(nodes.flatMap((node) => (node.kind === "contents" ? [] : [...checksBehind(node)])));
  const deferred = [...deferrals.nodes.keys()].filter((node) => node.kind === "block");
  const run = deferred.find(({ config }) => config.mode === "provisioner");
  const isChanging = ({ label }: BlockNode): boolean | undefined =>
    draft.pending.get(label)?.some(({ after }) => after.kind !== "null");
  const nodeOf = (address: InstanceAddress): BlockNode | undefined => blocks.get(formatStatic(address));
  const executing = [...new Set(plan.verifications.flatMap((address) => nodeOf(address) ?? []))].filter((check) => {
    if (gates.has(check)) return true;
    if (deferrals.isSettled(check)) return [...upstreamBlocks(check)].some(isChanging);
    const holder = run ?? (upstreamBlocks(check).size === 0 ? deferred[0] : undefined);
    if (!holder || awaited.has(check)) return true;
    deferrals.defer(check, deferrals.heldFor(holder));
    return false;
  });
  return plan.verifications.filter((address) => executing.some((check) => check === nodeOf(address)));
}

function checksBehind(node: Node): BlockNode[] {
  return [...upstreamBlocks(node)].filter(({ config }) => config.mode === "verify");
}
