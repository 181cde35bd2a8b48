import type { BlockConfig, HookConfig } from "./model.ts";

/** The hooks that stand directly in a block. Their references count as the block's own. */
export function hooksOf(config: BlockConfig): HookConfig[] {
  return config.mode === "provisioner" && config.destroy ? [config.destroy] : [];
}
