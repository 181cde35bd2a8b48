import { formatBlock, formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { RunRecord } from "../../state/run-record.ts";
import { namedConnection } from "../hosts/connection.ts";
import { append, memo } from "../model/maps.ts";
import type { RunChange } from "../model/plan.ts";
import type { RunApplying } from "./applying.ts";
import { compareInputs } from "./inputs.ts";
import { type Claim, matchRecords } from "./matching.ts";
import { mayMove } from "./record-finder.ts";
import type { Located } from "./records.ts";
import { evaluateRun, identityOf, type SpecSetting } from "./spec.ts";

/** One block's runs whose member was unknown while planning, and the records that may be theirs. */
interface Open {
  readonly runs: Map<string, InstanceAddress>;
  readonly salts: Set<string>;
  /** The edit that is being recorded. */
  recording: Promise<void>;
}

interface Resolved extends Claim {
  readonly address: InstanceAddress;
  /** Whether it may take over the record of another key. */
  mayTake(record: RunRecord): boolean;
}

/** Pairs runs with records during an apply, as the plan does, where the `id` or the host was not known until now. */
export class LateMatching {
  private readonly open = new Map<string, Open>();
  /** The salts of the records that a run has kept or taken over. */
  private readonly kept = new Set<string>();

  constructor(
    private readonly applying: RunApplying,
    private readonly setting: SpecSetting,
  ) {
    for (const { address, identityUnknown, undo } of applying.plan.runs) {
      if (!identityUnknown && undo?.certain !== false) continue;
      const make = (): Open => ({ runs: new Map(), salts: new Set(), recording: Promise.resolve() });
      const { runs, salts } = memo(this.open, formatStatic(address), make);
      if (identityUnknown) runs.set(formatInstance(address), address);
      if (undo && !undo.certain) salts.add(undo.record);
    }
  }

  /** Settles every run of the change's block whose member is known by now. */
  async settle({ address }: RunChange): Promise<void> {
    const open = this.open.get(formatStatic(address));
    if (!open) return;
    const { evaluator, recorder, records } = this.applying;
    await evaluator.attempt(() => {
      const resolved = [...open.runs.values()].flatMap((run) => this.resolve(run) ?? []);
      if (resolved.length === 0) return;
      const edits = records.move(this.movesFor(resolved, open));
      if (edits.length > 0) open.recording = recorder.record(edits);
    });
    await open.recording;
  }

  /** Whether the record is to be undone. Undefined while the run that has its key is still open. */
  isLeaving({ address, undo }: RunChange): boolean | undefined {
    if (!undo || undo.certain) return true;
    if (this.kept.has(undo.record)) return false;
    const isOpen = this.open.get(formatStatic(address))?.runs.has(formatInstance(address));
    return isOpen && this.applying.records.find(undo.record)?.deposed === undefined ? undefined : true;
  }

  /** From here on the record is being undone, and no run can take it over. */
  release({ address, undo }: RunChange): void {
    this.open.get(formatStatic(address))?.salts.delete(undo?.record ?? "");
  }

  private resolve(address: InstanceAddress): Resolved | undefined {
    const block = this.applying.evaluator.blockAt(address);
    if (!block) return undefined;
    const { key } = address;
    const member = block.member(key);
    const identity = identityOf(member, namedConnection(block, member, []));
    if (typeof identity === "object") return undefined;
    const mayTake = (record: RunRecord): boolean => {
      if (mayMove({ block, key })) return true;
      const spec = evaluateRun(block, member, this.setting, []);
      return spec !== undefined && compareInputs(record, spec.inputs).differs !== true;
    };
    return { address, key, identity, machine: undefined, mayTake };
  }

  private movesFor(resolved: readonly Resolved[], open: Open): Map<Located, InstanceAddress | undefined> {
    const free = [...open.salts].flatMap((salt) => this.applying.records.find(salt) ?? []);
    const claims = new Map<string, (Claim & { readonly located: Located })[]>();
    for (const located of free) {
      const { address, deposed, record } = located;
      const key = deposed === undefined ? address.key : record.salt;
      append(claims, formatBlock(address), { key, identity: record.identity, machine: undefined, located });
    }
    const runs = new Map<string, Resolved[]>();
    for (const run of resolved) append(runs, formatBlock(run.address), run);
    const moves = new Map<Located, InstanceAddress | undefined>();
    for (const [block, wanted] of runs) {
      for (const [run, { located, identity }] of matchRecords(wanted, claims.get(block) ?? [], true)) {
        if (identity !== undefined && run.identity !== undefined && identity !== run.identity) continue;
        if (located.address.key !== run.key && !run.mayTake(located.record)) continue;
        this.kept.add(located.record.salt);
        open.salts.delete(located.record.salt);
        if (located.address.key !== run.key || located.deposed !== undefined) moves.set(located, run.address);
      }
    }
    const settled = new Set(resolved.map(({ address }) => formatInstance(address)));
    const taken = new Set(resolved.map(({ identity }) => identity));
    for (const id of settled) open.runs.delete(id);
    for (const located of free) {
      const { address, deposed, record } = located;
      const id = formatInstance(address);
      // A host that another key now has must be cleared, whatever becomes of the key that had it.
      const isInTheWay = settled.has(id) || (open.runs.has(id) && record.member?.host && taken.has(record.identity));
      if (isInTheWay && deposed === undefined && !this.kept.has(record.salt)) moves.set(located, undefined);
    }
    return moves;
  }
}
