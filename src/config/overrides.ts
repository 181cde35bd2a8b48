import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { attributeIn } from "../syntax/content.ts";
import type { Block, Body } from "../syntax/tree.ts";
import { constantString } from "./decode/arguments.ts";
import { mergedBody } from "./override-merge.ts";

/** A block with its overrides merged in. */
export interface MergedBlock extends Block {
  /** The bodies as written, the original first. Absent if nothing overrides it. */
  readonly layers?: readonly Body[];
}

/** Merges the blocks of override files into the blocks that they name. Not for `terraform` and `locals`. */
export function applyOverrides(
  blocks: readonly Block[],
  overrides: readonly Block[],
  diagnostics: Diagnostics,
): MergedBlock[] {
  const merged: MergedBlock[] = [...blocks];
  if (overrides.length === 0) return merged;
  const positions = new Map(blocks.map((block, index) => [identityOf(block), index]));
  for (const override of overrides) {
    const { type, labels, header } = override;
    const identity = identityOf(override);
    const index = positions.get(identity) ?? merged.length;
    const base = merged[index];
    if (labels.length === 0 || type === "check") {
      diagnostics.push(error(`Cannot override '${type}' blocks`, "Move this block to an ordinary file.", header));
    } else if (base) {
      const layers = [...(base.layers ?? [base.body]), override.body];
      merged[index] = { ...base, labels, body: mergedBody(base, override, diagnostics), layers };
    } else if (type === "provider" && aliasOf(override) === undefined) {
      // A provider's default configuration exists even without a block.
      positions.set(identity, merged.push(override) - 1);
    } else {
      const detail = "An override file can only change a block that an ordinary file of the module declares.";
      diagnostics.push(error(`Missing ${type} to override`, detail, header));
    }
  }
  return merged;
}

function aliasOf({ body }: Block): string | undefined {
  return constantString(attributeIn(body, "alias"), []);
}

function identityOf(block: Block): string {
  const { type, labels } = block;
  if (type === "provisioner") return JSON.stringify([type, labels[1]]);
  return JSON.stringify([type, ...labels, type === "provider" ? aliasOf(block) : undefined]);
}
