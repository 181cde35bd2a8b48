import { formatInstance } from "../addresses/address.ts";
import { isMapping, isSequence, type Value } from "../values/value.ts";
import type { StateChange } from "./edit.ts";
import { storedBytes } from "./format.ts";
import { indentJson } from "./json-layout.ts";
import type { State, StoredOutput } from "./model.ts";
import { outputsText } from "./results-codec.ts";

export const MEBIBYTE = 2 ** 20;

/**
 * A state is read and written as one string, which Node limits to 512 MiB. It may grow only to this, which leaves room
 * for the results of operations that are under way when it gets there.
 */
export const MAX_STATE_BYTES = 450 * MEBIBYTE;

/** The size of a state's file, less the few lines around each resource. */
export function stateBytes({ instances, outputs }: State): number {
  let bytes = outputBytes(outputs);
  for (const instance of instances.values()) bytes += storedBytes(instance);
  return bytes;
}

/** What an edit that has not been made yet would add to that. */
export function growthBy(state: State, edit: StateChange): number {
  if (edit.kind === "checks") return 0;
  if (edit.kind === "outputs") return outputBytes(edit.outputs) - outputBytes(state.outputs);
  const old = state.instances.get(formatInstance(edit.kind === "put" ? edit.instance.address : edit.address));
  return (edit.kind === "put" ? storedBytes(edit.instance) : 0) - (old ? storedBytes(old) : 0);
}

const outputSizes = new WeakMap<StoredOutput, number>();

function outputBytes(outputs: ReadonlyMap<string, StoredOutput>): number {
  let bytes = 0;
  for (const [name, output] of outputs) {
    const size = outputSizes.get(output) ?? Buffer.byteLength(indentJson(outputsText(new Map([[name, output]])), 1));
    outputSizes.set(output, size);
    bytes += size;
  }
  return bytes;
}

/** About how much of a state's file a value takes, `depth` levels in. What is not known yet counts as nearly nothing. */
export function estimatedBytes(value: Value, depth: number): number {
  const line = 2 * depth + 2;
  if (value.kind === "string") return line + quotedBytes(value.value);
  let bytes = line + 4;
  if (isSequence(value)) for (const item of value.items) bytes += estimatedBytes(item, depth + 1);
  else if (isMapping(value)) {
    for (const [key, item] of value.entries) bytes += key.length + 4 + estimatedBytes(item, depth + 1);
  }
  return bytes;
}

function quotedBytes(text: string): number {
  let bytes = Buffer.byteLength(text) + 2;
  const escaped = /["\\\n\r\t<>&]/g;
  while (escaped.test(text)) bytes += "<>&".includes(text.charAt(escaped.lastIndex - 1)) ? 5 : 1;
  return bytes;
}
