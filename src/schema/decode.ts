import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Scope } from "../language/scope.ts";
import type { Body } from "../syntax/tree.ts";
import {
  listValue,
  mapValue,
  nullValue,
  objectOfType,
  objectValue,
  setValue,
  tupleValue,
  unknownValue,
} from "../values/construct.ts";
import { convert } from "../values/convert.ts";
import { withMarks } from "../values/marks.ts";
import { DYNAMIC, listType, setType } from "../values/type.ts";
import { hasDynamicTypes } from "../values/type-relations.ts";
import type { Marks, Value } from "../values/value.ts";
import { decodeArgument } from "./argument.ts";
import { isSingle } from "./containers.ts";
import { type Generated, generate } from "./dynamic.ts";
import { impliedType, nestedBlockType } from "./implied-type.ts";
import { type BlocksMember, layoutOf } from "./layout.ts";
import { absentBlocks } from "./members.ts";
import type { BlockSchema, NestedBlockSchema } from "./schema.ts";

export { rangeAt } from "./locate.ts";

/** A body as an object of the schema's implied type. What has an error is unknown in it. */
export function decodeBody(body: Body, block: BlockSchema, scope: Scope, diagnostics: Diagnostics): Value {
  return decodeObject(body, block, scope, 0, diagnostics);
}

/** Without a scope, only the body's structure is checked, and all that it sets is unknown. */
function decodeObject(
  body: Body,
  block: BlockSchema,
  scope: Scope | undefined,
  marks: Marks,
  diagnostics: Diagnostics,
): Value {
  const { members, problems } = layoutOf(body, block);
  for (const problem of problems) diagnostics.push(problem);
  return objectOfType(impliedType(block), (name, type) => {
    const member = members.get(name);
    if (member?.kind === "absent") return member.value;
    if (member?.kind === "blocks") return decodeBlocks(member, body, scope, diagnostics);
    return withMarks(member && scope ? decodeArgument(member, scope, diagnostics) : unknownValue(type), marks);
  });
}

function decodeBlocks(member: BlocksMember, parent: Body, scope: Scope | undefined, diagnostics: Diagnostics): Value {
  const { nested, name } = member;
  const blocks = member.sources.flatMap((source) => generate(source, scope, diagnostics));
  const objects = blocks.map((each) => decodeObject(each.body, nested.block, each.scope, each.marks, diagnostics));
  const known = blocks.every((each) => each.scope !== undefined);
  if (known) checkCount(member, blocks, { ...parent.range, end: parent.range.start + 1 }, diagnostics);
  if (isSingle(nested.nesting)) return objects[0] ?? absentBlocks(nested);
  if (!known && !member.forAttribute) return unknownValue(nestedBlockType(nested));
  // To an attribute, an empty collection means "remove them all", which no blocks at all must not say.
  if (objects.length === 0) return member.forAttribute ? nullValue(nestedBlockType(nested)) : absentBlocks(nested);
  if (nested.nesting === "map") return keyedBlocks(member, blocks, objects, diagnostics);
  const element = impliedType(nested.block);
  if (!hasDynamicTypes(element))
    return nested.nesting === "set" ? setValue(element, objects) : listValue(element, objects);
  if (nested.nesting === "list" && !member.forAttribute) return tupleValue(objects);
  const unified = convert(tupleValue(objects), nested.nesting === "set" ? setType(DYNAMIC) : listType(DYNAMIC));
  if ("value" in unified) return unified.value;
  const detail = `Each argument must have one type in all "${name}" blocks.`;
  diagnostics.push(error(`Inconsistent argument types in ${name} blocks`, detail, blocks[0]?.header));
  return unknownValue(nestedBlockType(nested));
}

function checkCount({ name, nested }: BlocksMember, blocks: Generated[], opening: Range, sink: Diagnostics): void {
  const single = isSingle(nested.nesting);
  const { minItems = 0 } = nested;
  const maxItems = single ? 1 : nested.maxItems;
  const surplus = maxItems ? blocks[maxItems] : undefined;
  if (surplus) {
    const summary = single ? `Duplicate ${name} block` : `Too many ${name} blocks`;
    sink.push(error(summary, `At most ${countOf(maxItems ?? 0, name)} may stand here.`, surplus.header));
  } else if (blocks.length < minItems) {
    const summary = single ? `Missing ${name} block` : `Insufficient ${name} blocks`;
    sink.push(error(summary, `At least ${countOf(minItems, name)} must stand here.`, opening));
  }
}

function countOf(count: number, name: string): string {
  return `${count} "${name}" block${count === 1 ? "" : "s"}`;
}

function keyedBlocks(member: BlocksMember, blocks: Generated[], objects: Value[], sink: Diagnostics): Value {
  const entries = new Map<string, Value>();
  for (const [index, object] of objects.entries()) {
    const label = blocks[index]?.label ?? "";
    if (entries.has(label)) {
      const detail = `Another "${member.name}" block already has the label ${JSON.stringify(label)}.`;
      sink.push(error(`Duplicate ${member.name} block`, detail, blocks[index]?.header));
    } else entries.set(label, object);
  }
  return isUntyped(member.nested) ? objectValue(entries) : mapValue(impliedType(member.nested.block), entries);
}

function isUntyped(nested: NestedBlockSchema): boolean {
  return nestedBlockType(nested).kind === "dynamic";
}
