import { type Json, JsonNumber, stringifyJson } from "../values/json.ts";
import type { UnknownKeys } from "./model.ts";

/** Valid JSON that is not what the format puts there. */
export class ShapeError extends Error {}

/** Reads one JSON object of a stored format. An absent or null field gives its type's empty value. */
export class Fields {
  readonly #members: ReadonlyMap<string, Json>;
  readonly #what: string;

  constructor(json: Json | undefined, what: string) {
    if (!(json instanceof Map)) throw new ShapeError(`${what} is not an object`);
    this.#members = json;
    this.#what = what;
  }

  raw(key: string): Json | undefined {
    return this.#members.get(key) ?? undefined;
  }

  optionalText(key: string): string | undefined {
    const json = this.raw(key);
    return json === undefined || typeof json === "string" ? json : this.wrong(key, "a string");
  }

  text(key: string): string {
    return this.optionalText(key) ?? "";
  }

  name(key: string): string {
    return this.optionalText(key) || this.wrong(key, "a name");
  }

  oneOf<T extends string>(key: string, choices: readonly T[]): T {
    const text = this.text(key);
    return choices.find((choice) => choice === text) ?? this.wrong(key, `one of ${JSON.stringify(choices)}`);
  }

  flag(key: string): boolean {
    const json = this.raw(key) ?? false;
    return typeof json === "boolean" ? json : this.wrong(key, "true or false");
  }

  optionalNumber(key: string): number | undefined {
    const json = this.raw(key);
    if (json === undefined) return undefined;
    return json instanceof JsonNumber ? Number(json.text) : this.wrong(key, "a number");
  }

  count(key: string): number {
    const number = this.optionalNumber(key) ?? 0;
    return Number.isSafeInteger(number) && number >= 0 ? number : this.wrong(key, "a whole number");
  }

  list(key: string): readonly Json[] {
    const json = this.raw(key) ?? [];
    return Array.isArray(json) ? json : this.wrong(key, "a list");
  }

  texts(key: string): string[] {
    return this.list(key).map((item) => (typeof item === "string" ? item : this.wrong(key, "a list of strings")));
  }

  entries(key: string): [string, Json][] {
    const json = this.raw(key);
    if (json === undefined) return [];
    return json instanceof Map ? [...json] : this.wrong(key, "an object");
  }

  textMap(key: string): Map<string, string> {
    return new Map(
      this.entries(key).map(([name, item]) => [
        name,
        typeof item === "string" ? item : this.wrong(key, "a map of strings"),
      ]),
    );
  }

  child(key: string): Fields | undefined {
    const json = this.raw(key);
    return json === undefined ? undefined : new Fields(json, `"${key}" of ${this.#what}`);
  }

  others(known: ReadonlySet<string>): UnknownKeys | undefined {
    let others: Map<string, string> | undefined;
    for (const key of this.#members.keys()) {
      if (known.has(key)) continue;
      others ??= new Map();
      others.set(key, stringifyJson(this.#members.get(key)));
    }
    return others;
  }

  wrong(key: string, expected: string): never {
    throw new ShapeError(`"${key}" of ${this.#what} is not ${expected}`);
  }
}
