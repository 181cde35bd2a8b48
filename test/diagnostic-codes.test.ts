import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const SOURCE = fileURLToPath(new URL("../src", import.meta.url));
const READS_WORDING =
  /\bsummary\s*[!=]==|[!=]==\s*[\w?.]*\bsummary\b|\bsummary\??\.(?:includes|startsWith|endsWith|match)\(|\.(?:test|exec|includes)\([\w?.[\]]*\b(?:summary|detail)\b/;

test("no source tells a diagnostic by its wording", () => {
  const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  const lines = files.flatMap((file) =>
    readFileSync(join(SOURCE, file), "utf8")
      .split("\n")
      .map((text, index) => `${file}:${index + 1}: ${text.trim()}`),
  );
  expect(lines.filter((line) => READS_WORDING.test(line))).toEqual([]);
});

test.each([
  'problem.summary === "Damaged state"',
  "SUMMARY !== problem?.summary",
  "REFUSALS.test(summary)",
  "summaries.includes(cause.diagnostics[0]?.summary)",
  'summary.startsWith("Reference")',
])("the search finds %s", (line) => {
  expect(line).toMatch(READS_WORDING);
});
