import { type Diagnostic, type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { bodyContent } from "../syntax/content.ts";
import type { Attribute, Body } from "../syntax/tree.ts";
import { nullValue } from "../values/construct.ts";
import type { Type } from "../values/type.ts";
import type { Value } from "../values/value.ts";
import { type BlockSource, readDynamic } from "./dynamic.ts";
import { argumentType, impliedType } from "./implied-type.ts";
import { absentBlocks } from "./members.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "./schema.ts";

export interface ArgumentMember {
  readonly kind: "argument";
  readonly name: string;
  readonly attribute: Attribute;
  readonly type: Type;
  readonly resultType: Type;
  /** Instances often get the very same value, which then needs converting only once. */
  last?: { readonly given: Value; readonly converted: Value };
}

export interface BlocksMember {
  readonly kind: "blocks";
  readonly name: string;
  readonly nested: NestedBlockSchema;
  readonly sources: readonly BlockSource[];
  /** The schema has a list of objects here, which was written as blocks. */
  readonly forAttribute: boolean;
}

export type Member =
  { readonly kind: "absent"; readonly name: string; readonly value: Value } | ArgumentMember | BlocksMember;

/** All that can be worked out about a body without evaluating it. */
export interface Layout {
  readonly members: ReadonlyMap<string, Member>;
  readonly problems: readonly Diagnostic[];
}

const layouts = new WeakMap<BlockSchema, WeakMap<Body, Layout>>();
const attributeBlocks = new WeakMap<AttributeSchema, NestedBlockSchema>();

export function layoutOf(body: Body, block: BlockSchema): Layout {
  let byBody = layouts.get(block);
  if (!byBody) {
    byBody = new WeakMap();
    layouts.set(block, byBody);
  }
  let layout = byBody.get(body);
  if (!layout) {
    layout = readLayout(body, block);
    byBody.set(body, layout);
  }
  return layout;
}

function readLayout(body: Body, block: BlockSchema): Layout {
  const problems: Diagnostics = [];
  const nestedByName = blockTypesFor(body, block);
  const labels = new Map([...nestedByName].map(([name, nested]) => [name, labelCount(nested)]));
  if (!block.attributes.has("dynamic")) labels.set("dynamic", 1);
  const generated = dynamicTypes(body);
  const usedAsBlock = (name: string): boolean =>
    generated.includes(name) || body.blocks.some(({ type }) => type === name);
  const names = [...block.attributes.keys()].filter((name) => !nestedByName.has(name) || !usedAsBlock(name));
  for (const name of names) labels.delete(name);
  const required = names.filter((name) => block.attributes.get(name)?.required);
  const maps = names.filter((name) => ["map", "dynamic"].includes(block.attributes.get(name)?.type.kind ?? ""));
  const advice = (name: string): string | undefined => misplaced(name, block);
  const content = bodyContent(body, { attributes: names, blocks: labels, required, maps, advice }, problems);

  const sources = new Map<string, BlockSource[]>();
  for (const each of content.blocks) {
    const name = each.type === "dynamic" ? (each.labels[0] ?? "") : each.type;
    const nested = nestedByName.get(name);
    if (!nested) {
      const detail = `There is no block type "${name}" here to generate.${didYouMean(name, nestedByName.keys())}`;
      problems.push(error("Unsupported block type", detail, each.header));
      continue;
    }
    const source: BlockSource | undefined =
      each.type === "dynamic" ? readDynamic(each, labelCount(nested), problems) : { kind: "static", block: each };
    if (!sources.has(name)) sources.set(name, []);
    if (source) sources.get(name)?.push(source);
  }

  const members = [...impliedType(block).attributes].map(([name, resultType]): Member => {
    const schema = block.attributes.get(name);
    const attribute = content.attributes.get(name);
    if (schema && attribute) return { kind: "argument", name, attribute, type: argumentType(schema), resultType };
    const nested = nestedByName.get(name);
    if (nested && (sources.has(name) || nested.minItems)) {
      return { kind: "blocks", name, nested, sources: sources.get(name) ?? [], forAttribute: schema !== undefined };
    }
    return { kind: "absent", name, value: nested && !schema ? absentBlocks(nested) : nullValue(resultType) };
  });
  return { members: new Map(members.map((member) => [member.name, member])), problems };
}

/** For a name that means something nearby, but not in this block. */
function misplaced(name: string, { attributes }: BlockSchema): string | undefined {
  if (name === "rollout") return "In a resource it belongs inside lifecycle: lifecycle { rollout { ... } }.";
  if (name === "command" && attributes.has("inline")) return 'Commands for a host go in inline = ["..."].';
  return undefined;
}

function labelCount(nested: NestedBlockSchema): number {
  return nested.nesting === "map" ? 1 : 0;
}

function dynamicTypes(body: Body): string[] {
  const { blocks } = bodyContent(body, { attributes: [], blocks: new Map([["dynamic", 1]]), partial: true }, []);
  return blocks.flatMap((each) => each.labels);
}

/** The real block types, and the lists of objects that this body does not set with `=`. */
function blockTypesFor(body: Body, block: BlockSchema): Map<string, NestedBlockSchema> {
  const types = new Map(block.blocks);
  for (const [name, attribute] of block.attributes) {
    const nested = asBlockType(attribute);
    if (nested && !body.attributes.some((each) => each.name === name)) types.set(name, nested);
  }
  return types;
}

function asBlockType(attribute: AttributeSchema): NestedBlockSchema | undefined {
  const { type } = attribute;
  if (attribute.nested || (type.kind !== "list" && type.kind !== "set") || type.element.kind !== "object") {
    return undefined;
  }
  let nested = attributeBlocks.get(attribute);
  if (!nested) {
    const attributes = new Map([...type.element.attributes].map(([name, type]) => [name, { type, optional: true }]));
    nested = { nesting: type.kind, block: { attributes, blocks: new Map() } };
    attributeBlocks.set(attribute, nested);
  }
  return nested;
}
