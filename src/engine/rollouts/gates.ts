import { formatInstance } from "../../addresses/address.ts";
import type { GateConfig } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { RolloutSite } from "../evaluate/rollout-sites.ts";
import { isPartial, type Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import type { Work } from "../order/work.ts";
import type { Group, GroupMember, Membership } from "./groups.ts";
import type { Rollout } from "./model.ts";
import { isChange, isUpdate, runOf } from "./operation-kinds.ts";
import { operationsOf } from "./pairing.ts";

interface Gate extends GateConfig {
  readonly block: BlockInstance;
  /** It has no instances, and the block that it gates has. */
  readonly ofGroup: boolean;
}

/** The checks that gate one member, and the gates that have none for it. */
export interface MemberGates {
  readonly checks: readonly Operation[];
  readonly missing: readonly (readonly [Membership, Gate])[];
}

/** Finds the checks that the `gate` of a rollout names. */
export class Gates {
  constructor(
    private readonly plan: Plan,
    private readonly work: Work,
    private readonly diagnostics: Diagnostics,
  ) {}

  ofGroup({ sites }: Group): Pick<Rollout, "gates" | "groupGates"> {
    const all = [...sites].flatMap(gatesOf);
    const groupGates = all.flatMap(({ block, ofGroup }) => (ofGroup ? (this.checkAt(block, undefined) ?? []) : []));
    return {
      gates: [...new Set(all.flatMap(({ block, ofGroup }) => (ofGroup ? [] : block.id)))],
      groupGates: [...new Set(groupGates)],
    };
  }

  ofMember(member: GroupMember): MemberGates {
    const checks = new Set<Operation>();
    const missing: (readonly [Membership, Gate])[] = [];
    for (const membership of member.memberships.filter(({ stays }) => stays)) {
      for (const gate of gatesOf(membership.site)) {
        if (membership.site.config.hooks.after && !gate.ofGroup) this.addLeftOut(member, gate, membership.key);
        const found = gate.ofGroup ? [] : this.checksOn(member, membership, gate.block);
        for (const check of found) checks.add(check);
        if (gate.ofGroup ? !this.checkAt(gate.block, undefined) : found.length === 0) missing.push([membership, gate]);
      }
    }
    return { checks: [...checks], missing };
  }

  reportMissing({ missing }: MemberGates): void {
    const { diagnostics, plan, work } = this;
    for (const [{ address }, { name, range }] of missing) {
      const id = formatInstance(address);
      const isPlanned = work.byInstance.has(id) || work.changes.has(id);
      if (!isPlanned || diagnostics.some((found) => found.range === range)) continue;
      const way = isPartial(plan.options)
        ? " If -exclude has left it out, keep it in, or go without batches with -rollout=false."
        : "";
      const detail = `A gate must check the same instances as the block that it gates, or have no instances, and verify.${name} has none for ${id} in this plan.${way}`;
      diagnostics.push(error("Invalid gate", detail, range));
    }
  }

  /** A member that `-target` changes in place is put back into service, which takes its gates. */
  private addLeftOut({ pair }: GroupMember, { block }: Gate, key: Membership["key"]): void {
    const changes = operationsOf(pair).filter(isChange);
    const isInPlace =
      changes.length > 0 && changes.every((change) => isUpdate(change) || runOf(change)?.action === "run");
    const isLeftOut = this.plan.options.targets.length > 0 && !this.checkAt(block, key);
    if (isLeftOut && isInPlace && block.expansion().members.has(key)) this.work.addCheck(block, key);
  }

  /** The checks on the same member. Where one of the two blocks has no machines, the check with the same key. */
  private checksOn({ pair }: GroupMember, { address, key, machine }: Membership, gate: BlockInstance): Operation[] {
    const onMember = operationsOf(pair).filter(({ task }) => task.kind === "verify" && task.block === gate);
    const hasOtherMachine = machine && this.plan.members.get(gate.instanceId(key))?.machine !== undefined;
    const byKey = hasOtherMachine ? undefined : this.checkAt(gate, key);
    const checks = onMember.length > 0 ? onMember : [byKey ?? []].flat();
    const gated = this.work.byInstance.get(formatInstance(address))?.ready;
    for (const check of checks) if (gated) check.after.push(gated.id);
    return checks;
  }

  private checkAt(gate: BlockInstance, key: Membership["key"]): Operation | undefined {
    return this.work.byBlock.get(gate)?.get(key)?.created;
  }
}

function gatesOf({ config, module, owner }: RolloutSite): Gate[] {
  const isSingle = (block: RolloutSite["owner"]): boolean => block.expansion().shape === "single";
  return config.gates.flatMap((gate) => {
    const block = module.block(`verify.${gate.name}`);
    return block ? { ...gate, block, ofGroup: isSingle(block) && !isSingle(owner) } : [];
  });
}
