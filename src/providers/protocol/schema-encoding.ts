// A schema as a protocol 6 plugin sends it. `schema.ts` reads one.
import type { BlockSchema, ResourceSchema } from "../../schema/schema.ts";
import { stringifyJson } from "../../values/json.ts";
import { typeToJson } from "../../values/json-codec.ts";
import { Attribute6, Block, NESTINGS, Schema } from "./schema-messages.ts";

export function encodeSchema({ version, block }: ResourceSchema): Uint8Array {
  return Schema.encode({ version, block: encodeBlock(block) });
}

function encodeBlock({ attributes, blocks, description }: BlockSchema): Uint8Array {
  return Block.encode({
    description,
    attributes: Array.from(attributes, ([name, { type, ...facts }]) =>
      Attribute6.encode({ ...facts, name, type: stringifyJson(typeToJson(type)) }),
    ),
    blocks: Array.from(blocks, ([name, { nesting, block }]) => ({
      name,
      nesting: NESTINGS.indexOf(nesting),
      block: encodeBlock(block),
    })),
  });
}
