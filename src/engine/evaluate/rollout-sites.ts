import type { InstanceKey } from "../../addresses/address.ts";
import type { RolloutConfig } from "../../config/model.ts";
import { rolledModuleOf, rolloutOf } from "../model/block-config.ts";
import { memo } from "../model/maps.ts";
import type { BlockInstance } from "./block-instance.ts";
import type { ModuleCallInstance, ModuleInstance } from "./module-instance.ts";

/** Where a `rollout` block stands: in a named provisioner, a resource or a module call. */
export interface RolloutSite {
  /** The address of that block. */
  readonly id: string;
  readonly config: RolloutConfig;
  readonly owner: BlockInstance | ModuleCallInstance;
  /** The module in which it is written. */
  readonly module: ModuleInstance;
}

/** One instance of a site. */
export interface Rolled {
  readonly site: RolloutSite;
  readonly key: InstanceKey;
}

const sites = new WeakMap<RolloutSite["owner"], RolloutSite>();

/** What an instance is rolled by: its own block, and for a resource the call of a module around it. */
export function rolledBy(block: BlockInstance, key: InstanceKey): Rolled[] {
  const config = rolloutOf(block.node);
  const own = config && memo(sites, block, () => ({ id: block.id, config, owner: block, module: block.module }));
  const module = rolledModuleAround(block);
  const site = module?.caller && siteOfCall(module.caller);
  return [...(own ? [{ site: own, key }] : []), ...(site ? [{ site, key: module.key }] : [])];
}

export function rolledModuleAround({ node, module }: BlockInstance): ModuleInstance | undefined {
  const tree = rolledModuleOf(node);
  return tree && module.enclosing(tree);
}

function siteOfCall(owner: ModuleCallInstance): RolloutSite | undefined {
  const { parent: module, tree } = owner;
  const { name, rollout: config } = tree.call ?? {};
  return config && memo(sites, owner, () => ({ id: module.qualify(`module.${name}`), config, owner, module }));
}
