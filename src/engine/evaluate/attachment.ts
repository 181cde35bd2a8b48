import { formatKey, formatName } from "../../addresses/address.ts";
import { compareText } from "../../addresses/text-order.ts";
import type { AttachedResource, Attachment } from "../../config/graph/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import { describeType } from "../../values/describe.ts";
import { withMarks } from "../../values/marks.ts";
import type { Type } from "../../values/type.ts";
import { isMappingType } from "../../values/type-relations.ts";
import { isMapping, isSequence } from "../../values/value.ts";
import { type Expansion, expansionOf, type Member, UNKNOWN_EXPANSION } from "./expansion.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { memberAt } from "./namespaces.ts";

/** The runs or checks that `resource =` asks for. */
export function expandAttachment(attachment: Attachment, module: ModuleInstance, diagnostics: Diagnostics): Expansion {
  if (attachment.kind === "objects") return overObjects(attachment, module, diagnostics);
  if (attachment.kind === "resource") return overResource(attachment.part, module, diagnostics);
  const members = new Map<string, Member>();
  for (const part of attachment.parts) {
    const expansion = overResource(part, module, diagnostics);
    if (expansion.shape === "unknown") return expansion;
    for (const { source } of expansion.members.values()) {
      const key = formatName(part.config) + formatKey(source?.member.key);
      members.set(key, { key, source });
    }
  }
  return { shape: "map", members: new Map([...members].sort(([left], [right]) => compareText(left, right))) };
}

function overResource(part: AttachedResource, module: ModuleInstance, diagnostics: Diagnostics): Expansion {
  const block = module.block(formatName(part.config));
  const expansion = block?.expansion();
  if (!block || !expansion || expansion.shape === "unknown") return UNKNOWN_EXPANSION;
  if (!part.key) {
    const members = Array.from(expansion.members.values(), (member) => ({ ...member, source: { block, member } }));
    return expansionOf(expansion.shape, members);
  }
  const key = evaluate(part.key, module.scope(), diagnostics);
  if (key.kind === "unknown") return UNKNOWN_EXPANSION;
  const member = memberAt(expansion, key);
  if (member) return expansionOf("single", [{ key: undefined, source: { block, member } }]);
  diagnostics.push(error("Invalid index", `${formatName(part.config)} has no instance with this key.`, part.key.range));
  return UNKNOWN_EXPANSION;
}

function overObjects(
  attachment: Attachment & { kind: "objects" },
  module: ModuleInstance,
  diagnostics: Diagnostics,
): Expansion {
  const { expression, call } = attachment;
  const value = evaluate(expression, module.scope(), diagnostics);
  const refuse = (problem: string): Expansion => {
    const detail = `"resource" takes a resource, an object, or a list or map of objects. ${problem}`;
    diagnostics.push(error("Invalid resource argument", detail, expression.range));
    return UNKNOWN_EXPANSION;
  };
  if (value.kind === "null") return call ? expansionOf("optional", []) : refuse("This is null.");
  let members: Member[];
  if (isSequence(value)) members = value.items.map((item, key) => ({ key, object: withMarks(item, value.marks) }));
  else if (isMappingType(value.type) || value.type.kind === "dynamic") {
    const keyed = call ? call.repetition?.kind === "for_each" : expression.kind === "for" || isMapOfObjects(value.type);
    if (keyed === false) return expansionOf("single", [{ key: undefined, object: value }]);
    if (keyed === undefined || !isMapping(value)) return UNKNOWN_EXPANSION;
    if (value.marks) return refuse("The keys of this map are sensitive, and would be shown in addresses.");
    members = Array.from(value.entries, ([key, object]) => ({ key, each: object, object }));
  } else if (value.kind === "unknown" && "element" in value.type) return UNKNOWN_EXPANSION;
  else if (value.kind === "unknown" && value.type.kind === "tuple") return UNKNOWN_EXPANSION;
  else return refuse(`This is of type ${describeType(value.type)}.`);
  const odd = members.find(({ object }) => object?.kind === "null" || (object && !mayBeObject(object.type)));
  if (odd) return refuse(`The element ${formatKey(odd.key)} is no object; for a list of names, use count or for_each.`);
  return expansionOf(isSequence(value) ? "list" : "map", members);
}

function mayBeObject(type: Type): boolean {
  return isMappingType(type) || type.kind === "dynamic";
}

/** `{ a = {...}, b = {...} }` is a map of objects, and `{ host = "a" }` is one object. Undefined if it is too soon to say. */
function isMapOfObjects(type: Type): boolean | undefined {
  if (type.kind === "map") return mayBeObject(type.element);
  if (type.kind !== "object") return undefined;
  const types = [...type.attributes.values()];
  if (!types.every(mayBeObject)) return false;
  if (types.length === 0 || types.some(isMappingType)) return true;
  return type.attributes.has("id") ? false : undefined;
}
