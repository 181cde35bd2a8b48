import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { type BodyContent, bodyContent } from "../../syntax/content.ts";
import { staticExpression, staticList, unquote } from "../../syntax/static.ts";
import type { Expression } from "../../syntax/tree.ts";
import { type GateConfig, ROLLOUT_HOOKS, type RolloutConfig } from "../model.ts";
import { onlyBlock, shape } from "./arguments.ts";
import { decodeHook } from "./hook.ts";

const ROLLOUT = shape(
  ["batch", "gate", "soak", "max_failures", "pace_new"],
  { last: 0, before: 0, after: 0 },
  { required: ["batch"] },
);

export function decodeRollout(content: BodyContent, diagnostics: Diagnostics): RolloutConfig | undefined {
  const block = onlyBlock(content, "rollout", diagnostics);
  if (!block) return undefined;
  const own = bodyContent(block.body, ROLLOUT, diagnostics);
  const { attributes } = own;
  const hooks = ROLLOUT_HOOKS.flatMap((name) => {
    const hook = onlyBlock(own, name, diagnostics);
    return hook ? [[name, decodeHook(hook)] as const] : [];
  });
  const [gate, soak] = [attributes.get("gate")?.expression, attributes.get("soak")?.expression];
  const gates = gate ? (staticList(gate) ?? [gate]) : [];
  if (soak && gates.length === 0) {
    const detail = "A soak is the time for which the gates must keep passing. Add gate = verify.NAME.";
    diagnostics.push(error("Invalid soak argument", detail, soak.range));
  }
  return {
    batch: attributes.get("batch")?.expression ?? { kind: "invalid", range: block.header },
    gates: gates.flatMap((each) => decodeGate(each, diagnostics) ?? []),
    soak,
    hooks: Object.fromEntries(hooks),
    maxFailures: attributes.get("max_failures")?.expression,
    paceNew: attributes.get("pace_new")?.expression,
    range: block.header,
  };
}

function decodeGate(given: Expression, diagnostics: Diagnostics): GateConfig | undefined {
  const template = given.kind === "jsonString" ? given.inner : given;
  const gate = template.kind === "templateWrap" ? template.inner : (unquote(given) ?? staticExpression(given));
  if (gate.kind === "attribute" && gate.source.kind === "variable" && gate.source.name === "verify") {
    return { name: gate.name, range: given.range };
  }
  const detail = "A gate is a whole verify block: gate = verify.NAME, or for several, gate = [verify.A, verify.B].";
  diagnostics.push(error("Invalid gate", detail, given.range));
  return undefined;
}
