import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { blockAsAttribute, justAttributes } from "../../syntax/content.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import type { Attribute, Body } from "../../syntax/tree.ts";

/** Local values, module inputs and variable files: any name goes, and Terraform 0.11 let a map be a block. */
export function freeArguments(body: Body, diagnostics: Diagnostics): Map<string, Attribute> {
  const maps = body.blocks.filter(({ labels }) => labels.length === 0);
  for (const { header } of maps) diagnostics.push(legacyWarning("a map written as a block", header));
  const attributes = [...body.attributes, ...maps.map(blockAsAttribute)];
  const blocks = body.blocks.filter(({ labels }) => labels.length > 0);
  return justAttributes({ ...body, attributes, blocks }, diagnostics);
}
