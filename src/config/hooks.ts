import { attributeIn } from "../syntax/content.ts";
import type { BlockConfig, HookConfig } from "./model.ts";

/** The hooks that stand directly in a block. Their references count as the block's own. */
export function hooksOf(config: BlockConfig): HookConfig[] {
  if (config.mode === "verify") return config.diagnose ? [config.diagnose] : [];
  return config.mode === "provisioner"
    ? [config.destroy, config.diagnose, config.expect].filter((hook) => hook !== undefined)
    : [];
}

/** False for a run or a check all of whose commands are written for this machine. */
export function mayConnect(config: BlockConfig): boolean {
  const isRemote = ({ body }: Pick<HookConfig, "body">): boolean => ["inline", "script"].some((name) => attributeIn(body, name));
  if (config.mode === "provisioner" && config.provisionerType !== "local-exec") return true;
  return isRemote(config) || hooksOf(config).some(isRemote);
}
