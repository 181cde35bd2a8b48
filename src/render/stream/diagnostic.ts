import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { positionAt, type Range } from "../../diagnostics/range.ts";
import { snippetOf } from "../snippet.ts";
import type { Message } from "./message.ts";

export function diagnosticMessage(diagnostic: Diagnostic): Message {
  const [level, word] =
    diagnostic.severity === "error" ? (["error", "Error"] as const) : (["warn", "Warning"] as const);
  const fields = { diagnostic: diagnosticJson(diagnostic) };
  return { type: "diagnostic", level, text: `${word}: ${diagnostic.summary}`, fields };
}

/** In the format of Terraform's `validate -json` and `-json` streams, which counts in bytes. */
export function diagnosticJson({ severity, summary, detail, address, range, values = [] }: Diagnostic): object {
  if (!range) return { severity, summary, detail, address };
  const { context, code, firstLine, start, end } = snippetOf(range);
  return {
    severity,
    summary,
    detail,
    address,
    range: { filename: range.file.name, start: position(range, range.start), end: position(range, range.end) },
    snippet: {
      context: context ?? null,
      code,
      start_line: firstLine,
      highlight_start_offset: Buffer.byteLength(code.slice(0, start)),
      highlight_end_offset: Buffer.byteLength(code.slice(0, end)),
      values: values.map(({ traversal, statement }) => ({ traversal, statement })),
    },
  };
}

function position({ file }: Range, offset: number): object {
  return { ...positionAt(file, offset), byte: Buffer.byteLength(file.text.slice(0, offset)) };
}
