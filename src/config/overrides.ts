import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { bodyContent } from "../syntax/content.ts";
import type { Block, Body } from "../syntax/tree.ts";
import { constantString, shape } from "./decode/arguments.ts";

const LIFECYCLE = shape([], { lifecycle: 0 }, { partial: true });
const NEVER_OVERRIDDEN = ["validation", "precondition", "postcondition"];

/** Merges the blocks of override files into the blocks that they name. Not for `terraform` and `locals`. */
export function applyOverrides(
  blocks: readonly Block[],
  overrides: readonly Block[],
  diagnostics: Diagnostics,
): Block[] {
  const merged = [...blocks];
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
      merged[index] = { ...base, labels, body: mergeBlockBodies(base.body, override.body, diagnostics) };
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
  return constantString(
    body.attributes.find(({ name }) => name === "alias"),
    [],
  );
}

function identityOf(block: Block): string {
  const { type, labels } = block;
  if (type === "provisioner") return JSON.stringify([type, labels[1]]);
  return JSON.stringify([type, ...labels, type === "provider" ? aliasOf(block) : undefined]);
}

/** A `lifecycle` block is merged argument by argument; any other block replaces all those of its type. */
function mergeBlockBodies(base: Body, override: Body, diagnostics: Diagnostics): Body {
  const dependsOn = override.attributes.find(({ name }) => name === "depends_on");
  const empty = dependsOn?.expression.kind === "tuple" && dependsOn.expression.items.length === 0;
  if (dependsOn && !empty) {
    diagnostics.push(error("Unsupported override", "depends_on cannot be overridden.", dependsOn.nameRange));
  }
  const changes = { ...override, attributes: override.attributes.filter((attribute) => attribute !== dependsOn) };
  const before = bodyContent(base, LIFECYCLE, diagnostics);
  const after = bodyContent(changes, LIFECYCLE, diagnostics);
  const body = mergeBodies(before.rest, after.rest, diagnostics);
  const [lifecycle, ...extra] = before.blocks.length > 0 ? before.blocks : after.blocks;
  if (!lifecycle) return body;
  const settings = after.blocks.reduce((sum, block) => mergeBodies(sum, block.body, diagnostics), lifecycle.body);
  return { ...body, blocks: [...body.blocks, { ...lifecycle, body: settings }, ...extra] };
}

function mergeBodies(base: Body, override: Body, diagnostics: Diagnostics): Body {
  const replaced = new Set([...override.attributes.map(({ name }) => name), ...override.blocks.map(generatedType)]);
  for (const type of NEVER_OVERRIDDEN.filter((name) => replaced.has(name))) {
    const block = override.blocks.find((each) => each.type === type);
    if (block) diagnostics.push(error(`Can't override ${type} blocks`, "Change the original instead.", block.header));
  }
  return {
    syntax: base.syntax === override.syntax ? base.syntax : "json",
    attributes: [...base.attributes.filter(({ name }) => !replaced.has(name)), ...override.attributes],
    blocks: [...base.blocks.filter((block) => !replaced.has(generatedType(block))), ...override.blocks],
    range: base.range,
  };
}

function generatedType({ type, labels }: Block): string {
  return type === "dynamic" ? (labels[0] ?? type) : type;
}
