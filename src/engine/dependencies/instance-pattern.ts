import {
  formatKey,
  formatModule,
  type InstanceAddress,
  type InstanceKey,
  type ModulePath,
  type Target,
} from "../../addresses/address.ts";
import type { BlockNode, Edge, Node } from "../../config/graph/model.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { ModuleInstance } from "../evaluate/module-instance.ts";

/** Some of a node's instances: those below a module path, and with this key. A missing key means any. */
export interface InstancePattern {
  readonly module: ModulePath;
  readonly key: InstanceKey;
}

export const EVERY_INSTANCE: InstancePattern = { module: [], key: undefined };

export function patternOf(target: Target): InstancePattern {
  return { module: target.module, key: target.kind === "block" ? target.key : undefined };
}

export function formatPattern({ module, key }: InstancePattern): string {
  return `${formatModule(module)} ${formatKey(key)}`;
}

export function matchesAll({ module, key }: InstancePattern): boolean {
  return key === undefined && module.every((step) => step.key === undefined);
}

export function matches({ module, key }: InstancePattern, address: Pick<InstanceAddress, "module" | "key">): boolean {
  return (
    (key === undefined || key === address.key) &&
    module.every((step, depth) => step.key === undefined || step.key === address.module[depth]?.key)
  );
}

/** All that an edge of these instances can lead to: it stays within the modules that enclose both of its ends. */
export function patternBehind(node: Node, { from, to }: Edge, { module }: InstancePattern): InstancePattern {
  const parting = module.findIndex(({ name }, depth) =>
    [node.tree, from, to.tree].some(({ path }) => path[depth] !== name),
  );
  return { module: parting < 0 ? module : module.slice(0, parting), key: undefined };
}

/** The block in each module instance that the pattern takes in. Undefined while it is unknown which there are. */
export function blocksMatching(
  evaluator: Evaluator,
  node: BlockNode,
  { module: path }: InstancePattern,
): BlockInstance[] | undefined {
  let modules = [evaluator.root];
  for (const [depth, name] of node.tree.path.entries()) {
    const key = path[depth]?.key;
    const calls = modules.flatMap((module) => module.call(name) ?? []);
    if (key === undefined && calls.some((call) => call.expansion().shape === "unknown")) return undefined;
    modules = calls.flatMap((call) => (key === undefined ? call.instances() : call.child(key)));
  }
  return modules.map((module) => module.blockOf(node));
}

/** False also while it is unknown which instances a module has. */
export function isGone(module: ModuleInstance | undefined): boolean {
  if (!module?.caller) return false;
  const { shape, members } = module.caller.expansion();
  return (shape !== "unknown" && !members.has(module.key)) || isGone(module.caller.parent);
}
