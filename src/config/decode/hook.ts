import { attributeIn } from "../../syntax/content.ts";
import type { Block, Body } from "../../syntax/tree.ts";
import type { HookConfig } from "../model.ts";

/** Its other arguments stay in the body, for the engine to evaluate for each member. */
export function decodeHook({ body, header }: Block): HookConfig {
  return { ...withOnApart(body), range: header };
}

export function withOnApart(body: Body): Pick<HookConfig, "on" | "body"> {
  const on = attributeIn(body, "on");
  if (!on) return { on, body };
  return { on: on.expression, body: { ...body, attributes: body.attributes.filter((each) => each !== on) } };
}
