import { entryOf, mapElements } from "../../schema/containers.ts";
import { hasFlag, mapObjects, nestedUnder } from "../../schema/members.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import {
  FALSE,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
  unknownValue,
} from "../../values/construct.ts";
import { convert, describeFailure } from "../../values/convert.ts";
import { describeType } from "../../values/describe.ts";
import type { Type } from "../../values/type.ts";
import { withoutOptional } from "../../values/type-relations.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import { sha256 } from "../model/hashing.ts";

const INVENTED_LENGTH = 8;

/** Gives every computed attribute that is null an unknown, as a provider's plan for a new object would. */
export function withUnknownComputed(object: Value, block: BlockSchema): Value {
  return mapComputed(object, block, [], "", (value, type) => (value.kind === "null" ? unknownValue(type) : value));
}

/** Fills in computed attributes: from the values that a test gives, and otherwise with invented ones. */
export class MockFiller {
  /** Where the given values do not suit the schema. */
  readonly faults: string[] = [];

  constructor(
    private readonly given: Value | undefined,
    /** The same seed invents the same text, so that an apply agrees with its plan. */
    private readonly seed: string,
  ) {}

  fill(object: Value, block: BlockSchema, gaps: "null" | "unknown"): Value {
    return mapComputed(object, block, [], "", (value, type, names, place) => {
      if (value.kind !== gaps) return value;
      const given = this.givenFor(names);
      if (!given) return this.invent(type, place);
      const result = convert(this.complete(given, type, place), type);
      if ("value" in result) return result.value;
      this.faults.push(`"${names.join(".")}" does not suit ${describeType(type)}: ${describeFailure(result)}`);
      return this.invent(type, place);
    });
  }

  /** One object stands for every block of its type, so the way to a value has no indexes. */
  private givenFor(names: readonly string[]): Value | undefined {
    let found = this.given;
    for (const [depth, name] of names.entries()) {
      if (found && found.kind !== "object") {
        this.faults.push(`"${names.slice(0, depth).join(".")}" must be one object, which serves for all those blocks`);
        return undefined;
      }
      found = entryOf(found, name);
    }
    return found;
  }

  /** Adds the attributes that the given objects lack. */
  private complete(given: Value, type: Type, place: string): Value {
    if (type.kind === "object" && isMapping(given)) {
      return objectValue(
        Array.from(type.attributes, ([name, inner]) => {
          const value = given.entries.get(name);
          const at = `${place}.${name}`;
          return [name, value ? this.complete(value, inner, at) : this.invent(inner, at)];
        }),
      );
    }
    if (!("element" in type)) return given;
    const element = (value: Value, key: string | number): Value =>
      this.complete(value, type.element, `${place}.${key}`);
    if (isSequence(given)) return tupleValue(given.items.map(element));
    if (!isMapping(given)) return given;
    return objectValue(Array.from(given.entries, ([key, value]) => [key, element(value, key)]));
  }

  private invent(type: Type, place: string): Value {
    switch (type.kind) {
      case "string": {
        const hash = Buffer.from(sha256(`${this.seed} ${place}`), "hex");
        return stringValue(Array.from(hash.subarray(0, INVENTED_LENGTH), (byte) => (byte % 36).toString(36)).join(""));
      }
      case "number":
        return numberValue(0);
      case "bool":
        return FALSE;
      case "list":
        return listValue(type.element, []);
      case "set":
        return setValue(type.element, []);
      case "map":
        return mapValue(type.element, []);
      case "object":
        return objectValue(
          Array.from(type.attributes, ([name, inner]) => [name, this.invent(inner, `${place}.${name}`)]),
        );
      case "tuple":
        return tupleValue(type.elements.map((inner, index) => this.invent(inner, `${place}.${index}`)));
      case "dynamic":
        return nullValue(type);
    }
  }
}

/** `names` leads to the attribute without indexes, and `place` with them. */
type Change = (value: Value, type: Type, names: readonly string[], place: string) => Value;

function mapComputed(
  object: Value,
  block: BlockSchema,
  above: readonly string[],
  place: string,
  change: Change,
): Value {
  if (!hasFlag(block, "computed")) return object;
  return mapElements(object, (value, key) => {
    const name = String(key);
    const names = [...above, name];
    const nested = nestedUnder(block, name);
    let count = 0;
    const inner = nested
      ? mapObjects(value, nested, (each) =>
          mapComputed(each, nested.block, names, `${place}.${name}.${count++}`, change),
        )
      : value;
    const attribute = block.attributes.get(name);
    return attribute?.computed ? change(inner, withoutOptional(attribute.type), names, `${place}.${name}`) : inner;
  });
}
