import { attributeIn } from "../syntax/content.ts";
import type { Expression } from "../syntax/tree.ts";
import type { BlockConfig, HookConfig, ProvisionerConfig, VerifyConfig } from "./model.ts";

/** The hooks that stand directly in a block. Their references count as the block's own. */
export function hooksOf(config: BlockConfig): HookConfig[] {
  if (config.mode === "verify") return config.diagnose ? [config.diagnose] : [];
  return config.mode === "provisioner"
    ? [config.destroy, config.diagnose, config.expect].filter((hook) => hook !== undefined)
    : [];
}

/** False for a run or a check all of whose commands are written for this machine. */
export function mayConnect(config: BlockConfig): boolean {
  if (config.mode !== "verify" && Object.values(config.rollout?.hooks ?? {}).some(isRemote)) return true;
  if (config.mode === "provisioner" && config.provisionerType !== "local-exec") return true;
  return (config.mode === "verify" && config.on !== undefined) || isRemote(config) || hooksOf(config).some(isRemote);
}

/** False if each of its commands either runs on this machine or has an `on`. */
export function needsOwnHost(config: ProvisionerConfig | VerifyConfig): boolean {
  const isRun = config.mode === "provisioner";
  if (!config.on && (isRun ? config.provisionerType !== "local-exec" : isRemote(config))) return true;
  return hooksOf(config).some((hook) => isRemote(hook) && onOf(config, hook).every((on) => on === undefined));
}

/** The arguments that may say where a hook executes. The first that is not null counts. */
export function onOf(config: ProvisionerConfig | VerifyConfig, hook: HookConfig): (Expression | undefined)[] {
  const inherits = config.mode === "provisioner" && (hook === config.destroy || hook === config.expect);
  return inherits ? [hook.on, config.on] : [hook.on];
}

function isRemote({ body }: Pick<HookConfig, "body">): boolean {
  return ["inline", "script"].some((name) => attributeIn(body, name));
}
