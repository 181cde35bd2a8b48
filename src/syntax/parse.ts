import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import { Cursor, type Locate } from "./cursor.ts";
import { isJsonFile, jsonBody } from "./json-body.ts";
import { BodyParser } from "./parse-body.ts";
import { parseJsonFile } from "./parse-json.ts";
import { parseText } from "./parse-text.ts";
import { type Repeat, reportRepeats } from "./repeats.ts";
import { scan } from "./scanner.ts";
import type { Body, Expression } from "./tree.ts";

/** Reports every error that it can find, and returns what could be read. */
export function parseFile(file: SourceFile, diagnostics: Diagnostics, json = isJsonFile(file)): Body {
  if (json) return jsonBody(parseJsonFile(file, diagnostics), diagnostics);
  const { body, repeats } = parseWithRepeats(file, diagnostics);
  reportRepeats(repeats, body, diagnostics);
  return body;
}

/** A file in native syntax, and the arguments that it sets twice, which are left for the caller to report. */
export function parseWithRepeats(
  file: SourceFile,
  diagnostics: Diagnostics,
): { body: Body; repeats: readonly Repeat[] } {
  const parser = new BodyParser(new Cursor(file.text, scan(file.text), within(file), diagnostics));
  return { body: parser.readBody(), repeats: parser.repeats };
}

export function parseExpression(file: SourceFile, diagnostics: Diagnostics): Expression {
  return parseText("expression", file.text, within(file), diagnostics);
}

export function parseTemplate(file: SourceFile, diagnostics: Diagnostics): Expression {
  return parseText("template", file.text, within(file), diagnostics);
}

function within(file: SourceFile): Locate {
  return (start, end) => ({ file, start, end });
}
