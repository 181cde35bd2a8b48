import { unwrapped } from "../../config/graph/attachment.ts";
import type { BlockConfig } from "../../config/model.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Failure } from "../ports/transport.ts";
import { stripControls } from "../secrets/controls.ts";
import type { Arguments } from "./arguments.ts";
import { scriptPaths } from "./commands.ts";

interface Commands {
  readonly config: Pick<BlockConfig, "range" | "body">;
  readonly given: Arguments;
  /** The arguments of each upload. */
  readonly uploads: readonly { readonly given: Arguments }[];
  readonly sensitive: boolean;
}

/** Names the command, script or upload that failed, and finds it in the configuration. */
export function failedCommand(
  { config, given, uploads, sensitive }: Commands,
  { kind, index, line }: Failure,
): { readonly range: Range; readonly name: string | undefined } {
  if (kind === "upload")
    return { range: uploads[index ?? 0]?.given.range("destination") ?? config.range, name: undefined };
  if (index === undefined && !given.has("command")) return { range: config.range, name: undefined };
  const argument = ["inline", "command", "script", "scripts"].find((name) => given.has(name));
  const isScript = argument === "script" || argument === "scripts";
  const failed = (isScript ? scriptPaths(given) : given.strings(argument ?? "inline"))[index ?? 0];
  const place = `${isScript ? "script" : "command"} ${(index ?? 0) + 1}${line === undefined ? "" : `, line ${line}`}`;
  if (sensitive) return { range: config.range, name: place };
  const written = config.body.attributes.find(({ name }) => name === argument)?.expression;
  const list = written && unwrapped(written);
  // Where the list is written out item by item, the item itself can be shown.
  const range =
    (list?.kind === "tuple" &&
      list.items.length === given.strings(argument ?? "").length &&
      list.items[index ?? 0]?.range) ||
    written?.range;
  if (failed?.kind !== "string" || failed.marks) return { range: range ?? config.range, name: place };
  const lines = failed.value.trimEnd().split("\n");
  const text = isScript
    ? `${failed.value}${line === undefined ? "" : `, line ${line}`}`
    : lines.length === 1
      ? lines[0]
      : lines[(line ?? 0) - 1];
  return { range: range ?? config.range, name: text === undefined ? place : stripControls(text.trim()) };
}
