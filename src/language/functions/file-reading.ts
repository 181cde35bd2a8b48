import { posix } from "node:path";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { quote } from "../../values/quote.ts";
import type { Type } from "../../values/type.ts";
import type { StringValue, Value } from "../../values/value.ts";
import { type FileAccess, type FunctionDefinition, FunctionError } from "../function.ts";
import { argumentAt } from "./arguments.ts";
import { utf8Text } from "./bytes.ts";
import { text } from "./signature.ts";

/**
 * A function of one path. The path keeps its marks, so that messages can name it unless it is secret.
 * In OpenTofu only the hashes pass the marks of an unknown path on to their result.
 */
export function fileFunction(
  returns: Type,
  compute: (path: StringValue, files: FileAccess) => Value,
  { marksUnknown = false } = {},
): FunctionDefinition {
  return {
    parameters: [text("path", { allowMarked: true, allowUnknown: marksUnknown })],
    returns,
    neverNull: true,
    call(args, type, { files }) {
      const path = argumentAt(args, 0);
      return withMarks(path.kind === "string" ? compute(path, files) : unknownValue(type), path.marks);
    },
  };
}

export function describePath(path: StringValue): string {
  return path.marks ? "the given path" : quote(path.value);
}

/** Removes `.`, `..` and spare slashes, without looking at the disk. */
export function cleanPath(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/s, "");
}

export function expandHome(path: string, files: FileAccess): string {
  if (!path.startsWith("~")) return path;
  if (!/^~(?:$|[/\\])/.test(path)) throw new FunctionError("another user's home folder cannot be expanded", 0);
  return cleanPath(`${files.homeDirectory}/${path.slice(1)}`);
}

/** Turns a failure of the file system into the function's error. */
export function onDisk<T>(path: StringValue, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if (cause instanceof FunctionError) throw cause;
    throw new FunctionError(`cannot read ${describePath(path)}${path.marks ? "" : `: ${messageOf(cause)}`}`, 0);
  }
}

export function readFile(path: StringValue, files: FileAccess): Uint8Array {
  return onDisk(path, () => files.read(cleanPath(expandHome(path.value, files))) ?? noFile(path));
}

/** Hands the file to `take` piece by piece, so that its size does not matter. */
export function readInChunks(path: StringValue, files: FileAccess, take: (chunk: Uint8Array) => void): void {
  onDisk(path, () => {
    for (const chunk of files.chunks(cleanPath(expandHome(path.value, files))) ?? noFile(path)) take(chunk);
  });
}

function noFile(path: StringValue): never {
  throw new FunctionError(
    `there is no file at ${describePath(path)}. The file must exist before the run starts; ` +
      "if a resource creates it, use an attribute of that resource instead",
    0,
  );
}

export function readTextFile(path: StringValue, files: FileAccess): string {
  const bytes = readFile(path, files);
  const content = utf8Text(bytes);
  if (content !== undefined) return content;
  const isUtf16 = (bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] === 0xfe && bytes[1] === 0xff);
  const problem = isUtf16 ? "is UTF-16; save it as UTF-8" : "is not UTF-8 text; read a binary file with filebase64";
  throw new FunctionError(`${describePath(path)} ${problem}`, 0);
}
