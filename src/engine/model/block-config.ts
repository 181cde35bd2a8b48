import { formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { BlockNode, ReferenceGraph } from "../../config/graph/model.ts";
import type { ModuleTree, ResourceConfig, RolloutConfig } from "../../config/model.ts";
import type { ResourceChange } from "./plan.ts";

export function resourceConfig(node: BlockNode | undefined): ResourceConfig | undefined {
  return node?.config.mode === "provisioner" || node?.config.mode === "verify" ? undefined : node?.config;
}

export function rolloutOf({ config }: BlockNode): RolloutConfig | undefined {
  return config.mode === "verify" ? undefined : config.rollout;
}

/** For a resource: the nearest module around it whose call has a rollout. */
export function rolledModuleOf({ config, tree }: BlockNode): ModuleTree | undefined {
  let around = config.mode === "managed" ? tree : undefined;
  while (around && !around.call?.rollout) around = around.parent;
  return around;
}

/** Whether the instance's block is in the configuration and has a rollout of its own. */
export function isRolledAt({ blocks }: ReferenceGraph, address: InstanceAddress | undefined): boolean {
  const node = address && blocks.get(formatStatic(address));
  return node !== undefined && rolloutOf(node) !== undefined;
}

export function hasRollouts({ blocks }: ReferenceGraph): boolean {
  return [...blocks.values()].some((node) => rolloutOf(node) ?? rolledModuleOf(node));
}

export function provisionsOnCreate(config: ResourceConfig | undefined): boolean {
  return config?.provisioners.some(({ when }) => when === "create") ?? false;
}

export function runsProvisioners({ action, resumeFrom }: ResourceChange, config: ResourceConfig | undefined): boolean {
  return resumeFrom !== undefined || ((action === "create" || action === "replace") && provisionsOnCreate(config));
}
