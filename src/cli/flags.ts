import { fail } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";

/** `value` is the placeholder that help shows. A flag without `help` is accepted but not listed. */
export type Flag = { readonly help?: string } & (
  | { readonly kind: "boolean"; readonly default?: boolean }
  | { readonly kind: "string" | "list"; readonly value: string }
  | { readonly kind: "count"; readonly default: number }
  /** Terraform has it and we do not. */
  | { readonly kind: "refused"; readonly reason: string }
);

export type FlagSet = Readonly<Record<string, Flag>>;

type FlagValue<F extends Flag> = F["kind"] extends "boolean"
  ? boolean
  : F["kind"] extends "list"
    ? readonly string[]
    : F["kind"] extends "count"
      ? number
      : string | undefined;

export type FlagValues<S extends FlagSet> = { readonly [Name in keyof S]: FlagValue<S[Name]> };

export interface ParsedArguments<S extends FlagSet> {
  readonly flags: FlagValues<S>;
  /** Every flag in the order given, for those whose order matters, such as `-var` and `-var-file`. */
  readonly given: readonly { readonly name: string; readonly text: string }[];
  readonly args: readonly string[];
}

/** Go's syntax: `-x=v`, `-x v`, `--x` and `-flag=false`. Known flags may also follow arguments; `--` ends them. */
export function parseFlags<S extends FlagSet>(words: readonly string[], set: S): ParsedArguments<S> {
  const values = new Map<string, unknown>(Object.entries(set).map(([name, flag]) => [name, initialValue(flag)]));
  const given: { name: string; text: string }[] = [];
  const args: string[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? "";
    if (word === "--") {
      args.push(...words.slice(index + 1));
      break;
    }
    const [, name, attached] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const flag = name !== undefined && Object.hasOwn(set, name) ? set[name] : undefined;
    if (name === undefined || (!flag && args.length > 0)) {
      args.push(word);
      continue;
    }
    if (!flag) fail("Unknown option", `There is no option -${name} here.${suggestFlag(name, set)}`);
    if (flag.kind === "refused") fail(`The option -${name} is not supported`, flag.reason);
    const text = attached ?? (flag.kind === "boolean" ? "true" : words[++index]);
    if (text === undefined) fail("Missing option value", `The option -${name} needs a value: -${name}=VALUE.`);
    given.push({ name, text });
    const earlier = values.get(name);
    if (Array.isArray(earlier)) earlier.push(text);
    else values.set(name, readValue(name, flag, text));
  }
  return { flags: Object.fromEntries(values) as FlagValues<S>, given, args };
}

function suggestFlag(name: string, set: FlagSet): string {
  const names = Object.keys(set).map((known) => `-${known}`);
  return didYouMean(`-${name}`, names) || " Use -help to list the options.";
}

function initialValue(flag: Flag): unknown {
  if (flag.kind === "boolean") return flag.default ?? false;
  if (flag.kind === "count") return flag.default;
  return flag.kind === "list" ? [] : undefined;
}

function readValue(name: string, flag: Flag, text: string): unknown {
  if (flag.kind === "boolean") {
    return parseBoolean(text) ?? fail("Invalid option value", `-${name} takes true or false, not "${text}".`);
  }
  if (flag.kind !== "count") return text;
  if (/^\d{1,9}$/.test(text) && Number(text) > 0) return Number(text);
  return fail("Invalid option value", `-${name} takes a whole number above zero, not "${text}".`);
}

export function parseBoolean(text: string): boolean | undefined {
  if (/^(1|t|T|true|TRUE|True)$/.test(text)) return true;
  return /^(0|f|F|false|FALSE|False)$/.test(text) ? false : undefined;
}

/** Splits the value of `TF_CLI_ARGS` as a shell would, with no expansion. */
export function splitWords(variable: string, text: string): string[] {
  const piece = /(\s+)|'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^\s'"\\]+)/sy;
  const words: string[] = [];
  let inWord = false;
  while (piece.lastIndex < text.length) {
    const match = piece.exec(text) ?? fail(`Invalid ${variable}`, "It has a quote or a backslash that is not closed.");
    const part = match[2] ?? match[3]?.replace(/\\(.)/gs, "$1") ?? match[4] ?? match[5];
    if (part !== undefined) words.push((inWord ? words.pop() : "") + part);
    inWord = part !== undefined;
  }
  return words;
}
