import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { memberOf, type RecordedMember, type RunRecord } from "../../state/run-record.ts";
import { isStandIn } from "../hosts/forecast.ts";
import { append } from "../model/maps.ts";
import { isPartial } from "../model/plan.ts";
import type { RunApplying } from "./applying.ts";

type Place = Pick<RunRecord, "host" | "member">;

/**
 * Holds back the new addresses of standing hosts that were not known while planning. Until all of a block's are known,
 * nobody can tell a host that has a new address from one that has shifted to another key.
 */
export class NewAddresses {
  /** By block. */
  private readonly held = new Map<string, (readonly [InstanceAddress, Place])[]>();

  constructor(private readonly applying: RunApplying) {}

  /** The place to record for now. */
  hold(address: InstanceAddress, earlier: Place, { host, member }: Place): Place {
    const { plan } = this.applying;
    const machine = plan.priorState.instances.get(member?.machine ?? "")?.address;
    const wasUnknown = plan.members.get(formatInstance(address))?.host === undefined;
    const old = earlier.member?.host;
    if (!wasUnknown || !member || !machine || !isStandIn(machine) || old === undefined || old === member.host)
      return { host, member };
    append(this.held, formatStatic(address), [address, { host, member }]);
    return { host: earlier.host, member: { ...member, host: old } };
  }

  /** Records those that turned out to be no shift. A shift is left to the next plan. */
  async settle(memberAt: (address: InstanceAddress) => Promise<RecordedMember>): Promise<void> {
    const { plan, recorder, records } = this.applying;
    for (const [label, held] of isPartial(plan.options) ? [] : this.held) {
      const runs = plan.runs.filter(({ address }) => formatStatic(address) === label);
      const before = new Set(runs.map(({ address, undo }) => (undo?.member ?? records.get(address)?.member)?.host));
      const wanted = runs.filter(({ after }) => after.kind !== "null");
      const after = new Set(await Promise.all(wanted.map(async ({ address }) => (await memberAt(address)).host)));
      const edits = (after.has(undefined) ? [] : held).flatMap(([address, place]) =>
        records.amend(address, (record) =>
          before.has(place.member?.host) || after.has(memberOf(record).host) ? undefined : { ...record, ...place },
        ),
      );
      if (edits.length > 0) await recorder.record(edits);
    }
  }
}
