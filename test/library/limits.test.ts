import { expect, test } from "vitest";
import { apply, formatDiagnostics, plan } from "../../src/index.ts";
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

test("an unknown mode and a missing directory are named", async () => {
  const here = await project({ "main.tf": 'resource "terraform_data" "a" {}' });
  const options = { directory: here.dir, environment: here.environment() };
  const misspelt = await apply({ ...options, mode: "destory" as "destroy" });
  expect([misspelt.status, formatDiagnostics(misspelt.diagnostics)]).toEqual([
    "not-started",
    expect.stringContaining('"destory"'),
  ]);
  const lost = await apply({ ...options, directory: here.path("nope"), mode: "destroy" });
  expect(formatDiagnostics(lost.diagnostics)).toContain(here.path("nope"));
  expect(here.exists("nope")).toBe(false);
});

test.each(["throws", "rejects"])("an onEvent that %s stops the apply in good order", async (way) => {
  const here = await project({
    "main.tf": `
      provisioner "local-exec" "first" { command = "echo hello" }
      provisioner "local-exec" "second" {
        command    = "touch second"
        depends_on = [provisioner.first]
      }`,
  });
  const boom = new Error("boom");
  const applying = apply({
    directory: here.dir,
    environment: here.environment(),
    onEvent({ kind }) {
      if (kind !== "output") return undefined;
      if (way === "throws") throw boom;
      return Promise.reject(boom);
    },
  });
  await expect(applying).rejects.toBe(boom);
  expect(here.exists("second")).toBe(false);
  expect((await here.apply()).ran).toEqual(["provisioner.second"]);
});

test("a saved plan's module source reads files in the given directory", async () => {
  const here = await project({
    "main.tf": 'module "m" { source = file("where") }',
    where: "./inner",
    "inner/main.tf": 'resource "terraform_data" "a" {}',
  });
  const options = { directory: here.dir, environment: here.environment() };
  expect(formatDiagnostics((await plan({ ...options, out: "saved" })).diagnostics)).toBe("");
  expect(formatDiagnostics((await apply({ ...options, planFile: "saved" })).diagnostics)).toBe("");
});
