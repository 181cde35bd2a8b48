import {
  formatKey,
  formatModule,
  type InstanceAddress,
  type InstanceKey,
  type ModulePath,
  type Target,
} from "../../addresses/address.ts";
import { type Edge, isNamed, type Node } from "../../config/graph/model.ts";
import { isNarrow } from "../order/narrowing.ts";

/** Some of a node's instances: those below a module path, and with this key. A missing key means any. */
export interface Reach {
  readonly module: ModulePath;
  readonly key: InstanceKey;
}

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
export function reachBehind(node: Node, edge: Edge, reach: Reach): Reach {
  const tie = tieOf(node, edge);
  const key = tie === "own" ? reach.key : tie?.key;
  const repetition = edge.to.kind === "block" ? edge.to.config.repetition?.kind : undefined;
  const fits = repetition === "resource" || repetition === (typeof key === "number" ? "count" : "for_each");
  return { module: sharedModules(node, edge, reach), key: fits ? key : undefined };
}

/** The instances of a node that wait for these at the end of one of its edges. */
export function reachBefore(node: Node, edge: Edge, reach: Reach): Reach[] {
  const tie = tieOf(node, edge);
  if (typeof tie === "object" && reach.key !== undefined && String(tie.key) !== String(reach.key)) return [];
  return [{ module: sharedModules(node, edge, reach), key: tie === "own" ? reach.key : undefined }];
}

/** Whether a run or a check has one instance for each of its resource's, under the same keys. */
export function sharesKeys(node: Node): boolean {
  return node.kind === "block" && node.attachment?.kind === "resource" && !node.attachment.part.key;
}

/** Which single instance an edge of a run or a check leads to: the one with its own key, or a fixed one. */
function tieOf(node: Node, edge: Edge): "own" | { readonly key: InstanceKey } | undefined {
  const { to, role, reference } = edge;
  if (!isNamed(node) || !isNarrow(edge) || to.kind !== "block" || to.config.mode === "ephemeral") return undefined;
  if (reference?.kind === "block" && reference.key?.kind === "literal") return reference.key;
  return (role !== "object" && role !== "connection") || sharesKeys(node) ? "own" : undefined;
}

/** A reference stays within the instances of the modules that enclose both of its ends. */
function sharedModules(node: Node, { from, to }: Edge, { module }: Reach): ModulePath {
  const parts = module.findIndex(({ name }, depth) =>
    [node.tree, from, to.tree].some(({ path }) => path[depth] !== name),
  );
  return parts < 0 ? module : module.slice(0, parts);
}
