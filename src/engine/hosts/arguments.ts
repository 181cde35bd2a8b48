import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { parseDuration } from "../../language/duration.ts";
import type { Scope } from "../../language/scope.ts";
import { decodeBody, rangeAt } from "../../schema/decode.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import { FLAT_LIST, legacyWarning } from "../../syntax/legacy.ts";
import type { Body } from "../../syntax/tree.ts";
import { NULL, numberValue, objectValue, UNKNOWN } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { withMarks } from "../../values/marks.ts";
import { toSafeInteger } from "../../values/number.ts";
import { STRING } from "../../values/type.ts";
import { isMapping, isSequence, type Path, type Value } from "../../values/value.ts";

/** Reads the decoded arguments of one of our own blocks. What is null or unknown reads as undefined. */
export class Arguments {
  constructor(
    readonly value: Value,
    private readonly bodies: readonly Body[],
    private readonly header: Range,
    private readonly diagnostics: Diagnostics,
    private readonly path: Path = [],
  ) {}

  static decode(body: Body, schema: BlockSchema, header: Range, scope: Scope, diagnostics: Diagnostics): Arguments {
    return new Arguments(decodeBody(body, schema, scope, diagnostics), [body], header, diagnostics);
  }

  /** These arguments, with `base` filling in those that are not set. */
  over(base: Arguments | undefined): Arguments {
    if (!base || !isMapping(this.value)) return this;
    const merged = objectValue(
      Array.from(this.value.entries.keys(), (name) => [name, (this.has(name) ? this : base).get(name)]),
    );
    return new Arguments(merged, [...this.bodies, ...base.bodies], this.header, this.diagnostics);
  }

  without(name: string): Arguments {
    if (!isMapping(this.value)) return this;
    const rest = Array.from(
      this.value.entries.keys(),
      (each) => [each, each === name ? NULL : this.get(each)] as const,
    );
    return this.nested(objectValue(rest), []);
  }

  get(name: string): Value {
    if (!isMapping(this.value)) return this.value.kind === "unknown" ? UNKNOWN : NULL;
    return withMarks(this.value.entries.get(name) ?? NULL, this.value.marks);
  }

  has(name: string): boolean {
    return this.get(name).kind !== "null";
  }

  /** Those of the names that are set for certain. An unknown may yet turn out null. */
  given(names: readonly string[]): string[] {
    return names.filter((name) => this.has(name) && this.get(name).kind !== "unknown");
  }

  text(name: string): string | undefined {
    const value = this.get(name);
    return value.kind === "string" ? value.value : undefined;
  }

  flag(name: string): boolean | undefined {
    const value = this.get(name);
    return value.kind === "bool" ? value.value : undefined;
  }

  whole(name: string, most = Number.MAX_SAFE_INTEGER): number | undefined {
    const value = this.get(name);
    if (value.kind !== "number") return undefined;
    const number = toSafeInteger(value.value);
    if (number !== undefined && number >= 0 && number <= most) return number;
    return this.refuse(name, `It must be a whole number${most < 1e9 ? ` from 0 to ${most}` : ", zero or more"}.`);
  }

  /** In milliseconds. */
  duration(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    const duration = parseDuration(text);
    if (duration !== undefined && duration >= 0) return duration;
    return this.refuse(name, 'It must be a duration with a unit, such as "90s" or "5m".');
  }

  /** A list's strings with their marks, or a lone string. Nested lists are flattened, as Terraform 0.11 did. */
  strings(name: string): Value[] {
    const flatten = (value: Value): Value[] => {
      if (isSequence(value)) return value.items.flatMap((item) => flatten(withMarks(item, value.marks)));
      if (value.kind === "unknown") return [value];
      const converted = convert(value, STRING);
      if ("value" in converted && converted.value.kind === "string") return [converted.value];
      this.refuse(name, "It must be a string or a list of strings, none of them null.");
      return [];
    };
    const value = this.get(name);
    if (isSequence(value) && value.items.some(isSequence))
      this.diagnostics.push(legacyWarning(FLAT_LIST, this.range(name)));
    return value.kind === "null" ? [] : flatten(value);
  }

  texts(name: string): string[] {
    return this.strings(name).flatMap((value) => (value.kind === "string" ? [value.value] : []));
  }

  /** A map's entries with their marks, leaving out nulls. */
  entries(name: string): [string, Value][] {
    const value = this.get(name);
    if (!isMapping(value)) return [];
    return [...value.entries].flatMap(([key, item]) =>
      item.kind === "null" ? [] : [[key, withMarks(item, value.marks)]],
    );
  }

  block(name: string): Arguments | undefined {
    return this.has(name) ? this.nested(this.get(name), [{ kind: "attribute", name }]) : undefined;
  }

  blocks(name: string): Arguments[] {
    const list = this.get(name);
    if (!isSequence(list)) return [];
    return list.items.map((item, index) =>
      this.nested(withMarks(item, list.marks), [
        { kind: "attribute", name },
        { kind: "index", key: numberValue(index) },
      ]),
    );
  }

  range(name?: string): Range {
    const path: Path = name === undefined ? this.path : [...this.path, { kind: "attribute", name }];
    const body =
      this.bodies.find(({ attributes }) => attributes.some((found) => found.name === name)) ?? this.bodies[0];
    return (body && path.length > 0 && rangeAt(body, path)) || this.header;
  }

  refuse(name: string | undefined, detail: string, summary = `Invalid ${name} argument`): undefined {
    this.diagnostics.push(error(summary, detail, this.range(name)));
  }

  warn(name: string, summary: string, detail: string): void {
    this.diagnostics.push(warning(summary, detail, this.range(name)));
  }

  /** Reports unless exactly one of them is set, or, with `orNone`, at most one. */
  requireOne(names: readonly string[], orNone = false): void {
    const given = this.given(names);
    const list = names.map((name) => `"${name}"`).join(", ");
    if (given.length > 1) this.refuse(given[1], `Only one of ${list} may be set.`, "Conflicting arguments");
    if (!orNone && !names.some((name) => this.has(name)))
      this.refuse(undefined, `One of ${list} must be set.`, "Missing required argument");
  }

  protected nested(value: Value, steps: Path): Arguments {
    return new Arguments(value, this.bodies, this.header, this.diagnostics, [...this.path, ...steps]);
  }
}

export function textMap(entries: Iterable<readonly [string, Value]>): Map<string, string> {
  return new Map([...entries].flatMap(([name, value]) => (value.kind === "string" ? [[name, value.value]] : [])));
}
