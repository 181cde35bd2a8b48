import { expect, test } from "vitest";
import { apply, formatDiagnostics } from "../../src/index.ts";
import { project } from "../rig/project.ts";

test.each([
  ["parallelism", 0],
  ["parallelism", Number.NaN],
  ["runParallelism", -1],
])("an apply with %s of %d is refused, and does not pass for one with nothing to do", async (name, limit) => {
  const here = await project({ "main.tf": 'resource "terraform_data" "a" {}' });
  const result = await apply({ directory: here.dir, environment: here.environment(), [name]: limit });
  expect(result.status).toBe("not-started");
  expect(formatDiagnostics(result.diagnostics)).toContain(`${name} must be 1 or more`);
});
