import type { Num } from "./number.ts";
import type { CollectionType, ObjectType, TupleType, Type } from "./type.ts";

/** A bit set of SENSITIVE and EPHEMERAL. */
export type Marks = number;
export const SENSITIVE: Marks = 1;
export const EPHEMERAL: Marks = 2;

/** What is already certain about an unknown value. */
export interface Refinements {
  readonly notNull?: boolean | undefined;
  readonly prefix?: string | undefined;
  readonly minLength?: number | undefined;
  readonly maxLength?: number | undefined;
  readonly lower?: { readonly value: Num; readonly inclusive: boolean } | undefined;
  readonly upper?: { readonly value: Num; readonly inclusive: boolean } | undefined;
}

/** Values are immutable, and made only by the functions of `construct.ts`, which fill in the cached facts. */
interface Common<Kind extends string, T extends Type = Type> {
  readonly kind: Kind;
  readonly type: T;
  /** The marks on this value itself. */
  readonly marks: Marks;
  /** The marks on it or on anything inside it. */
  readonly deepMarks: Marks;
  /** False if it or anything inside it is unknown. */
  readonly whollyKnown: boolean;
}

export interface UnknownValue extends Common<"unknown"> {
  readonly refinements: Refinements | undefined;
}

export type NullValue = Common<"null">;

export interface StringValue extends Common<"string"> {
  readonly value: string;
}

export interface NumberValue extends Common<"number"> {
  readonly value: Num;
}

export interface BoolValue extends Common<"bool"> {
  readonly value: boolean;
}

interface Extent {
  /** The values inside it at every depth, counting one that occurs twice as two. */
  readonly size: number;
  /** 1 if it holds no other collection. */
  readonly depth: number;
}

/** A set's items are distinct, unmarked and in Terraform's iteration order. */
export interface SequenceValue extends Common<"list" | "set" | "tuple", CollectionType | TupleType>, Extent {
  readonly items: readonly Value[];
}

export interface MappingValue extends Common<"map" | "object", CollectionType | ObjectType>, Extent {
  /** In key order. */
  readonly entries: ReadonlyMap<string, Value>;
}

export type Value = UnknownValue | NullValue | StringValue | NumberValue | BoolValue | SequenceValue | MappingValue;

export type PathStep =
  { readonly kind: "attribute"; readonly name: string } | { readonly kind: "index"; readonly key: Value };
export type Path = readonly PathStep[];

export interface PathMarks {
  readonly path: Path;
  readonly marks: Marks;
}

export function isSequence(value: Value): value is SequenceValue {
  return value.kind === "list" || value.kind === "set" || value.kind === "tuple";
}

export function isMapping(value: Value): value is MappingValue {
  return value.kind === "map" || value.kind === "object";
}

export function isTrue(value: Value): boolean {
  return value.kind === "bool" && value.value;
}
