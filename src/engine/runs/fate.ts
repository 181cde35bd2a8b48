import { formatInstance } from "../../addresses/address.ts";
import { memberOf, type RunRecord } from "../../state/run-record.ts";
import type { Planning } from "../dependencies/planning.ts";
import { isReleased } from "../dependencies/released.ts";
import { isRealMachine } from "../hosts/forecast.ts";
import { type Identity, idOf } from "../model/object-id.ts";
import type { Fate } from "../model/plan.ts";

export interface RecordFate {
  readonly fate: Fate;
  /** The record's machine is deposed, or is about to be, and another takes its address in the state. */
  readonly hasSuccessor: boolean;
  /** An earlier apply deposed its machine. */
  readonly onDeposed: boolean;
  /** The object that it ran on is no longer in the state. */
  readonly outlived: boolean;
}

/** Says what the plan does to machines. Ask about one only after it has been planned. */
export class Fates {
  private readonly refreshedIds = new Map<string, Identity>();
  private driftSeen = 0;

  constructor(private readonly planning: Pick<Planning, "draft" | "session">) {}

  ofMachine(machine: string | undefined): Fate {
    if (machine === undefined) return "stays";
    const { draft } = this.planning;
    const change = draft.changes.get(machine);
    if (isReleased(machine, draft.origins.get(machine))) return "forgotten";
    if (!draft.instances.get(machine)?.current) return "gone";
    if (change?.action === "forget" || change?.keepOld) return "forgotten";
    return change?.action === "delete" || change?.action === "replace" ? "deleted" : "stays";
  }

  isReplaced(machine: string | undefined): boolean {
    return this.planning.draft.changes.get(machine ?? "")?.action === "replace";
  }

  ofRecord(record: RunRecord, deposed: boolean, machine = memberOf(record).machine): RecordFate {
    const { draft } = this.planning;
    const instance = draft.instances.get(machine ?? "");
    const change = draft.changes.get(machine ?? "");
    const hasId = machine !== undefined && memberOf(record).followsMachine && record.identity !== undefined;
    const hasDeposed = (instance?.deposed.size ?? 0) > 0;
    const goesById = hasId && (deposed || hasDeposed || record.object === machine);
    const onEarlier = goesById ? !this.hasId(machine, record.identity) : deposed;
    const onDeposed = onEarlier && hasDeposed;
    const stays = change ? change.after.kind !== "null" : instance?.current !== undefined;
    return {
      fate: onDeposed ? "deleted" : this.isAheadOfMachine(record) ? "stays" : this.ofMachine(machine),
      hasSuccessor: onDeposed ? stays : change?.action === "replace" && change.createBeforeDestroy,
      onDeposed,
      outlived: hasId && onEarlier && !onDeposed,
    };
  }

  /** The record followed its host to a new key, and that apply ended before it learnt the `id` of the resource there. */
  isAheadOfMachine(record: RunRecord): boolean {
    const { machine, followsMachine, host } = memberOf(record);
    if (record.identity !== undefined || !followsMachine || host === undefined) return false;
    return machine !== undefined && ["gone", "stays"].includes(this.ofMachine(machine)) && !isRealMachine(machine);
  }

  /** An `id` that an update or a refresh changes is still the machine's, so this goes by the ones before those. */
  hasId(machine: string, id: string | undefined): boolean {
    const { draft, session } = this.planning;
    const change = draft.changes.get(machine);
    const before = change?.before ?? session.storedValue(draft.instances.get(machine));
    return idOf(before) === id || this.wasRefreshedFrom(machine, id);
  }

  wasRefreshedFrom(machine: string, id: string | undefined): boolean {
    const { drift } = this.planning.draft;
    for (const { address, before, action } of drift.slice(this.driftSeen)) {
      if (action === "update") this.refreshedIds.set(formatInstance(address), idOf(before));
    }
    this.driftSeen = drift.length;
    return id !== undefined && this.refreshedIds.get(machine) === id;
  }
}
