import type { Block } from "../../syntax/tree.ts";
import type { HookConfig } from "../model.ts";

/** Its arguments stay in the body, for the engine to evaluate for each member. */
export function decodeHook({ body, header }: Block): HookConfig {
  return { body, range: header };
}
