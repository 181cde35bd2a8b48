import type { Range } from "../diagnostics/range.ts";
import type { Value } from "../values/value.ts";

interface Node<Kind extends string> {
  readonly kind: Kind;
  readonly range: Range;
}

export type UnaryOperator = "-" | "!";
export type BinaryOperator = "||" | "&&" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "+" | "-" | "*" | "/" | "%";

/** A number, bool, null, or a string without interpolation. */
export interface Literal extends Node<"literal"> {
  readonly value: Value;
}

/** Parts joined as strings. An `if` directive is a conditional part; a `for` directive is a `templateJoin`. */
export interface Template extends Node<"template"> {
  readonly parts: readonly Expression[];
}

/** A template that is one interpolation and nothing else, so its value keeps its type. */
export interface TemplateWrap extends Node<"templateWrap"> {
  readonly inner: Expression;
}

export interface TemplateJoin extends Node<"templateJoin"> {
  readonly loop: For;
}

export interface Variable extends Node<"variable"> {
  readonly name: string;
}

export interface GetAttribute extends Node<"attribute"> {
  readonly source: Expression;
  readonly name: string;
}

/** `a[key]`, and the old form `a.0`. */
export interface Index extends Node<"index"> {
  readonly source: Expression;
  readonly key: Expression;
}

/** `each` is evaluated once for each element of `source`, with `item` standing for the element. */
export interface Splat extends Node<"splat"> {
  readonly source: Expression;
  readonly item: SplatItem;
  readonly each: Expression;
}

export type SplatItem = Node<"splatItem">;

export interface Call extends Node<"call"> {
  /** With its namespace, if any: `provider::aws::arn_parse`. */
  readonly name: string;
  readonly nameRange: Range;
  readonly args: readonly Expression[];
  readonly expandFinal: boolean;
}

export interface Unary extends Node<"unary"> {
  readonly operator: UnaryOperator;
  readonly operand: Expression;
}

export interface Binary extends Node<"binary"> {
  readonly operator: BinaryOperator;
  readonly left: Expression;
  readonly right: Expression;
}

export interface Conditional extends Node<"conditional"> {
  readonly condition: Expression;
  readonly whenTrue: Expression;
  readonly whenFalse: Expression;
}

export interface Tuple extends Node<"tuple"> {
  readonly items: readonly Expression[];
}

/** A bare identifier used as a key arrives as a string literal. */
export interface ObjectConstructor extends Node<"object"> {
  readonly items: readonly { readonly key: Expression; readonly value: Expression }[];
}

export interface For extends Node<"for"> {
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: Expression;
  /** Set when the result is an object. */
  readonly key: Expression | undefined;
  readonly value: Expression;
  readonly condition: Expression | undefined;
  readonly grouped: boolean;
}

export interface Parentheses extends Node<"parentheses"> {
  readonly inner: Expression;
}

/** A string in a JSON file. It evaluates as `inner`, its template; some arguments read `text` as it stands. */
export interface JsonString extends Node<"jsonString"> {
  readonly text: string;
  readonly inner: Expression;
}

/** Stands where parsing failed. With a `problem`, that is reported on evaluation; otherwise it was already. */
export interface Invalid extends Node<"invalid"> {
  readonly problem?: { readonly summary: string; readonly detail: string } | undefined;
  /** For the object key `a.b`, which cannot be evaluated but is valid in a module's `providers`. */
  readonly dottedKey?: Expression | undefined;
}

export type Expression =
  | Literal
  | Template
  | TemplateWrap
  | TemplateJoin
  | Variable
  | GetAttribute
  | Index
  | Splat
  | SplatItem
  | Call
  | Unary
  | Binary
  | Conditional
  | Tuple
  | ObjectConstructor
  | For
  | Parentheses
  | JsonString
  | Invalid;

export interface Attribute {
  readonly name: string;
  readonly nameRange: Range;
  /** Set for a quoted name with interpolation, which Terraform 0.11 allowed in a map written as a block. */
  readonly key?: Expression | undefined;
  /** From an override file: as an argument it replaces an earlier one of its name, and as blocks it adds none. */
  readonly replaces?: boolean;
  readonly expression: Expression;
  readonly range: Range;
}

export interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  /** The type and labels. */
  readonly header: Range;
  readonly range: Range;
}

/**
 * JSON cannot tell a block from an argument, so there every property is an attribute (names may repeat)
 * until `bodyContent` reads the body against the names that its reader expects.
 */
export interface Body {
  readonly syntax: "native" | "json";
  readonly attributes: readonly Attribute[];
  readonly blocks: readonly Block[];
  readonly range: Range;
}
