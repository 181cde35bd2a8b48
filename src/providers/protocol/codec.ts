// Messages as tables of fields, on the library's reader and writer. Its generated classes would decode a provider's
// whole schema at once, where a table can leave each resource type as bytes until it is used.
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

/** What may be given to `encode`: any field can be left out, at any depth. */
export type Draft<T> = T extends Uint8Array | string | number | boolean | undefined
  ? T
  : T extends readonly (infer Item)[]
    ? readonly Draft<Item>[]
    : { readonly [Key in keyof T]?: Draft<T[Key]> | undefined };

export interface Field<T> {
  readonly number: number;
  initial(): T;
  read(reader: BinaryReader, previous: T): T;
  write(writer: BinaryWriter, value: T): void;
}

export interface Message<T> {
  encode(value: Draft<T>): Uint8Array;
  decode(bytes: Uint8Array): T;
}

export type Decoded<M> = M extends Message<infer T> ? T : never;

export const NO_BYTES: Uint8Array = Buffer.alloc(0);

export function message<T>(fields: { readonly [Key in keyof T]: Field<T[Key]> }): Message<T> {
  const named = Object.entries<Field<unknown>>(fields);
  const numbered = new Map(named.map((entry) => [entry[1].number, entry]));
  return {
    encode(value) {
      const writer = new BinaryWriter();
      for (const [name, field] of named) {
        const given = (value as Record<string, unknown>)[name];
        if (given !== undefined) field.write(writer, given);
      }
      return writer.finish();
    },
    decode(data) {
      const value: Record<string, unknown> = {};
      for (const [name, field] of named) value[name] = field.initial();
      const reader = new BinaryReader(data);
      try {
        while (reader.pos < reader.len) {
          const [number, wireType] = reader.tag();
          const known = numbered.get(number);
          if (known) value[known[0]] = known[1].read(reader, value[known[0]]);
          else reader.skip(wireType, number);
        }
      } catch (cause) {
        throw new Error("its answer is not a valid message.", { cause });
      }
      return value as T;
    },
  };
}

export function text(number: number): Field<string> {
  return {
    number,
    initial: () => "",
    read: (reader) => reader.string(),
    write: (writer, value) => void writer.tag(number, WireType.LengthDelimited).string(value),
  };
}

export function bytes(number: number): Field<Uint8Array> {
  return {
    number,
    initial: () => NO_BYTES,
    read: (reader) => reader.bytes(),
    write: (writer, value) => void writer.tag(number, WireType.LengthDelimited).bytes(value),
  };
}

export function flag(number: number): Field<boolean> {
  return {
    number,
    initial: () => false,
    read: (reader) => reader.bool(),
    write: (writer, value) => void writer.tag(number, WireType.Varint).bool(value),
  };
}

/** Versions, counts, indexes and enumerations. Users' numbers travel inside msgpack instead. */
export function integer(number: number): Field<number> {
  return {
    number,
    initial: () => 0,
    read: (reader) => Number(reader.int64()),
    write: (writer, value) => void writer.tag(number, WireType.Varint).int64(value),
  };
}

/** A message inside another. When it is absent, each of its fields has its default. */
export function nested<T>(number: number, type: Message<T>): Field<T> {
  return {
    number,
    initial: () => type.decode(NO_BYTES),
    read: (reader) => type.decode(reader.bytes()),
    write: (writer, value) => void writer.tag(number, WireType.LengthDelimited).bytes(type.encode(value as Draft<T>)),
  };
}

/** Undefined when absent, rather than the default. */
export function optional<T>(field: Field<T>): Field<T | undefined> {
  return {
    number: field.number,
    initial: () => undefined,
    read: (reader, previous) => field.read(reader, previous as T),
    write: (writer, value) => field.write(writer, value as T),
  };
}

export function repeated<T>(field: Field<T>): Field<T[]> {
  return {
    number: field.number,
    initial: () => [],
    read(reader, items) {
      items.push(field.read(reader, undefined as T));
      return items;
    },
    write(writer, items) {
      for (const item of items) field.write(writer, item);
    },
  };
}

/** A map with string keys. */
export function entries<T>(number: number, value: (number: number) => Field<T>): Field<{ key: string; value: T }[]> {
  return repeated(nested(number, message<{ key: string; value: T }>({ key: text(1), value: value(2) })));
}
