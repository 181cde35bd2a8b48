import { listValue, objectValue, stringValue } from "../../values/construct.ts";
import { objectType, STRING } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";

/** RFC 4180 as Go reads it: a header line, no stray quotes, and blank lines skipped. */
export function decodeCsv(source: string): Value {
  const [header, ...rows] = records(source.replace(/\r(?=\n|$)/g, ""));
  if (!header) throw new FunctionError("the CSV has no header line");
  if (new Set(header).size < header.length) throw new FunctionError("two columns of the CSV have the same name");
  return listValue(
    objectType(header.map((name) => [name.normalize(), STRING])),
    rows.map((row) => objectValue(header.map((name, column) => [name, stringValue(row[column] ?? "")]))),
  );
}

function records(text: string): string[][] {
  const field = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))(,|\n|$)/y;
  const invalid = (offset: number, problem: string): FunctionError =>
    new FunctionError(`line ${text.slice(0, offset).split("\n").length} of the CSV has ${problem}`);
  const found: string[][] = [];
  while (field.lastIndex < text.length) {
    const start = field.lastIndex;
    if (text[start] === "\n") {
      field.lastIndex++;
      continue;
    }
    const record: string[] = [];
    for (let more = true; more; ) {
      const offset = field.lastIndex;
      const match = field.exec(text);
      if (!match) throw invalid(offset, "a stray or unclosed quote");
      record.push(match[1]?.replaceAll('""', '"') ?? match[2] ?? "");
      more = match[3] === ",";
    }
    const expected = (found[0] ?? record).length;
    if (record.length !== expected) throw invalid(start, `${record.length} fields instead of ${expected}`);
    found.push(record);
  }
  return found;
}
