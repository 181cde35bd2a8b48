import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { attributeAsBlocks, type BodyContent, type BodyShape, bodyContent } from "../../syntax/content.ts";
import { isJsonFile } from "../../syntax/json-body.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import type { Attribute, Body } from "../../syntax/tree.ts";
import { duplicate, onlyBlock } from "./arguments.ts";

/** The old arguments that named a key's file, and those that now take its content. */
export const KEY_FILE_ARGUMENTS: ReadonlyMap<string, string> = new Map([
  ["key_file", "private_key"],
  ["bastion_key_file", "bastion_private_key"],
]);

/** The name under which `connection = VALUE` stands among the block's arguments, so that its references count as theirs. */
export const CONNECTION_VALUE = "(value)";

/**
 * `bodyContent` for a block whose shape has a `connection` block, and which therefore also takes `connection = VALUE`.
 * An object that is written out, with no block beside it, is that block.
 */
export function contentWithConnection(body: Body, shape: BodyShape, diagnostics: Diagnostics): BodyContent {
  const [value, second] = shape.blocks.has("connection") ? body.attributes.filter(isConnectionValue) : [];
  if (!value) return bodyContent(body, shape, diagnostics);
  if (second) diagnostics.push(duplicate("connection argument", value.nameRange, second.nameRange));
  const attributes = body.attributes.filter((attribute) => !isConnectionValue(attribute));
  const content = bodyContent({ ...body, attributes }, shape, diagnostics);
  const written = content.blocks.some(({ type }) => type === "connection") ? undefined : attributeAsBlocks(value);
  if (written) content.blocks.push(...written);
  else content.attributes.set(CONNECTION_VALUE, { ...value, name: CONNECTION_VALUE });
  return content;
}

/** A list is Terraform 0.11's way to write blocks. In JSON an object is a block, and only a string is an expression. */
function isConnectionValue({ name, expression, range }: Attribute): boolean {
  if (name !== "connection") return false;
  return isJsonFile(range.file) ? expression.kind === "jsonString" : expression.kind !== "tuple";
}

/** The `connection` block, with any `connection = VALUE` in it. */
export function decodeConnection(content: BodyContent, diagnostics: Diagnostics): Body | undefined {
  const body = onlyBlock(content, "connection", diagnostics)?.body;
  const value = content.attributes.get(CONNECTION_VALUE);
  const attributes = (body?.attributes ?? []).map((attribute) => modernised(attribute, diagnostics));
  if (!value) return body && { ...body, attributes };
  return { syntax: "native", blocks: [], range: value.range, ...body, attributes: [...attributes, value] };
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
