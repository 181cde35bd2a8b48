import { textOf } from "../../diagnostics/range.ts";
import { attributeAsBlocks } from "../../syntax/content.ts";
import type { Edits } from "../../syntax/edits.ts";
import { isIdentifier } from "../../syntax/token.ts";
import type { Attribute, Block } from "../../syntax/tree.ts";
import { breakLine, joinPair, withoutPunctuation } from "./gaps.ts";
import { isMetaBlock, isResource, type Site } from "./sites.ts";

/** Maps wherever they stand, for when the provider is not there to ask. */
const USUAL_MAPS = ["triggers", "tags", "vars", "keepers", "volume_tags"];

const LANGUAGE_MAPS = new Map([
  ["variable", ["default"]],
  ["output", ["value"]],
  ["resource.provisioner", ["environment"]],
  ["provisioner", ["environment", "triggers"]],
]);

const LANGUAGE_BLOCKS = new Map([
  ["resource.provisioner", ["connection"]],
  ["provisioner", ["connection", "destroy", "diagnose", "expect", "rollout", "file"]],
  ["verify", ["connection", "diagnose", "http", "tcp"]],
  ["terraform", ["required_providers"]],
  ["variable", ["validation"]],
  ["", ["locals", "terraform"]],
]);

/** Maps written as blocks, and blocks written with "=". */
export function upgradeStructure(site: Site, edits: Edits): void {
  for (const block of site.body.blocks) if (meansMap(site, block)) writeAsMap(block, edits);
  for (const attribute of site.body.attributes) {
    const blocks = meansBlock(site, attribute.name) ? attributeAsBlocks(attribute) : undefined;
    if (blocks) writeAsBlocks(attribute, blocks, edits);
  }
}

// A replacement, not an insertion, so that a block reached twice is changed once.
function writeAsMap({ header, body }: Block, edits: Edits): void {
  edits.replace({ start: header.end - 1, end: header.end }, `${textOf(header).slice(-1)} =`);
  for (const inner of body.blocks) writeAsMap(inner, edits);
}

function meansMap(site: Site, { type, labels, body }: Block): boolean {
  const { place, schema } = site;
  if (labels.length > 0 || site.body.blocks.filter((block) => block.type === type).length > 1) return false;
  if (place === "values" || place === "locals") return true;
  if (place === "module") return type !== "lifecycle" && type !== "_";
  if (!site.providerDefined) return LANGUAGE_MAPS.get(place)?.includes(type) ?? false;
  if (isMetaBlock(site, type)) return false;
  if (schema) return ["map", "object", "dynamic"].includes(schema.attributes.get(type)?.type.kind ?? "");
  return USUAL_MAPS.includes(type) || body.attributes.some(({ nameRange }) => textOf(nameRange).startsWith('"'));
}

function meansBlock(site: Site, name: string): boolean {
  // Beside the block it is a value, which the block overrides.
  if (name === "connection" && site.body.blocks.some(({ type }) => type === name)) return false;
  if (!site.providerDefined) return LANGUAGE_BLOCKS.get(site.place)?.includes(name) ?? false;
  const meta = name === "lifecycle" ? isResource(site) : name === "connection" && site.place === "resource";
  return meta || (site.schema?.blocks.has(name) ?? false);
}

function writeAsBlocks({ name, nameRange, range }: Attribute, blocks: readonly Block[], edits: Edits): void {
  let at = range.start;
  for (const [index, { body }] of blocks.entries()) {
    if (index > 0) breakLine(edits, at, body.range.start, `${name} `);
    else {
      const comments = withoutPunctuation(edits, nameRange.end, body.range.start).replace(/^\n+/, "");
      edits.replace({ start: at, end: body.range.start }, `${comments}${name} `);
    }
    at = body.range.start + 1;
    for (const attribute of body.attributes) {
      breakLine(edits, at, attribute.range.start);
      joinPair(edits, attribute.nameRange, attribute.expression.range.start);
      at = attribute.range.end;
    }
    if (body.attributes.length > 0) breakLine(edits, at, body.range.end - 1);
    at = body.range.end;
  }
  edits.replace({ start: at, end: range.end }, withoutPunctuation(edits, at, range.end).trimEnd());
}

/** Quoted names that are left once the maps are out of the way. */
export function unquoteNames({ body }: Site, edits: Edits): void {
  for (const { name, nameRange } of body.attributes) if (isIdentifier(name)) edits.replace(nameRange, name);
}
