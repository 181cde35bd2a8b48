import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { type BodyContent, bodyContent } from "../../syntax/content.ts";
import { staticExpression, unquote } from "../../syntax/static.ts";
import type { Expression } from "../../syntax/tree.ts";
import type { RolloutConfig } from "../model.ts";
import { onlyBlock, shape } from "./arguments.ts";

const ROLLOUT = shape(["batch", "gate", "max_failures", "pace_new"], {}, { required: ["batch"] });

export function decodeRollout(content: BodyContent, diagnostics: Diagnostics): RolloutConfig | undefined {
  const block = onlyBlock(content, "rollout", diagnostics);
  if (!block) return undefined;
  const { attributes } = bodyContent(block.body, ROLLOUT, diagnostics);
  const gate = attributes.get("gate")?.expression;
  return {
    batch: attributes.get("batch")?.expression ?? { kind: "invalid", range: block.header },
    gate: gate && decodeGate(gate, diagnostics),
    maxFailures: attributes.get("max_failures")?.expression,
    paceNew: attributes.get("pace_new")?.expression,
    range: block.header,
  };
}

function decodeGate(given: Expression, diagnostics: Diagnostics): RolloutConfig["gate"] {
  const template = given.kind === "jsonString" ? given.inner : given;
  const gate = template.kind === "templateWrap" ? template.inner : (unquote(given) ?? staticExpression(given));
  if (gate.kind === "attribute" && gate.source.kind === "variable" && gate.source.name === "verify") {
    return { name: gate.name, range: given.range };
  }
  diagnostics.push(error("Invalid gate", "A gate is a whole verify block: gate = verify.NAME.", given.range));
  return undefined;
}
