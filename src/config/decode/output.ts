import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { bodyContent } from "../../syntax/content.ts";
import type { Block } from "../../syntax/tree.ts";
import type { OutputConfig } from "../model.ts";
import { checkName, constantBool, constantString, shape } from "./arguments.ts";
import { decodeConditions } from "./conditions.ts";
import { decodeDependsOn } from "./dependencies.ts";
import { decodeType } from "./variable.ts";

const OUTPUT = shape(
  ["value", "type", "description", "deprecated", "sensitive", "ephemeral", "depends_on"],
  { precondition: 0 },
  { required: ["value"], maps: ["value"] },
);

export function decodeOutput({ labels: [name = ""], body, header }: Block, diagnostics: Diagnostics): OutputConfig {
  checkName("output", name, header, diagnostics);
  const content = bodyContent(body, OUTPUT, diagnostics);
  const { attributes } = content;
  const type = attributes.get("type");
  return {
    name,
    expression: attributes.get("value")?.expression ?? { kind: "invalid", range: header },
    constraint: type && decodeType(type.expression, diagnostics),
    description: constantString(attributes.get("description"), diagnostics),
    deprecated: constantString(attributes.get("deprecated"), diagnostics),
    sensitive: constantBool(attributes.get("sensitive"), diagnostics) ?? false,
    ephemeral: constantBool(attributes.get("ephemeral"), diagnostics) ?? false,
    dependsOn: decodeDependsOn(attributes.get("depends_on"), diagnostics),
    preconditions: decodeConditions(content, "precondition", diagnostics),
    range: header,
  };
}
