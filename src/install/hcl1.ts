// The CLI configuration is in the first HCL, or in JSON. That language has no expressions, and is loose in form:
// `a "b" { c = 1 }`, `a b { c = 1, }` and `"a" = { "b" = { "c" = 1 } }` all mean the same, and a key may be repeated.
import { fail } from "../diagnostics/diagnostic.ts";
import { locationOf, type SourceFile } from "../diagnostics/range.ts";

type Setting = string | readonly Setting[] | Section;

interface Entry {
  readonly key: string;
  readonly value: Setting;
  readonly offset: number;
}

/** These files hold tokens, so a message names the line and does not show it. */
function refuseAt(file: SourceFile, offset: number, summary: string, detail: string): never {
  return fail(summary, `${locationOf({ file, start: offset, end: offset })}: ${detail}`);
}

/** A file, or what stands between two braces. Its methods throw a DiagnosticError at a value of the wrong kind. */
export class Section {
  constructor(
    private readonly file: SourceFile,
    private readonly offset: number,
    private readonly entries: readonly Entry[],
  ) {}

  refuse(summary: string, detail: string): never {
    return refuseAt(this.file, this.offset, summary, detail);
  }

  /** Of a repeated key, the last value. */
  text(key: string): string | undefined {
    return this.named(key)
      .map((entry) => this.asText(entry, entry.value))
      .at(-1);
  }

  flag(key: string): boolean {
    return this.named(key).some(({ value }) => value === "true");
  }

  /** Of a repeated key, the items of all its lists. */
  list(key: string): string[] {
    return this.named(key).flatMap((entry) =>
      Array.isArray(entry.value) ? entry.value.map((item) => this.asText(entry, item)) : this.mismatch(entry, "a list"),
    );
  }

  texts(): [key: string, text: string][] {
    return this.entries.map((entry) => [entry.key, this.asText(entry, entry.value)]);
  }

  sections(key: string): Section[] {
    return this.named(key).flatMap((entry) => this.asSections(entry));
  }

  blocks(): [type: string, body: Section][] {
    return this.entries.flatMap((entry) => this.asSections(entry).map((body): [string, Section] => [entry.key, body]));
  }

  labelled(type: string): [label: string, body: Section][] {
    return this.sections(type).flatMap((section) => section.blocks());
  }

  private named(key: string): Entry[] {
    return this.entries.filter((entry) => entry.key.toLowerCase() === key);
  }

  private asText(entry: Entry, value: Setting): string {
    return typeof value === "string" ? value : this.mismatch(entry, "text in quotes");
  }

  private asSections(entry: Entry): Section[] {
    const values: readonly Setting[] = Array.isArray(entry.value) ? entry.value : [entry.value];
    return values.map((value) => (value instanceof Section ? value : this.mismatch(entry, "a block")));
  }

  private mismatch({ key, offset }: Entry, wanted: string): never {
    return refuseAt(this.file, offset, "Invalid CLI configuration", `"${key}" takes ${wanted}.`);
  }
}

const GAP = /(?:\s+|(?:#|\/\/).*|\/\*[\s\S]*?\*\/)*/y;
const QUOTED = /"((?:[^"\\\n]|\\.)*)"/y;
const HEREDOC = /<<-?(\w+)\n((?:.*\n)*?)[ \t]*\1(?=\n|$)/y;
const NAME = /[\p{L}_][\p{L}\p{N}_.-]*/uy;
const CONSTANT = /(?:true|false|null|-?\.?\d[\w.+-]*)(?!\w)/y;
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(000[\da-fA-F]{5})|([0-7]{3})|(.))/g;
const ESCAPED: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  '"': '"',
  "\\": "\\",
  "/": "/",
};
const DEEPEST = 50;

export function parseSettings(file: SourceFile): Section {
  const { text } = file;
  let at = 0;

  function refuse(problem: string): never {
    return refuseAt(file, at, "Invalid CLI configuration", problem);
  }

  function take(pattern: RegExp): RegExpExecArray | undefined {
    GAP.lastIndex = at;
    at += GAP.exec(text)?.[0].length ?? 0;
    pattern.lastIndex = at;
    const match = pattern.exec(text) ?? undefined;
    at += match?.[0].length ?? 0;
    return match;
  }

  function quoted(): string | undefined {
    return take(QUOTED)?.[1]?.replace(ESCAPE, (_, byte, short, long, octal, letter) => {
      if (letter !== undefined) return ESCAPED[letter] ?? refuse("A backslash in quotes must be written twice.");
      return String.fromCodePoint(octal ? Number.parseInt(octal, 8) : Number.parseInt(byte ?? short ?? long, 16));
    });
  }

  function section(end: RegExp, depth: number): Section {
    const offset = at;
    const entries: Entry[] = [];
    while (!take(end)) {
      if (at === text.length) refuseAt(file, offset, "Invalid CLI configuration", 'This block lacks its "}".');
      entries.push(...entry(depth));
      take(/,/y);
    }
    return new Section(file, offset, entries);
  }

  /** `a b { }` is read as `a { b { } }`. A null is read as no entry. */
  function entry(depth: number): Entry[] {
    const offset = at;
    const key = quoted() ?? take(NAME)?.[0] ?? refuse("Expected a name here, or a quote is not closed.");
    if (depth > DEEPEST) refuse(`Settings are nested more than ${DEEPEST} deep.`);
    const direct = take(/[=:]|(?=\{)/y);
    if (!direct && !take(/(?=["\p{L}_])/uy)) {
      refuseAt(file, offset, "Invalid CLI configuration", 'A name here lacks its "=" and value, or its "{".');
    }
    const value = direct ? setting(depth + 1) : new Section(file, offset, entry(depth + 1));
    return value === undefined ? [] : [{ key, value, offset }];
  }

  function setting(depth: number): Setting | undefined {
    if (depth > DEEPEST) refuse(`Settings are nested more than ${DEEPEST} deep.`);
    if (take(/\{/y)) return section(/\}/y, depth);
    if (take(/\[/y)) {
      const items: (Setting | undefined)[] = [];
      while (!take(/\]/y)) {
        items.push(setting(depth + 1));
        if (!take(/,|(?=\])/y)) refuse('Expected "," or "]" here.');
      }
      return items.filter((item) => item !== undefined);
    }
    const string = quoted() ?? take(HEREDOC)?.[2];
    if (string !== undefined) return string;
    const constant = take(CONSTANT)?.[0] ?? refuse("Expected a value here. Text goes between two double quotes.");
    return constant === "null" ? undefined : constant;
  }

  const root = take(/\{/y) ? section(/\}/y, 0) : section(/$/y, 0);
  if (!take(/$/y)) refuse('Nothing may follow the last "}".');
  return root;
}
