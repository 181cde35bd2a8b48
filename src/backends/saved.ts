import { join } from "node:path";
import { TERRAFORM_VERSION } from "../config/version.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { Fields, ShapeError } from "../state/fields.ts";
import { NULL, objectValue, stringValue, tupleValue } from "../values/construct.ts";
import { type Json, JsonError, parseJson, stringifyJson } from "../values/json.ts";
import { impliedValue, valueToJson } from "../values/json-codec.ts";
import { sortKey } from "../values/set-order.ts";
import type { Value } from "../values/value.ts";
import { type Arguments, argumentsOf, isNested, type StockTool } from "./arguments.ts";
import { crc32 } from "./digest.ts";
import { readText, replaceFile } from "./durable-file.ts";
import { type BackendChoice, chooseBackend, givenIn } from "./settings.ts";

/** What `init`, of any of the three tools, left in `.terraform/terraform.tfstate`. */
export interface SavedBackend {
  readonly type: string;
  /** The block's arguments together with those of `-backend-config`. */
  readonly config: ReadonlyMap<string, Json>;
  /** Of the block alone. */
  readonly hash: number;
}

/** The argument names that a hash covers, as the keys of a configuration in which all may be null. */
type Layout = ReadonlyMap<string, Json>;

function pathIn(dataDirectory: string): string {
  return join(dataDirectory, "terraform.tfstate");
}

export function readSavedBackend(dataDirectory: string): SavedBackend | undefined {
  const path = pathIn(dataDirectory);
  const text = readText(path)?.trim();
  if (!text) return undefined;
  try {
    const file = new Fields(parseJson(text), "the top level");
    const backend = file.child("backend");
    if (file.raw("state_store") !== undefined) return { type: "state_store", config: new Map(), hash: 0 };
    if (!backend?.text("type")) return undefined;
    const hash = backend.optionalNumber("hash") ?? 0;
    return { type: backend.text("type"), config: new Map(backend.entries("config")), hash };
  } catch (cause) {
    if (!(cause instanceof ShapeError || cause instanceof JsonError)) throw cause;
    return fail("Damaged backend record", `${path} cannot be read. Run "stemform init -reconfigure" to write it anew.`);
  }
}

export function savedChoice({ type, config }: SavedBackend): BackendChoice {
  return chooseBackend(type, givenIn(impliedValue(new Map(config))));
}

/** Only the arguments that are set go in, because each stock tool rejects names that only the other has. */
export async function saveBackend(
  dataDirectory: string,
  saved: { readonly block: BackendChoice; readonly choice: BackendChoice; readonly tool: StockTool } | undefined,
): Promise<void> {
  const backend = saved && {
    type: saved.choice.type,
    config: configJson(saved.choice),
    hash: hashOf(saved.block, layoutFor(argumentsOf(saved.block.type), toolFor(saved.choice) ?? saved.tool)),
  };
  const text = stringifyJson({ version: 3, terraform_version: TERRAFORM_VERSION, backend }, "  ");
  await replaceFile(pathIn(dataDirectory), `${text}\n`);
}

/** Whether the `backend` block is as it was at init. */
export function blockUnchanged(block: BackendChoice, saved: SavedBackend): boolean {
  if (block.type !== saved.type) return false;
  // A stock tool lists every argument that its version has, which is just what its hash covers.
  const known = argumentsOf(block.type);
  const layouts = [saved.config, layoutFor(known, "terraform"), layoutFor(known, "tofu")];
  return layouts.some((layout) => covers(layout, block.values) && hashOf(block, layout) === saved.hash);
}

export function sameChoice(left: BackendChoice, right: BackendChoice): boolean {
  return left.type === right.type && stringifyJson(configJson(left)) === stringifyJson(configJson(right));
}

function configJson({ values }: BackendChoice): Json {
  const object = objectValue(values);
  return valueToJson(object, object.type);
}

function toolFor({ type, values }: BackendChoice): StockTool | undefined {
  const known = argumentsOf(type);
  return [...values.keys()].map((name) => known.get(name)?.only).find((only) => only !== undefined && only !== "later");
}

function layoutFor(known: Arguments, tool: StockTool): Map<string, Json> {
  return new Map(
    [...known]
      .filter(([, { only }]) => (only ?? tool) === tool)
      .map(([name, { shape }]) => [name, isNested(shape) ? layoutFor(shape, tool) : null]),
  );
}

function covers(layout: Layout, values: ReadonlyMap<string, Value>): boolean {
  return [...values.keys()].every((name) => layout.has(name));
}

function hashOf({ type, values }: BackendChoice, layout: Layout): number {
  return crc32(sortKey(tupleValue([stringValue(type), filledOut(values, layout)])));
}

function filledOut(values: ReadonlyMap<string, Value>, layout: Layout): Value {
  const unset = [...layout.keys()].map((name): [string, Value] => [name, NULL]);
  const set = [...values].map(([name, value]): [string, Value] => {
    const inner = layout.get(name);
    return [name, value.kind === "object" && inner instanceof Map ? filledOut(value.entries, inner) : value];
  });
  return objectValue([...unset, ...set]);
}
