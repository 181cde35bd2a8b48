import { formatInstance } from "../../addresses/address.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { memo } from "../model/maps.ts";
import type { OriginTable } from "../model/member.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import { milestone, type View, type Waits } from "./waits.ts";
import type { Work } from "./work.ts";

/** Turns the origins that a plan has kept into the operations that give those values. */
export class OriginWaits {
  private readonly made = new Map<string, readonly Operation[]>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly table: OriginTable,
    private readonly evaluator: Evaluator,
    private readonly work: Work,
    private readonly waits: Waits,
  ) {}

  /** A value that is known already does not wait for the members that the view leaves out. An unknown one does. */
  of(what: "values" | "provisioners" | "identities", id: string, view: View, asKnown = false): readonly Operation[] {
    const index = this.table[what].get(id);
    return index === undefined ? [] : this.part(index, asKnown, view);
  }

  private part(index: number, inKnown: boolean, view: View): readonly Operation[] {
    const { instance, parts = [], known: isKnown } = this.table.parts[index] ?? {};
    const known = inKnown || isKnown === true;
    if (instance?.mode === "ephemeral") {
      const block = this.evaluator.blockAt(instance);
      return block ? [this.waits.node(block.node, block.module, { ...view, without: undefined })] : [];
    }
    const work = instance && this.work.byInstance.get(formatInstance(instance));
    if (work) return known && view.without?.drops(work.created) ? [] : [milestone(work, view)];
    return memo(this.made, `${index} ${known} ${view.loop} ${view.without?.id}`, () => {
      const all = new Set(parts.flatMap((part) => this.part(part, known, view)));
      return all.size > 1 ? [this.graph.join("values", all)] : [...all];
    });
  }
}
