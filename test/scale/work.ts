import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../rig/project.ts";

interface Coverage {
  result: { url: string; functions: { functionName: string; ranges: { count: number }[] }[] }[];
}

/**
 * A command that lasts a second writes a snapshot on the way, and lays out instances that a quicker one never does.
 * That is linear, but it counts for every character. Laying out too often still shows in the callers.
 */
const LAYOUT = /^(indentJson|stringEnd|lineBreak)\d*$/;

/** How many blocks of our own code a command executes, as V8 counts them. Unlike time, that is the same every run. */
export async function workOf(folder: Project, command: string): Promise<{ work: number; stdout: string }> {
  const counts = folder.path("counts");
  folder.write({ counts: null });
  const { stdout } = await folder.ok(command, { env: { NODE_V8_COVERAGE: counts, STEMFORM_DEBUG: "1" } });
  const work = readdirSync(counts)
    .flatMap((name) => (JSON.parse(readFileSync(join(counts, name), "utf8")) as Coverage).result)
    .filter(({ url }) => url.includes("/dist/cli"))
    .flatMap(({ functions }) => functions)
    .flatMap(({ functionName, ranges }) => (LAYOUT.test(functionName) ? [] : ranges))
    .reduce((sum, { count }) => sum + count, 0);
  return { work, stdout };
}
