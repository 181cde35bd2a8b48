import { formatInstance } from "../../addresses/address.ts";
import { withNotes } from "../../state/edit.ts";
import { changedHooks, hooksJson } from "../../state/rollout-hooks.ts";
import { RUN_PROVIDER, reencodeRun } from "../../state/run-codec.ts";
import { memberOf, type Owed, type RecordedHooks } from "../../state/run-record.ts";
import { stringifyJson } from "../../values/json.ts";
import type { StateEdit } from "../ports/state-store.ts";
import type { RunApplying } from "../runs/applying.ts";
import { lateRecordsOf, owedAmong } from "./member-hooks.ts";
import type { RolloutMember } from "./model.ts";

/** A run's record or a machine, as a place for a member's hooks. */
interface Holder {
  readonly hooks: RecordedHooks | undefined;
  /** Among those of one member, the hooks go to the ones with the lowest. */
  readonly rank: number;
  put(hooks: RecordedHooks | undefined): StateEdit;
}

/** Keeps a member's hooks in the state, for when the configuration no longer has it, and whether its `after` is owed. */
export class HookRecords {
  /** The salts of the records that the plan ends. */
  private readonly ending: ReadonlySet<string | undefined>;
  private readonly planned: ReadonlySet<string>;

  constructor(private readonly applying: Pick<RunApplying, "plan" | "recorder" | "records">) {
    this.ending = new Set(applying.plan.runs.map(({ undo }) => undo?.record));
    this.planned = new Set(applying.plan.runs.map(({ address }) => formatInstance(address)));
  }

  owed(member: RolloutMember): Owed | undefined {
    return owedAmong(this.holdersOf(member).map(({ hooks }) => hooks));
  }

  /** The mark goes on every holder, since any of them may be gone by the time that it is read. */
  async mark(member: RolloutMember, owed: Owed | undefined): Promise<void> {
    await this.change(member, () => ({ owed }));
  }

  async keep(member: RolloutMember, hooks: Pick<RecordedHooks, "before" | "last">): Promise<void> {
    await this.change(member, (isChosen) => (isChosen ? hooks : { before: [], last: [] }));
  }

  private async change(member: RolloutMember, changeOf: (isChosen: boolean) => Partial<RecordedHooks>): Promise<void> {
    const { recorder } = this.applying;
    const text = (hooks: RecordedHooks | undefined): string => (hooks ? stringifyJson(hooksJson(hooks)) : "");
    const holders = this.holdersOf(member);
    const best = Math.min(...holders.map(({ rank }) => rank));
    // Two holders may be objects of one instance, so each edit builds on the one before it.
    const written = holders.map(({ hooks, put, rank }) => {
      const changed = changedHooks(hooks, changeOf(rank === best));
      return text(changed) === text(hooks) ? undefined : recorder.record([put(changed)]);
    });
    await Promise.all(written);
  }

  private holdersOf(member: RolloutMember): Holder[] {
    const { plan, recorder, records } = this.applying;
    const late = lateRecordsOf(member);
    const made = member.runs
      .flatMap((address) => records.get(address)?.salt ?? [])
      .filter((salt) => !this.ending.has(salt));
    // A mark that stayed on a run outside a partial plan would bring the member's `after` back.
    const leftOut = records
      .ofMembers(new Set(member.records.map(({ record }) => memberOf(record).name)))
      .flatMap(({ address, deposed, record }) =>
        deposed || this.planned.has(formatInstance(address)) ? [] : record.salt,
      );
    const runs = [...new Set([...member.records.map(({ record }) => record.salt), ...made, ...leftOut])]
      .flatMap((salt) => records.find(salt) ?? [])
      .filter(({ deposed, record }) => deposed === undefined || !late.has(record.salt))
      .map(
        ({ address, deposed, stored, record }): Holder => ({
          hooks: record.hooks,
          rank: record.member?.rolled ? 0 : 1,
          put: (hooks) => recorder.put(address, RUN_PROVIDER, reencodeRun(stored, { ...record, hooks }), deposed),
        }),
      );
    const machines = member.memberships.flatMap(({ address, stays }): Holder[] => {
      const instance =
        address.mode === "managed" ? recorder.writer.state.instances.get(formatInstance(address)) : undefined;
      const stored = instance?.current;
      if (!instance || !stored) return [];
      // Where hosts shift, the key that it gives up may hold another member's new machine by now.
      if (!stays && stored.attributes !== plan.priorState.instances.get(formatInstance(address))?.current?.attributes)
        return [];
      const put: Holder["put"] = (hooks) =>
        recorder.put(address, instance.provider, { ...stored, notes: withNotes(stored.notes, { hooks }) });
      return [{ hooks: stored.notes?.hooks, rank: 2, put }];
    });
    return [...runs, ...machines];
  }
}
