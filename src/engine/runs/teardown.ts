import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import type { RunRecord } from "../../state/run-record.ts";
import type { PlanDraft } from "../model/draft.ts";
import { memo } from "../model/maps.ts";
import { hasUndoWork } from "./decision.ts";

/** The runs that the configuration has. */
export interface Wanted {
  readonly wanted: readonly InstanceAddress[];
  /** True for a block that the plan has not evaluated. */
  mayBeWanted(address: InstanceAddress): boolean;
}

/** Takes the commands out of each undo that has `teardown = false`, if the plan leaves nothing of its group. */
export function spareTeardowns(draft: PlanDraft, graph: ReferenceGraph, { wanted, mayBeWanted }: Wanted): void {
  const ending = new Set(
    draft.runs.flatMap(({ action, undo }) => (action === "undo" && undo?.certain ? undo.record : [])),
  );
  if (ending.size === 0) return;
  const stored = [...draft.instances.values()].flatMap(({ address, current, deposed }) =>
    (address.mode === "provisioner" ? [current ?? [], ...deposed.values()].flat() : []).map((object) => ({
      address,
      record: decodeRun(object, address),
    })),
  );
  const groups = new Groups(
    stored.map(({ address }) => address),
    [...wanted, ...stored.flatMap(({ address, record }) => (ending.has(record.salt) ? [] : address))],
  );
  const records = new Map(stored.map(({ record }) => [record.salt, record]));
  for (const [index, change] of draft.runs.entries()) {
    const { address, undo } = change;
    const record = undo && ending.has(undo.record) ? records.get(undo.record) : undefined;
    if (!undo || !record || !skipsTeardown(graph, address, record)) continue;
    if (mayBeWanted(address) || groups.lives(address)) continue;
    const executes = hasUndoWork({ ...record, undo: undefined }, undo.removesFiles);
    draft.runs[index] = { ...change, undoes: executes, undo: { ...undo, executes, teardown: true } };
  }
}

/** The block has the last word, so that adding `teardown = false` gets past a destroy that has just failed. */
function skipsTeardown({ blocks }: ReferenceGraph, address: InstanceAddress, { undo }: RunRecord): boolean {
  const config = blocks.get(formatStatic(address))?.config;
  const written = config?.mode === "provisioner" ? config.destroy : undefined;
  return undo !== undefined && (written ? !written.teardown : undo.skipsTeardown === true);
}

/**
 * A run's group is the runs of its block in its own module instance. Where that module is one machine, and so the run
 * is alone there, the group reaches out over the module's other instances until it has company:
 *
 *   module.cluster["eu"].provisioner.member["a"]              all in module.cluster["eu"]
 *   module.cluster["eu"].module.node["a"].provisioner.member  the same
 */
class Groups {
  private readonly members = new Map<string, Set<string>>();
  private readonly living: ReadonlySet<string>;

  constructor(recorded: readonly InstanceAddress[], staying: readonly InstanceAddress[]) {
    for (const address of recorded)
      for (const scope of scopesOf(address)) memo(this.members, scope, () => new Set()).add(formatInstance(address));
    this.living = new Set(staying.flatMap(scopesOf));
  }

  lives(address: InstanceAddress): boolean {
    const scopes = scopesOf(address);
    return this.living.has(scopes.find((scope) => (this.members.get(scope)?.size ?? 0) > 1) ?? scopes.at(-1) ?? "");
  }
}

/** The block in the run's own module instance, and then with one module key after another left open. */
function scopesOf(address: InstanceAddress): string[] {
  const keys = address.module.map(({ key }) => key);
  return Array.from({ length: keys.length + 1 }, (_, open) =>
    JSON.stringify([formatStatic(address), ...keys.slice(0, keys.length - open)]),
  );
}
