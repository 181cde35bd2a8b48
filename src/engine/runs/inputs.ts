import { compareText } from "../../addresses/text-order.ts";
import type { Fingerprint, RunRecord } from "../../state/run-record.ts";
import { stringValue } from "../../values/construct.ts";
import { stringifyJson } from "../../values/json.ts";
import { valueToJson } from "../../values/json-codec.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { EPHEMERAL, isMapping, isSequence, SENSITIVE, type Value } from "../../values/value.ts";
import { type FileDigest, LONGEST_KEPT_TEXT, shortText } from "../hosts/local-files.ts";
import { saltedHash, sha256 } from "../model/hashing.ts";
import { memo } from "../model/maps.ts";
import type { InputChange, InputText } from "../model/plan.ts";

/** One thing that decides what a run executes. An unknown one also stands for every name that starts with its own. */
export type Input =
  | { readonly kind: "unknown" }
  | { readonly kind: "text"; readonly text: string; readonly sensitive: boolean }
  | { readonly kind: "digest"; readonly sha256: string };

export type Inputs = ReadonlyMap<string, Input>;

export const UNKNOWN_INPUT: Input = { kind: "unknown" };

/** An ephemeral value differs every time and may not be stored, even as a hash. */
const EPHEMERAL_TEXT = "(ephemeral)";

export function valueInput(value: Value): Input {
  if (!value.whollyKnown && !(value.marks & EPHEMERAL)) return UNKNOWN_INPUT;
  return { kind: "text", text: valueText(value), sensitive: (value.deepMarks & SENSITIVE) !== 0 };
}

export function linesInput(lines: readonly Value[]): Input {
  if (lines.some((line) => line.kind === "unknown" && !(line.marks & EPHEMERAL))) return UNKNOWN_INPUT;
  return {
    kind: "text",
    text: lines.map(valueText).join("\n"),
    sensitive: lines.some((line) => line.marks & SENSITIVE),
  };
}

export function fileInput(digest: FileDigest, isSensitive: (text: string) => boolean): Input {
  const text = shortText(digest);
  return text === undefined
    ? { kind: "digest", sha256: digest.sha256 }
    : { kind: "text", text, sensitive: isSensitive(text) };
}

/** Equal values give equal text, whether they are tuples or lists, objects or maps. */
function valueText(value: Value): string {
  if (value.marks & EPHEMERAL) return EPHEMERAL_TEXT;
  return value.kind === "string" ? value.value : jsonText(value);
}

function jsonText(value: Value): string {
  if (value.marks & EPHEMERAL) return jsonText(stringValue(EPHEMERAL_TEXT));
  if (isSequence(value)) return `[${value.items.map(jsonText).join(", ")}]`;
  if (isMapping(value))
    return `{${Array.from(value.entries, ([key, item]) => `${JSON.stringify(key)}: ${jsonText(item)}`).join(", ")}}`;
  return value.kind === "null" ? "null" : stringifyJson(valueToJson(unmarkDeep(value), value.type, { infinity: true }));
}

type KnownInput = Exclude<Input, { kind: "unknown" }>;

function contentHash(input: KnownInput): string {
  return input.kind === "digest" ? input.sha256 : sha256(input.text);
}

let latest = { salt: "", digests: new Map<string, string>() };

/** A run needs this for each of its files up to four times, so the results for the latest salt are kept. */
export function saltedDigest(salt: string, digest: string): string {
  if (latest.salt !== salt) latest = { salt, digests: new Map() };
  return memo(latest.digests, digest, () => saltedHash(salt, digest));
}

export function fingerprints(inputs: Inputs, salt: string): Map<string, Fingerprint> {
  const result = new Map<string, Fingerprint>();
  for (const [name, input] of inputs) {
    if (input.kind === "unknown") continue;
    const shown = shownText(input);
    result.set(name, typeof shown === "string" ? { text: shown } : { hash: saltedDigest(salt, contentHash(input)) });
  }
  return result;
}

function matches(stored: Fingerprint, input: KnownInput, salt: string): boolean {
  if ("hash" in stored) return stored.hash === saltedDigest(salt, contentHash(input));
  return input.kind === "text" ? stored.text === input.text : sha256(stored.text) === input.sha256;
}

function shownText(input: Input): InputText {
  if (input.kind === "unknown") return { hidden: "unknown" };
  if (input.kind === "text" && input.sensitive) return { hidden: "sensitive" };
  return input.kind === "text" && input.text.length <= LONGEST_KEPT_TEXT ? input.text : { hidden: "long" };
}

export interface InputComparison {
  readonly changes: readonly InputChange[];
  /** "maybe" when only unknown inputs could differ. */
  readonly differs: boolean | "maybe";
}

export function compareInputs(record: RunRecord | undefined, inputs: Inputs): InputComparison {
  const changes: InputChange[] = [];
  const open: string[] = [];
  const before = (stored: Fingerprint | undefined, after: InputText): InputText => {
    const secret = typeof after === "object" && after.hidden === "sensitive";
    if (!stored) return undefined;
    if ("text" in stored && !secret) return stored.text;
    return { hidden: typeof after === "object" && after.hidden === "long" ? "long" : "sensitive" };
  };
  for (const [name, input] of inputs) {
    const stored = record?.inputs.get(name);
    if (input.kind === "unknown") open.push(name);
    else if (record && stored && matches(stored, input, record.salt)) continue;
    const after = shownText(input);
    changes.push({ name, before: before(stored, after), after });
  }
  const gone = [...(record?.inputs.keys() ?? [])].filter(
    (name) => !inputs.has(name) && !open.some((prefix) => name.startsWith(prefix)),
  );
  for (const name of gone.sort(compareText))
    changes.push({ name, before: before(record?.inputs.get(name), undefined), after: undefined });
  return { changes, differs: changes.length > open.length || (open.length > 0 && "maybe") };
}
