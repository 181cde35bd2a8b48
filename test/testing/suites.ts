import { readFileSync } from "node:fs";
import type { Files, Result } from "../rig/project.ts";

/** A file under suites/ holds a whole project: each of its files follows a line "-- path --". */
export function suiteFiles(name: string): Files {
  const parts = readFileSync(new URL(`suites/${name}.txt`, import.meta.url), "utf8").split(/^-- (.+) --\n/m);
  return Object.fromEntries(parts.flatMap((part, index) => (index % 2 === 1 ? [[part, parts[index + 1]]] : [])));
}

export function messagesOf({ stdout }: Result) {
  return stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const PLACED_ONLY_BY_STEMFORM = ["Cycle in test file", "Invalid import request"];

/** Messages are worded differently, but for what the test's author wrote. */
function diagnosticOf({ severity, summary, detail, range }) {
  const text = summary === "Test assertion failed" ? ` ${summary}: ${detail}` : "";
  const placed = range && !PLACED_ONLY_BY_STEMFORM.includes(summary);
  return `${severity}${placed ? ` at ${range.filename}:${range.start.line}` : ""}${text}`;
}

/** Random ids and the wording of schemas differ. */
function subjectOf({ provider_schemas, ...rest }) {
  const text = JSON.stringify(rest).replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, "ID");
  return { ...JSON.parse(text), providers: Object.keys(provider_schemas) };
}

/** A stream by test file, without times and without the reminders that a slow block is still at work. */
export function eventsByFile(result: Result) {
  const files: Record<string, unknown[]> = {};
  const seen = new Set<string>();
  for (const message of messagesOf(result)) {
    const { "@timestamp": _time, "@testfile": file = "", ...event } = message;
    if (event.type === "version" || event.test_run?.elapsed > 0) continue;
    for (const type of ["test_plan", "test_state"]) if (event[type]) event[type] = subjectOf(event[type]);
    if (event.type === "diagnostic") {
      // Terraform repeats some, and Stemform reports each once.
      const key = JSON.stringify([file, event["@testrun"], event.diagnostic]);
      if (seen.has(key)) continue;
      seen.add(key);
      event.diagnostic = diagnosticOf(event.diagnostic);
      delete event["@message"];
    }
    if (event.type === "test_cleanup") {
      delete event.test_cleanup.state_file;
      delete event["@message"];
    }
    files[file] = [...(files[file] ?? []), event];
  }
  return files;
}
