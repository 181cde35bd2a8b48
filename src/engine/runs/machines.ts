import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { RunRecord } from "../../state/run-record.ts";
import { isMapping, type Value } from "../../values/value.ts";
import { isReleased } from "../dependencies/released.ts";
import type { PlanDraft } from "../model/draft.ts";
import { append } from "../model/maps.ts";
import { idOf } from "../model/object-id.ts";
import type { ResourceChange } from "../model/plan.ts";

export type Fate = "stays" | "deleted" | "forgotten" | "gone";

export function fateOf(change: ResourceChange | undefined, exists: boolean): Fate {
  if (!exists) return "gone";
  if (change?.action === "forget" || change?.keepOld) return "forgotten";
  return change?.action === "delete" || change?.action === "replace" ? "deleted" : "stays";
}

/**
 * Traces a run to its machine. An object that came through a module output or a variable is no resource,
 * but its `id`, or the address that the run connected to, still shows which resource it came from.
 */
export class Machines {
  private readonly byText = new Map<string, ResourceChange[]>();
  private indexed = 0;

  constructor(private readonly draft: PlanDraft) {}

  of(record: RunRecord, dependencies: readonly string[]): string | undefined {
    if (record.object !== undefined || record.identity === undefined) return record.object;
    this.index();
    const change = this.byText
      .get(record.identity)
      ?.find(({ address }) => dependencies.includes(formatStatic(address)));
    return change && formatInstance(change.address);
  }

  fate(machine: string | undefined): Fate {
    if (machine === undefined) return "stays";
    if (isReleased(machine, this.draft.origins.get(machine))) return "forgotten";
    return fateOf(this.draft.changes.get(machine), this.draft.instances.get(machine)?.current !== undefined);
  }

  private index(): void {
    for (const change of this.draft.resources.slice(this.indexed)) {
      if (change.deposed !== undefined || change.address.mode !== "managed") continue;
      const id = idOf(change.before);
      const texts = new Set(fateOf(change, true) === "deleted" ? textsIn(change.before, 3) : []);
      if (typeof id === "string") texts.add(id);
      for (const text of texts) append(this.byText, text, change);
    }
    this.indexed = this.draft.resources.length;
  }
}

export function textsIn(value: Value, depth: number): string[] {
  if (value.kind === "string") return [value.value];
  return depth > 0 && isMapping(value) ? [...value.entries.values()].flatMap((item) => textsIn(item, depth - 1)) : [];
}
