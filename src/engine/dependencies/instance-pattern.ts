import {
  formatKey,
  formatModule,
  formatName,
  type InstanceAddress,
  type InstanceKey,
  type ModulePath,
  type Target,
} from "../../addresses/address.ts";
import { attachedResources } from "../../config/graph/attachment.ts";
import { type BlockNode, type Edge, isNamed, type Node } from "../../config/graph/model.ts";
import { textOf } from "../../diagnostics/range.ts";
import { literalKey } from "../../syntax/traversal.ts";
import { isNarrow } from "./written-keys.ts";

/** Some of a node's instances: those below a module path, and with this key. A missing key means any. */
export interface Reach {
  readonly module: ModulePath;
  readonly key: InstanceKey;
}

/** Which single instance an edge of a run or a check leads to. */
type Tie =
  /** The one with the run's own key, of a block or of a module call. */
  | { readonly kind: "own" }
  | { readonly kind: "own-module"; readonly call: string }
  | { readonly kind: "literal"; readonly key: InstanceKey }
  /** Under `resource = [a, b]`: the one whose address is the run's key. */
  | { readonly kind: "address"; readonly name: string };

export const EVERYWHERE: Reach = { module: [], key: undefined };

export function reachOf(target: Target): Reach {
  return { module: target.module, key: target.kind === "block" ? target.key : undefined };
}

export function formatReach({ module, key }: Reach): string {
  return `${formatModule(module)} ${formatKey(key)}`;
}

export function isEverywhere({ module, key }: Reach): boolean {
  return key === undefined && module.every((step) => step.key === undefined);
}

export function reaches({ module, key }: Reach, address: InstanceAddress): boolean {
  return (
    (key === undefined || key === address.key) &&
    module.every((step, depth) => step.key === undefined || step.key === address.module[depth]?.key)
  );
}

/** What these instances of a node wait for at the end of one of its edges. */
export function reachBehind(node: Node, edge: Edge, reach: Reach): Reach[] {
  const tie = tieOf(node, edge);
  const module = sharedModules(node, edge, reach);
  const withKey = (key: InstanceKey): Reach[] => [{ module, key: fits(edge.to, key) ? key : undefined }];
  if (tie?.kind === "literal") return withKey(tie.key);
  if (!tie || reach.key === undefined) return withKey(undefined);
  if (tie.kind === "own") return withKey(reach.key);
  if (tie.kind === "own-module") {
    const callers = node.tree.path.map((name, depth) => module[depth] ?? { name, key: undefined });
    return [{ module: [...callers, { name: tie.call, key: reach.key }], key: undefined }];
  }
  const [, name, index, text] = /^([^[]*)(?:\[(\d+)\]|\["([^\\$%]*)"\])?/.exec(String(reach.key)) ?? [];
  return name === tie.name ? withKey(index === undefined ? text : Number(index)) : [];
}

/** The instances of a node that wait for these at the end of one of its edges. */
export function reachBefore(node: Node, edge: Edge, reach: Reach): Reach[] {
  const tie = tieOf(node, edge);
  const withKey = (key: InstanceKey): Reach[] => [{ module: sharedModules(node, edge, reach), key }];
  switch (tie?.kind) {
    case undefined:
      return withKey(undefined);
    case "own":
      return withKey(reach.key);
    case "own-module":
      return withKey(reach.module[node.tree.path.length]?.key);
    case "literal":
      return reach.key === undefined || String(tie.key) === String(reach.key) ? withKey(undefined) : [];
    case "address": {
      const single = edge.to.kind === "block" && !edge.to.config.repetition;
      return withKey(single || reach.key !== undefined ? tie.name + formatKey(reach.key) : undefined);
    }
  }
}

/** Whether a key means the same machine in a check as in the block that it gates. */
export function sharesKeys(gate: BlockNode, gated: BlockNode): boolean {
  if (!isNamed(gated))
    return (
      gate.attachment?.kind === "resource" && gate.attachment.part.config === gated.config && !gate.attachment.part.key
    );
  const [left, right] = [gate, gated].map(
    ({ config: { repetition } }) => repetition && textOf(repetition.expression.range),
  );
  return left === right;
}

function tieOf(node: Node, edge: Edge): Tie | undefined {
  const { to, role, reference } = edge;
  if (node.kind !== "block" || !isNamed(node) || !isNarrow(edge)) return undefined;
  if (reference?.kind === "module") {
    const own =
      role === "object"
        ? node.attachment?.kind === "objects" && node.attachment.call?.name === reference.name
        : role !== "connection" && reference.key?.kind === "own";
    return own ? { kind: "own-module", call: reference.name } : undefined;
  }
  if (to.kind !== "block" || to.config.mode === "ephemeral") return undefined;
  if (reference?.kind === "block" && reference.key?.kind === "literal") return reference.key;
  if (role !== "object" && role !== "connection") return { kind: "own" };
  const { attachment } = node;
  if (attachment?.kind === "resources")
    return role === "object" ? { kind: "address", name: formatName(to.config) } : undefined;
  const [part] = attachedResources(attachment);
  if (!part?.key) return part && { kind: "own" };
  const key = role === "object" ? literalKey(part.key) : undefined;
  return key === undefined ? undefined : { kind: "literal", key };
}

function fits(node: Node, key: InstanceKey): boolean {
  const repetition = node.kind === "block" ? node.config.repetition?.kind : undefined;
  return repetition === "resource" || repetition === (typeof key === "number" ? "count" : "for_each");
}

/** A reference stays within the instances of the modules that enclose both of its ends. */
function sharedModules(node: Node, { from, to }: Edge, { module }: Reach): ModulePath {
  const parts = module.findIndex(({ name }, depth) =>
    [node.tree, from, to.tree].some(({ path }) => path[depth] !== name),
  );
  return parts < 0 ? module : module.slice(0, parts);
}
