import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { BodyContent } from "../../syntax/content.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import type { Attribute, Body } from "../../syntax/tree.ts";
import { onlyBlock } from "./arguments.ts";

/** The old arguments that named a key's file, and those that now take its content. */
export const KEY_FILE_ARGUMENTS: ReadonlyMap<string, string> = new Map([
  ["key_file", "private_key"],
  ["bastion_key_file", "bastion_private_key"],
]);

export function decodeConnection(content: BodyContent, diagnostics: Diagnostics): Body | undefined {
  const body = onlyBlock(content, "connection", diagnostics)?.body;
  return body && { ...body, attributes: body.attributes.map((attribute) => modernised(attribute, diagnostics)) };
}

function modernised(attribute: Attribute, diagnostics: Diagnostics): Attribute {
  const name = KEY_FILE_ARGUMENTS.get(attribute.name);
  if (name === undefined) return attribute;
  const { nameRange, expression: path } = attribute;
  diagnostics.push(legacyWarning("key_file", nameRange));
  return {
    ...attribute,
    name,
    expression: { kind: "call", name: "file", nameRange, args: [path], expandFinal: false, range: path.range },
  };
}
