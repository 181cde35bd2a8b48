import { compareText } from "../../addresses/text-order.ts";
import { listValue, stringValue, tupleValue, UNKNOWN, unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { DYNAMIC, listType, STRING, type Type, tupleType } from "../../values/type.ts";
import { isSequenceType } from "../../values/type-relations.ts";
import { unify } from "../../values/unify.ts";
import { isSequence, type Marks, type SequenceValue, type Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";
import {
  alike,
  argumentAt,
  converted,
  elementType,
  integerAt,
  itemsAt,
  outerMarks,
  textsOf,
  wrongType,
} from "./arguments.ts";
import { hasKnownLength, lengthRange } from "./length.ts";
import { dynamic, type Family, MARKED, number } from "./signature.ts";
import { positionOf } from "./value-index.ts";

const STRINGS = listType(STRING);

/** Functions that make one list from another. */
export const LIST_FUNCTIONS: Family = {
  concat: {
    parameters: [],
    variadic: dynamic("seqs", MARKED),
    returns: concatenatedType,
    neverNull: true,
    call(args, type) {
      const lists = type.kind === "list" ? args.map((arg, index) => converted(arg, type, index)) : args;
      const items = lists.flatMap((_, index) => itemsAt(lists, index));
      return withMarks(sequenceOf(type, type.kind === "list" ? alike(items) : items), outerMarks(args));
    },
  },
  compact: {
    parameters: [{ name: "list", type: STRINGS }],
    returns: STRINGS,
    neverNull: true,
    call(args, type) {
      if (!argumentAt(args, 0).whollyKnown) return unknownValue(type);
      const kept = itemsAt(args, 0).filter((item) => item.kind === "string" && item.value !== "");
      return listValue(STRING, kept);
    },
  },
  distinct: {
    parameters: [{ name: "list", type: listType(DYNAMIC) }],
    returns: (args) => argumentAt(args, 0).type,
    neverNull: true,
    call(args, type) {
      if (!argumentAt(args, 0).whollyKnown) return unknownValue(type);
      const firsts = itemsAt(args, 0).filter((item, position, items) => positionOf(items, item) === position);
      return sequenceOf(type, firsts);
    },
  },
  chunklist: {
    parameters: [{ name: "list", type: listType(DYNAMIC), allowMarked: true }, number("size", MARKED)],
    returns: (args) => listType(argumentAt(args, 0).type),
    neverNull: true,
    call(args, type) {
      const items = itemsAt(args, 0);
      const size = integerAt(args, 1) || items.length;
      if (size < 0) throw new FunctionError("must not be negative", 1);
      const chunks: Value[] = [];
      for (let start = 0; start < items.length; start += size) {
        chunks.push(sequenceOf(elementType(type), items.slice(start, start + size)));
      }
      return withMarks(sequenceOf(type, chunks), outerMarks(args));
    },
  },
  flatten: {
    parameters: [dynamic("list", MARKED)],
    returns: DYNAMIC,
    call(args) {
      const list = argumentAt(args, 0);
      if (!isSequence(list)) throw wrongType(list, "a list, set or tuple", 0);
      const flat: Flattened = { items: [], marks: 0, known: true };
      flattenInto(flat, list);
      return withMarks(flat.known ? tupleValue(flat.items) : UNKNOWN, flat.marks);
    },
  },
  reverse: {
    parameters: [dynamic("list", MARKED)],
    returns(args) {
      const list = argumentAt(args, 0);
      if (!isSequenceType(list.type)) throw wrongType(list, "a list or a tuple", 0);
      return list.type.kind === "tuple" ? tupleType(list.type.elements.toReversed()) : listType(elementType(list.type));
    },
    neverNull: true,
    call: (args, type) => withMarks(sequenceOf(type, itemsAt(args, 0).toReversed()), outerMarks(args)),
  },
  slice: {
    parameters: [dynamic("list", MARKED), number("start_index"), number("end_index")],
    returns: slicedType,
    neverNull: true,
    call(args, type) {
      const items = itemsAt(args, 0).slice(integerAt(args, 1), integerAt(args, 2));
      return withMarks(sequenceOf(type, items), outerMarks(args));
    },
  },
  sort: {
    parameters: [{ name: "list", type: STRINGS, allowUnknown: true }],
    returns: STRINGS,
    neverNull: true,
    call(args, type) {
      const list = argumentAt(args, 0);
      if (list.whollyKnown) return listValue(STRING, textsOf(itemsAt(args, 0), 0).sort(compareText).map(stringValue));
      const { min, max } = lengthRange(list);
      return unknownValue(type, { notNull: true, minLength: min, maxLength: max });
    },
  },
};

function sequenceOf(type: Type, items: readonly Value[]): Value {
  return type.kind === "list" ? listValue(type.element, items) : tupleValue(items);
}

function concatenatedType(args: readonly Value[]): Type {
  argumentAt(args, 0);
  const common = args.every((arg) => arg.type.kind === "list") ? unify(args.map((arg) => arg.type)) : undefined;
  if (common) return common;
  const parts: (readonly Type[])[] = [];
  for (const [index, arg] of args.entries()) {
    if (arg.type.kind === "tuple") parts.push(arg.type.elements);
    else if (arg.type.kind !== "list") throw wrongType(arg, "a list or a tuple", index);
    else if (arg.kind === "unknown") return DYNAMIC;
    else parts.push(itemsAt(args, index).map((item) => item.type));
  }
  return tupleType(parts.flat());
}

function slicedType(args: readonly Value[]): Type {
  const list = argumentAt(args, 0);
  if (list.type.kind === "set") throw new FunctionError("a set has no order; convert it with tolist first", 0);
  if (!isSequenceType(list.type)) throw wrongType(list, "a list or a tuple", 0);
  const length = hasKnownLength(list) ? lengthRange(list).min : Number.POSITIVE_INFINITY;
  const [start, end] = [1, 2].map((index) => {
    if (argumentAt(args, index).kind === "unknown") return undefined;
    const position = integerAt(args, index);
    if (position < 0 || position > length) throw new FunctionError("must be between 0 and the list's length", index);
    return position;
  });
  const known = start !== undefined && end !== undefined;
  if (known && start > end) throw new FunctionError("must not be greater than the end index", 1);
  if (list.type.kind !== "tuple") return list.type;
  return known ? tupleType(list.type.elements.slice(start, end)) : DYNAMIC;
}

interface Flattened {
  readonly items: Value[];
  marks: Marks;
  known: boolean;
}

function flattenInto(flat: Flattened, list: SequenceValue): void {
  flat.marks |= list.marks;
  if (list.kind === "set" && !hasKnownLength(list)) flat.known = false;
  for (const item of list.items) {
    if (isSequence(item)) {
      flattenInto(flat, item);
    } else if (item.kind === "unknown" && (item.type.kind === "dynamic" || isSequenceType(item.type))) {
      flat.known = false;
      flat.marks |= item.marks;
    } else {
      flat.items.push(item);
    }
  }
}
