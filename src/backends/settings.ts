import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fail } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { objectValue } from "../values/construct.ts";
import { convert } from "../values/convert.ts";
import { toDouble } from "../values/number.ts";
import { isMapping, isSequence, type Value } from "../values/value.ts";
import { type Arguments, argumentsOf, isNested } from "./arguments.ts";
import type { Environment, Surroundings } from "./store.ts";

export interface GivenArgument {
  readonly name: string;
  readonly value: Value;
  readonly range?: Range | undefined;
}

/** A backend's type and its arguments, checked and converted. Those that are null are left out. */
export interface BackendChoice {
  readonly type: string;
  readonly values: ReadonlyMap<string, Value>;
}

export const IMPLICIT_LOCAL: BackendChoice = { type: "local", values: new Map() };

/** Of two arguments with one name, the later wins. */
export function chooseBackend(type: string, given: readonly GivenArgument[], range?: Range): BackendChoice {
  return { type, values: checked(given, argumentsOf(type, range), type, "") };
}

export function givenIn(object: Value, range?: Range): GivenArgument[] {
  return isMapping(object) ? [...object.entries].map(([name, value]) => ({ name, value, range })) : [];
}

function checked(given: readonly GivenArgument[], known: Arguments, type: string, prefix: string): Map<string, Value> {
  const values = new Map<string, Value>();
  for (const { name, value, range } of given) {
    values.delete(name);
    if (value.kind === "null") continue;
    const argument = known.get(name);
    const label = `"${prefix}${name}"`;
    if (!argument) {
      const hint = didYouMean(name, known.keys());
      fail("Unsupported argument", `The ${type} backend has no argument ${label}.${hint}`, range);
    }
    if (argument.refused) {
      fail("Unsupported argument", `Stemform's ${type} backend does not take ${label}. ${argument.refused}`, range);
    }
    const invalid = (problem: string): never =>
      fail("Invalid backend argument", `${label} of the ${type} backend is not valid: ${problem}.`, range);
    if (isNested(argument.shape)) {
      if (!isMapping(value)) invalid("object required");
      values.set(name, objectValue(checked(givenIn(value, range), argument.shape, type, `${name}.`)));
    } else {
      const result = convert(value, argument.shape);
      values.set(name, "error" in result ? invalid(result.error) : result.value);
    }
  }
  return values;
}

/** Reads arguments, falling back on the named environment variables. An empty string counts as not set. */
export class Settings {
  readonly #choice: BackendChoice;
  readonly environment: Environment;
  readonly #surroundings: Surroundings;

  constructor(choice: BackendChoice, surroundings: Surroundings) {
    this.#choice = choice;
    this.#surroundings = surroundings;
    this.environment = surroundings.environment;
  }

  /** An absolute path. A leading `~` is the home folder. */
  localPath(path: string): string {
    const home = (): string => this.environment.HOME || homedir();
    return resolve(this.#surroundings.workingDirectory, path.replace(/^~(?=\/|$)/, home));
  }

  /** A token or a key that is kept in a file, without the line end that an editor adds. */
  readSecret(path: string): string {
    return readFileSync(this.localPath(path), "utf8").trim();
  }

  /** For an argument that is either a secret or the path of one. */
  fileOrText(given: string): string {
    return existsSync(this.localPath(given)) ? this.readSecret(given) : given.trim();
  }

  text(name: string, ...variables: string[]): string | undefined {
    const value = this.#choice.values.get(name);
    return (value?.kind === "string" && value.value) || this.variable(...variables);
  }

  /** For the rare argument where an empty string is not the same as none. */
  isEmpty(name: string): boolean {
    return this.#choice.values.has(name) && this.text(name) === undefined;
  }

  variable(...variables: string[]): string | undefined {
    return variables.map((variable) => this.environment[variable]).find(Boolean);
  }

  required(name: string, ...variables: string[]): string {
    const others = variables.length > 0 ? `, or set ${variables[0]}` : "";
    return (
      this.text(name, ...variables) ??
      fail(
        "Missing required argument",
        `The ${this.#choice.type} backend needs "${name}". Put it in the backend block or pass it to init with -backend-config${others}.`,
      )
    );
  }

  flag(name: string, ...variables: string[]): boolean {
    const value = this.#choice.values.get(name);
    return value?.kind === "bool" ? value.value : /^(1|t|true)$/i.test(this.variable(...variables) ?? "");
  }

  /** For a flag that is on unless it is turned off. */
  isOff(name: string, variable: string): boolean {
    return (this.#choice.values.has(name) || this.variable(variable) !== undefined) && !this.flag(name, variable);
  }

  count(name: string, fallback: number, ...variables: string[]): number {
    const value = this.#choice.values.get(name);
    const count = value?.kind === "number" ? toDouble(value.value) : Number(this.variable(...variables) ?? fallback);
    return Number.isSafeInteger(count) && count >= 0 ? count : this.invalid(name, "it must be a whole number");
  }

  texts(name: string): string[] {
    const value = this.#choice.values.get(name);
    return value && isSequence(value)
      ? value.items.flatMap((item) => (item.kind === "string" ? [item.value] : []))
      : [];
  }

  pairs(name: string): [string, string][] {
    const value = this.#choice.values.get(name);
    const entries = value && isMapping(value) ? [...value.entries] : [];
    return entries.flatMap(([key, item]): [string, string][] => (item.kind === "string" ? [[key, item.value]] : []));
  }

  nested(name: string): Settings | undefined {
    const value = this.#choice.values.get(name);
    if (!value || !isMapping(value)) return undefined;
    return new Settings({ type: this.#choice.type, values: value.entries }, this.#surroundings);
  }

  invalid(name: string, problem: string): never {
    return fail("Invalid backend argument", `"${name}" of the ${this.#choice.type} backend is not valid: ${problem}.`);
  }
}
