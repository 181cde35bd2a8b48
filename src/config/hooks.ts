import type { BlockConfig, HookConfig } from "./model.ts";

/** The hooks that stand directly in a block. Their references count as the block's own. */
export function hooksOf(config: BlockConfig): HookConfig[] {
  if (config.mode === "verify") return config.diagnose ? [config.diagnose] : [];
  return config.mode === "provisioner"
    ? [config.destroy, config.diagnose, config.expect].filter((hook) => hook !== undefined)
    : [];
}
