import { describe, test } from "vitest";
import { enablingCommand, findTool } from "../../scripts/tools.mjs";

const found = new Map<string, string | undefined>();

/**
 * The path of a real program named in scripts/tools.mjs. "plugins" gives the folder for -plugin-dir,
 * "zookeeper" gives zkServer.sh, and `initdb` lies beside "postgres".
 */
export function tool(name: string): string | undefined {
  if (!found.has(name)) found.set(name, findTool(name));
  return found.get(name);
}

/** `needs("tofu")("title", () => ...)`: a `describe` that is skipped without those tools, and fails in CI or a fuzz run. */
export function needs(...names: string[]) {
  const missing = names.filter((name) => !tool(name));
  if (missing.length === 0) return describe;
  const advice = `needs ${missing.join(", ")}: ${[...new Set(missing.map(enablingCommand))].join("; ")}`;
  return ((title: string) =>
    describe(title, () => {
      (process.env.CI || process.env.REQUIRE_TOOLS ? test : test.skip)(advice, () => {
        throw new Error(`"${title}" ${advice}`);
      });
    })) as typeof describe;
}
