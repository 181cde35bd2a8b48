import { formatInstance, formatStatic, type InstanceAddress } from "../../../addresses/address.ts";
import type { BlockNode } from "../../../config/graph/model.ts";
import { upstreamBlocks } from "../../../config/graph/upstream.ts";
import { OriginTableBuilder } from "../../dependencies/origin-table.ts";
import type { Planning } from "../../dependencies/planning.ts";
import { hasRollouts, isRolledAt, resourceConfig, rolledModuleOf } from "../../model/block-config.ts";
import { append, memo } from "../../model/maps.ts";
import { NO_OWNERSHIP, type OriginTable, type Ownership, type PlannedMember } from "../../model/member.ts";
import type { Plan } from "../../model/plan.ts";
import { formerOwners } from "../../rollouts/former-owners.ts";
import { presentOwners } from "../../rollouts/ownership.ts";
import { mayShiftUnseen } from "../../runs/unseen-shifts.ts";

/** What the order of the apply will go by. Call it inside `Evaluator.attempt`, once all changes are planned. */
export function resolveForOrder(planning: Planning): Pick<Plan, "members" | "ownership" | "origins"> {
  const { draft, options, session } = planning;
  if (options.mode !== "normal" || !hasRollouts(session.graph))
    return { members: draft.members, ownership: NO_OWNERSHIP, origins: originsForOrder(planning, false) };
  const present = presentOwners(planning);
  const ownership = { present, former: formerOwners(draft, planning.evaluator, present) };
  return { members: withOwnership(planning, ownership), ownership, origins: originsForOrder(planning, true) };
}

function withOwnership({ draft, session }: Planning, { present }: Ownership): Map<string, PlannedMember> {
  const isRolled = (address: InstanceAddress | undefined): boolean => isRolledAt(session.graph, address);
  const owned = new Map<string, string[]>();
  for (const [id, name] of present)
    if (id !== name && draft.changes.get(id)?.address.mode === "managed") append(owned, name, id);
  return new Map(
    Array.from(draft.members, ([id, member]) => {
      const machine = draft.changes.get(member.machine ?? "") ?? draft.instances.get(member.machine ?? "");
      const node = machine && session.graph.blocks.get(formatStatic(machine.address));
      const isMachineRolled = isRolled(machine?.address) || (node && rolledModuleOf(node)) !== undefined;
      const rolled = member.address.mode === "provisioner" && (isRolled(member.address) || isMachineRolled);
      const owns = rolled ? owned.get(member.name)?.sort() : undefined;
      return [id, { ...member, pacedWith: present.get(id), rolled: rolled || undefined, owns }];
    }),
  );
}

function originsForOrder({ draft, evaluator, origins, session }: Planning, paced: boolean): OriginTable {
  const table = new OriginTableBuilder();
  const add = (address: InstanceAddress, what: "values" | "provisioners" | "identities"): void => {
    const block = evaluator.blockAt(address);
    const instance = block && { block, key: address.key };
    if (instance)
      table.add(what, formatInstance(address), origins[what === "identities" ? "identity" : what](instance));
  };
  for (const { address, identityUnknown } of draft.runs) if (identityUnknown) add(address, "identities");
  for (const machine of new Set(mayShiftUnseen(draft, draft).values())) {
    const address = draft.changes.get(machine)?.address;
    if (address) add(address, "values");
  }
  if (!paced) return table.finish();
  const shrinking = new Set(
    draft.resources.flatMap(({ action, address }) => (action === "delete" ? formatStatic(address) : [])),
  );
  const changing = new Map<BlockNode, boolean>();
  const followsChange = (node: BlockNode | undefined): boolean =>
    node !== undefined &&
    memo(changing, node, () =>
      [node, ...upstreamBlocks(node)].some(
        ({ label, config }) => draft.pending.has(label) || shrinking.has(label) || config.mode === "ephemeral",
      ),
    );
  const nodeOf = (address: InstanceAddress): BlockNode | undefined => session.graph.blocks.get(formatStatic(address));
  for (const { address, action, after, resumeFrom } of draft.changes.values()) {
    const config = resourceConfig(nodeOf(address));
    const isChecked =
      config && config.preconditions.length + config.postconditions.length + config.replaceTriggeredBy.length > 0;
    const hasWork = action !== "no-op" || resumeFrom !== undefined || isChecked;
    if (after.kind === "null" || !hasWork || !followsChange(nodeOf(address))) continue;
    add(address, "values");
    add(address, "provisioners");
  }
  const named = [...draft.runs.flatMap(({ address, needs }) => (needs ? address : [])), ...draft.verifications];
  for (const address of named) if (followsChange(nodeOf(address))) add(address, "values");
  return table.finish();
}
