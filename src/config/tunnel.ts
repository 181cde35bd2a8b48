import type { BlockConfig } from "./model.ts";

export const TUNNEL_TYPE = "stemform_tunnel";

/** A tunnel counts as the built-in provider's, so that `init` looks for no plugin called "stemform". */
export const TUNNEL_PROVIDER = "terraform";

/** Whether a block is the built-in `ephemeral "stemform_tunnel"`, which the engine opens itself. */
export function isTunnel(config: BlockConfig): boolean {
  return config.mode === "ephemeral" && config.type === TUNNEL_TYPE && config.provider.name === TUNNEL_PROVIDER;
}
