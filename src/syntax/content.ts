import { type Diagnostic, type Diagnostics, error, withCode } from "../diagnostics/diagnostic.ts";
import { locationOf, spanning, textOf } from "../diagnostics/range.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { stringValue } from "../values/construct.ts";
import { isJsonFile, jsonBlocks } from "./json-body.ts";
import { legacyWarning } from "./legacy.ts";
import type { Attribute, Block, Body, Expression } from "./tree.ts";

export interface BodyShape {
  readonly attributes: Iterable<string>;
  /** The number of labels of each type of block. */
  readonly blocks: ReadonlyMap<string, number>;
  readonly required?: Iterable<string> | undefined;
  /** Leave anything else in `rest`, instead of reporting it. */
  readonly partial?: boolean | undefined;
  /** Arguments that may also be written as a block, as Terraform 0.11 allowed for maps. */
  readonly maps?: readonly string[] | undefined;
  /** What to say about a name that is not expected here, in place of a guess at its spelling. */
  readonly advice?: ((name: string) => string | undefined) | undefined;
}

export interface BodyContent {
  readonly attributes: Map<string, Attribute>;
  readonly blocks: Block[];
  readonly rest: Body;
}

/** Sorts a body into what its reader expects. A block written as `name = { }` is read as one, with the 0.11 warning. */
export function bodyContent(body: Body, shape: BodyShape, diagnostics: Diagnostics): BodyContent {
  const names: ReadonlySet<string> = shape.attributes instanceof Set ? shape.attributes : new Set(shape.attributes);
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  const otherAttributes: Attribute[] = [];
  const otherBlocks: Block[] = [];
  for (const attribute of body.attributes) {
    if (names.has(attribute.name)) addAttribute(attributes, attribute, diagnostics);
    else {
      const found = blocksIn(attribute, shape.blocks.get(attribute.name), diagnostics);
      if (!found) otherAttributes.push(attribute);
      else for (const block of found) blocks.push(block);
    }
  }
  for (const block of body.blocks) {
    const labels = shape.blocks.get(block.type);
    if (labels === block.labels.length) blocks.push(block);
    else if (labels !== undefined) diagnostics.push(wrongLabels(block, labels));
    else if (block.labels.length === 0 && shape.maps?.includes(block.type)) {
      diagnostics.push(legacyWarning("a map written as a block", block.header));
      addAttribute(attributes, blockAsAttribute(block), diagnostics);
    } else otherBlocks.push(block);
  }
  for (const name of shape.required ?? []) {
    if (attributes.has(name)) continue;
    const opening = { ...body.range, end: Math.min(body.range.start + 1, body.range.end) };
    const detail = `The argument "${name}" is required here.`;
    diagnostics.push(withCode("missing-argument", error("Missing required argument", detail, opening)));
  }
  if (shape.partial) return { attributes, blocks, rest: { ...body, attributes: otherAttributes, blocks: otherBlocks } };
  for (const attribute of otherAttributes) diagnostics.push(unsupportedArgument(attribute, names, shape));
  for (const block of otherBlocks) diagnostics.push(unsupportedBlock(block, names, shape));
  return { attributes, blocks, rest: { ...body, attributes: [], blocks: [] } };
}

/** For a body whose argument names are free, and which takes no blocks. */
export function justAttributes(body: Body, diagnostics: Diagnostics): Map<string, Attribute> {
  const attributes = new Map<string, Attribute>();
  for (const attribute of body.attributes) addAttribute(attributes, attribute, diagnostics);
  for (const { type, header } of body.blocks) {
    const detail = `Only arguments can stand here. To set one to an object, write ${type} = { ... }.`;
    diagnostics.push(error(`Unexpected "${type}" block`, detail, header));
  }
  return attributes;
}

/** `tags { a = 1 }` as `tags = { a = 1 }`. Blocks inside it become objects too. */
export function blockAsAttribute(block: Block): Attribute {
  const members = [...block.body.attributes, ...block.body.blocks.map(blockAsAttribute)];
  const items = members.map(({ name, nameRange, key, expression }) => ({
    key: key ?? ({ kind: "literal", range: nameRange, value: stringValue(name) } satisfies Expression),
    value: expression,
  }));
  const expression: Expression = { kind: "object", range: block.body.range, items };
  return { name: block.type, nameRange: block.header, expression, range: block.range };
}

/** `rule = { }` or `rule = [{ }, { }]` as blocks. Undefined unless the objects and their keys are written out. */
export function attributeAsBlocks({ name, nameRange, expression, range }: Attribute): Block[] | undefined {
  const blocks: Block[] = [];
  for (const object of expression.kind === "tuple" ? expression.items : [expression]) {
    if (object.kind !== "object") return undefined;
    const attributes: Attribute[] = [];
    for (const { key, value } of object.items) {
      const literal = key.kind === "jsonString" ? key.inner : key;
      if (literal.kind !== "literal" || literal.value.kind !== "string") return undefined;
      const whole = spanning(key.range, value.range);
      attributes.push({ name: literal.value.value, nameRange: key.range, expression: value, range: whole });
    }
    const body: Body = {
      syntax: isJsonFile(range.file) ? "json" : "native",
      attributes,
      blocks: [],
      range: object.range,
    };
    blocks.push({ type: name, labels: [], body, header: nameRange, range });
  }
  return blocks;
}

// The file decides, not the body: an override file can mix both syntaxes in one body.
function blocksIn(attribute: Attribute, labels: number | undefined, diagnostics: Diagnostics): Block[] | undefined {
  if (labels === undefined) return undefined;
  if (isJsonFile(attribute.range.file)) return jsonBlocks(attribute, labels, diagnostics);
  const blocks = labels === 0 ? attributeAsBlocks(attribute) : undefined;
  if (blocks) diagnostics.push(legacyWarning('a block written with "="', attribute.nameRange));
  return blocks;
}

/** The first argument of this name, with no check of the body's shape. */
export function attributeIn({ attributes }: Body, wanted: string): Attribute | undefined {
  return attributes.find(({ name }) => name === wanted);
}

function addAttribute(attributes: Map<string, Attribute>, attribute: Attribute, diagnostics: Diagnostics): void {
  const { name, nameRange } = attribute;
  const earlier = attributes.get(name);
  if (attribute.key) {
    const detail = `The name ${textOf(nameRange)} is computed, which only the key of a map can be.`;
    diagnostics.push(error("Invalid argument name", detail, nameRange));
  } else if (earlier && !attribute.replaces) {
    const detail = `"${name}" was already set at ${locationOf(earlier.nameRange)}. Keep one of the two.`;
    diagnostics.push(error("Duplicate argument", detail, nameRange));
  } else attributes.set(name, attribute);
}

function wrongLabels({ type, labels, header }: Block, expected: number): Diagnostic {
  const summary = labels.length > expected ? `Extraneous label for ${type}` : `Missing name for ${type}`;
  const count = ["no labels", "one label"][expected] ?? `${expected} labels`;
  const example = ["", ' "NAME"'][expected] ?? ' "TYPE" "NAME"';
  return error(summary, `Here a ${type} block takes ${count}: ${type}${example} { ... }.`, header);
}

function adviceOn(name: string, { advice }: BodyShape): string | undefined {
  const text = advice?.(name);
  return text && ` ${text}`;
}

function unsupportedArgument({ name, nameRange }: Attribute, names: ReadonlySet<string>, shape: BodyShape): Diagnostic {
  if (isJsonFile(nameRange.file)) {
    const hint = adviceOn(name, shape) ?? didYouMean(name, [...names, ...shape.blocks.keys()]);
    return error("Extraneous JSON object property", `There is no argument or block "${name}" here.${hint}`, nameRange);
  }
  const hint = shape.blocks.has(name)
    ? ` It is a block: write ${name} { ... }.`
    : (adviceOn(name, shape) ?? didYouMean(name, names));
  return error("Unsupported argument", `There is no argument named "${name}" here.${hint}`, nameRange);
}

function unsupportedBlock({ type, header }: Block, names: ReadonlySet<string>, shape: BodyShape): Diagnostic {
  const hint = names.has(type)
    ? ` It is an argument: write ${type} = ...`
    : (adviceOn(type, shape) ?? didYouMean(type, shape.blocks.keys()));
  return error("Unsupported block type", `There is no block of type "${type}" here.${hint}`, header);
}
