/** A number as it was written, so that no digit is lost. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Json = null | boolean | string | JsonNumber | Json[] | Map<string, Json>;

export class JsonError extends Error {
  /** Where in the text, for a syntax error; otherwise 0. */
  readonly offset: number;

  constructor(message: string, offset = 0) {
    super(message);
    this.offset = offset;
  }
}

export class JsonDepthError extends JsonError {}

/** For JSON that a configuration decodes. */
export const MAX_DECODED_DEPTH = 1000;

/** For JSON that a tool has written. Beside a value stands its type, which takes two levels for each of the value's. */
const MAX_STORED_DEPTH = 2600;

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;
const LONE_SURROGATE = /\p{Surrogate}/gu;

/** Over a longer text the reader has time to be optimised, and a second tree would only take memory. */
const LONGEST_PARSED_NATIVELY = 4 * 1024 * 1024;
/**
 * What `JSON.parse` would change: a number that is not a short integer, a key of digits, which it moves to the front,
 * and a lone surrogate. A match inside a string only costs time.
 */
const LOST_NATIVELY = /(?:^|[:,[])\s*(?:-0|-?\d+[.eE]|-?\d{16})|"\d+"\s*:|\\u(?:003\d|[dD])|[\ud800-\udfff]/;

/** Objects keep the order of their keys. Of two equal keys the later wins. */
export function parseJson(text: string, maxDepth = MAX_STORED_DEPTH): Json {
  const quick = parseNatively(text, maxDepth);
  if (quick !== undefined) return quick;
  const reader = new JsonReader(text, maxDepth);
  const json = reader.value(0);
  reader.end();
  return json;
}

/** Undefined if the text is not valid, or if the native parser could get any of it wrong. */
function parseNatively(text: string, maxDepth: number): Json | undefined {
  if (text.length > LONGEST_PARSED_NATIVELY || LOST_NATIVELY.test(text)) return undefined;
  try {
    return fromNative(JSON.parse(text), maxDepth);
  } catch {
    // The reader says what is wrong, and where.
    return undefined;
  }
}

function fromNative(parsed: unknown, levelsLeft: number): Json {
  if (levelsLeft < 0) throw new RangeError("too deep");
  if (typeof parsed === "number") return new JsonNumber(String(parsed));
  if (typeof parsed !== "object" || parsed === null) return parsed as Json;
  if (Array.isArray(parsed)) return parsed.map((item) => fromNative(item, levelsLeft - 1));
  const members = new Map<string, Json>();
  for (const key of Object.keys(parsed))
    members.set(key, fromNative((parsed as Record<string, unknown>)[key], levelsLeft - 1));
  return members;
}

class JsonReader {
  private readonly text: string;
  private readonly maxDepth: number;
  private at = 0;

  constructor(text: string, maxDepth: number) {
    this.maxDepth = maxDepth;
    this.text = text;
  }

  value(depth: number): Json {
    if (depth > this.maxDepth)
      throw new JsonDepthError(`the JSON is nested more than ${this.maxDepth} levels deep`, this.at);
    switch (this.peek()) {
      case '"':
        return this.string();
      case "{":
        return this.object(depth);
      case "[":
        return this.array(depth);
      case "t":
        return this.word("true", true);
      case "f":
        return this.word("false", false);
      case "n":
        return this.word("null", null);
      default: {
        const start = this.at;
        NUMBER.lastIndex = start;
        if (!NUMBER.test(this.text)) this.expected("a value");
        this.at = NUMBER.lastIndex;
        return new JsonNumber(this.text.slice(start, this.at));
      }
    }
  }

  end(): void {
    if (this.peek() !== "") this.expected("nothing after the value");
  }

  private object(depth: number): Json {
    const members = new Map<string, Json>();
    this.at++;
    if (this.take("}")) return members;
    do {
      if (this.peek() !== '"') this.expected("a key in double quotes");
      const key = this.string();
      if (!this.take(":")) this.expected("a colon");
      members.set(key, this.value(depth + 1));
    } while (this.take(","));
    if (!this.take("}")) this.expected("a comma or a closing brace");
    return members;
  }

  private array(depth: number): Json {
    const items: Json[] = [];
    this.at++;
    if (this.take("]")) return items;
    do items.push(this.value(depth + 1));
    while (this.take(","));
    if (!this.take("]")) this.expected("a comma or a closing bracket");
    return items;
  }

  private string(): string {
    const start = this.at++;
    let escapes = false;
    for (let code = this.text.charCodeAt(this.at); code !== 0x22; code = this.text.charCodeAt(this.at)) {
      if (code === 0x5c) {
        ESCAPE.lastIndex = this.at;
        if (!ESCAPE.test(this.text)) this.expected("a valid escape sequence");
        this.at = ESCAPE.lastIndex;
        escapes = true;
      } else if (code >= 0x20) this.at++;
      else this.expected("a closing quote");
    }
    this.at++;
    if (!escapes) return this.text.slice(start + 1, this.at - 1);
    const decoded: string = JSON.parse(this.text.slice(start, this.at));
    return decoded.replace(LONE_SURROGATE, "\ufffd");
  }

  private word(word: string, json: Json): Json {
    if (!this.text.startsWith(word, this.at)) this.expected("a value");
    this.at += word.length;
    return json;
  }

  private peek(): string {
    let code = this.text.charCodeAt(this.at);
    while (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09) code = this.text.charCodeAt(++this.at);
    return this.text.charAt(this.at);
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private expected(what: string): never {
    const found = this.at < this.text.length ? JSON.stringify(this.text.charAt(this.at)) : "the end of the text";
    throw new JsonError(`expected ${what}, but found ${found}`, this.at);
  }
}

/**
 * Writes Json, plain numbers and plain objects (less their undefined fields), byte for byte as Go does.
 * `indent` is a number of spaces or the text of one level.
 */
export function stringifyJson(json: unknown, indent: number | string = ""): string {
  const step = typeof indent === "number" ? " ".repeat(indent) : indent;
  return write(json, step, step === "" ? "" : "\n");
}

function write(json: unknown, step: string, margin: string): string {
  if (typeof json === "string") return jsonString(json);
  if (json === null || json === undefined) return "null";
  if (typeof json !== "object") return typeof json === "bigint" ? String(json) : JSON.stringify(json);
  if (json instanceof JsonNumber) return json.text;
  const inner = margin + step;
  let text = "";
  if (Array.isArray(json)) {
    for (const item of json) text += (text === "" ? inner : `,${inner}`) + write(item, step, inner);
    return text === "" ? "[]" : `[${text}${margin}]`;
  }
  const colon = step === "" ? ":" : ": ";
  const add = (item: unknown, key: string): void => {
    if (item === undefined) return;
    text += (text === "" ? inner : `,${inner}`) + jsonString(key) + colon + write(item, step, inner);
  };
  if (json instanceof Map) json.forEach(add);
  else for (const key of Object.keys(json)) add((json as Record<string, unknown>)[key], key);
  return text === "" ? "{}" : `{${text}${margin}}`;
}

function jsonString(text: string): string {
  if (!/[^ !#-%'-;=?-[\]-~]/.test(text)) return `"${text}"`;
  return JSON.stringify(text.replace(LONE_SURROGATE, "\ufffd")).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
