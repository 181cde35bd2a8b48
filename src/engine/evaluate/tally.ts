import type { BlockNode } from "../../config/graph/model.ts";
import type { ModuleTree } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { MAX_INSTANCES } from "../../diagnostics/limits.ts";
import { memo } from "../model/maps.ts";
import { type Expansion, UNKNOWN_EXPANSION } from "./expansion.ts";
import type { ModuleInstance } from "./module-instance.ts";

interface Count {
  total: number;
  /** An expansion may be worked out again, and must not count twice. */
  readonly sizes: Map<ModuleInstance, number>;
}

/** Counts each block's instances over all instances of its module, since nested counts multiply. */
export class Tally {
  private readonly counts = new Map<BlockNode | ModuleTree, Count>();

  exceeded(block: BlockNode | ModuleTree): boolean {
    return (this.counts.get(block)?.total ?? 0) > MAX_INSTANCES;
  }

  /** Past the limit it no longer calls `expand`, so the refusal is quick however large the product. */
  admit(
    block: BlockNode | ModuleTree,
    module: ModuleInstance,
    diagnostics: Diagnostics,
    expand: () => Expansion,
  ): Expansion {
    if (!module.caller) return expand();
    const count = memo(this.counts, block, () => ({ total: 0, sizes: new Map() }));
    if (count.total <= MAX_INSTANCES) {
      const expansion = expand();
      if (expansion.shape === "single") return expansion;
      count.total += expansion.members.size - (count.sizes.get(module) ?? 0);
      count.sizes.set(module, expansion.members.size);
      if (count.total <= MAX_INSTANCES) return expansion;
    }
    const detail = `Over all instances of the modules around it, this block has more than ${MAX_INSTANCES} instances. Lower a count or for_each, or split the configuration.`;
    diagnostics.push(error("Too many instances", detail, "call" in block ? block.call?.range : block.range));
    return UNKNOWN_EXPANSION;
  }
}
