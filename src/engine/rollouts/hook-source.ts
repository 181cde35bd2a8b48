import { formatInstance } from "../../addresses/address.ts";
import type { RolloutHook } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { MemberHook } from "../../state/run-record.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { rolledBy } from "../evaluate/rollout-sites.ts";
import { addressAt, known } from "../hosts/addresses.ts";
import { connectionFrom, namedConnection, recordedHost } from "../hosts/connection.ts";
import { renderHook } from "../hosts/hook-spec.ts";
import { evaluateRolloutHook } from "../hosts/rollout-hooks.ts";
import type { RunApplying } from "../runs/applying.ts";
import { identityOf } from "../runs/spec.ts";
import type { Membership } from "./groups.ts";
import { hasOtherKey } from "./late-shifts.ts";
import { withHook } from "./member-hooks.ts";
import type { RolloutMember } from "./model.ts";

/** Gives a block as the group is at this moment. */
export type SeeNow = (
  membership: Membership,
  isKnown: (block: BlockInstance) => Promise<boolean>,
) => Promise<BlockInstance> | undefined;

/** Renders a member's hooks from the configuration, or finds them in its records. */
export class HookSource {
  constructor(private readonly applying: RunApplying) {}

  /** For the member as it was before the apply. An edit of the hook counts at once, unless the member is another now. */
  async asItWas(member: RolloutMember, name: "before" | "last"): Promise<readonly MemberHook[]> {
    const { before, plan } = this.applying;
    const recorded = member.kept[name];
    if (member.role === "leaving") return recorded;
    const match = await before.attempt(() => (hasOtherKey(plan, before, member) ? "other" : this.match(member)));
    if (match === "other" || (match === "moved" && recorded.length > 0)) return recorded;
    return (await this.render(member, name, before, [])) ?? recorded;
  }

  /** Undefined if one of them uses a value that is not known. */
  async render(
    member: RolloutMember,
    name: RolloutHook,
    evaluator: Evaluator,
    diagnostics: Diagnostics,
    seeNow?: SeeNow,
  ): Promise<MemberHook[] | undefined> {
    const hooks: MemberHook[] = [];
    for (const membership of withHook(member, name)) {
      const renderIn = (
        block: BlockInstance | undefined,
        told: Diagnostics,
      ): Promise<MemberHook | undefined> | undefined => block && this.renderOne(membership, name, block, told);
      const hook =
        (await renderIn(evaluator.blockAt(membership.address), diagnostics)) ??
        (await renderIn(await seeNow?.(membership, async (seen) => Boolean(await renderIn(seen, []))), []));
      if (!hook) return undefined;
      hooks.push(hook);
    }
    return hooks;
  }

  private async renderOne(
    { address, site }: Membership,
    name: RolloutHook,
    block: BlockInstance,
    diagnostics: Diagnostics,
  ): Promise<MemberHook | undefined> {
    const { delegates, files, session } = this.applying;
    const { secrets } = session;
    const rolled = rolledBy(block, address.key).find((each) => each.site.id === site.id);
    const spec = await block.module.evaluator.run(
      diagnostics,
      (own) => rolled && evaluateRolloutHook(name, rolled, { block, key: address.key }, own),
    );
    if (!spec?.known) return undefined;
    const hook = renderHook(spec.given, { parent: undefined, recorded: name !== "after", files, secrets });
    if ("missing" in hook)
      return void diagnostics.push(error("Invalid script argument", hook.missing, spec.given.range("script")));
    const inCall = !("node" in site.owner);
    return {
      ...hook,
      instance: formatInstance(address),
      inCall,
      host: spec.connection && recordedHost(connectionFrom(spec.connection, secrets), undefined),
      on: await delegates.record({ address, inCall, on: [site.config.hooks[name]?.on] }),
    };
  }

  /** Hosts that are only values of the configuration have no past: there, a key may stand for another host by now. */
  private match({ memberships, records }: RolloutMember): "same" | "moved" | "other" {
    const { before, plan } = this.applying;
    const matches = memberships.map(({ address, stays }) => {
      const block = stays && address.mode === "provisioner" ? before.blockAt(address) : undefined;
      if (!block || records.length === 0) return "same";
      const member = block.member(address.key);
      const identity = identityOf(member, namedConnection(block, member, []));
      const ids = records.flatMap(({ record }) => record.identity ?? []);
      if (typeof identity === "string" && ids.length > 0 && !ids.includes(identity)) return "other";
      const host = known(addressAt(before, plan.members.get(formatInstance(address))?.hostFrom ?? address));
      const hosts = records.flatMap(({ record }) => record.member?.host ?? []);
      return host === undefined || hosts.length === 0 || hosts.includes(host) ? "same" : "moved";
    });
    return matches.includes("other") ? "other" : matches.includes("moved") ? "moved" : "same";
  }
}
