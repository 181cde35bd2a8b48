import { inspect } from "node:util";
import { expect, test } from "vitest";
import { apply, formatDiagnostics, formatPlan, plan, planJson, validate, verify } from "../../src/index.ts";
import { project } from "../rig/project.ts";

async function optionsFor(text: string) {
  const here = await project({ "main.tf": text });
  return { here, options: { directory: here.dir, environment: here.environment() } };
}

test("planJson gives what show -json prints, for a new plan and for a saved one", async () => {
  const { here, options } = await optionsFor(`
    resource "terraform_data" "node" { input = { size = 1.5, tags = ["a"] } }
    provisioner "local-exec" "greet" {
      resource = terraform_data.node
      command  = "true"
    }`);
  const planned = await plan({ ...options, out: "saved" });
  const shown = JSON.parse((await here.ok("show -json saved")).stdout);
  expect(shown.run_changes).toMatchObject([{ address: "provisioner.greet", action: "run" }]);
  expect(await planJson(planned.plan)).toEqual(shown);
  expect(await planJson((await apply({ ...options, planFile: "saved" })).plan)).toEqual(shown);
});

test("large numbers keep every digit in the plan and in the outputs", async () => {
  const { options } = await optionsFor('output "id" { value = { big = 9007199254740993 } }');
  const result = await apply(options);
  expect(result.outputs.get("id")).toMatchObject({ plain: { big: 9007199254740993n }, sensitive: false });
  expect((await planJson(result.plan)).output_changes).toMatchObject({ id: { after: { big: 9007199254740993n } } });
});

test("a plan from elsewhere is refused, not shown as empty", async () => {
  const planned = await plan((await optionsFor('resource "terraform_data" "a" {}')).options);
  expect(() => formatPlan({ ...planned, plan: structuredClone(planned.plan) })).toThrow("does not come from plan()");
});

test.each(Object.entries({ validate, plan, apply, verify }))(
  "a diagnostic of %s has its line and column, and can be logged without the file",
  async (_name, operation) => {
    const { options } = await optionsFor('locals { password = "hunter2" }\noutput "é" { value = local.pasword }\n');
    const result = await operation(options);
    const location = { file: "main.tf", line: 2, column: 22, endLine: 2, endColumn: 35 };
    expect(result.diagnostics).toMatchObject([{ location }]);
    const copies = [JSON.parse(JSON.stringify(result.diagnostics)), structuredClone(result.diagnostics)];
    for (const logged of [result, ...copies]) expect(inspect(logged, { depth: null })).not.toContain("hunter2");
    for (const copy of copies) expect(formatDiagnostics(copy)).toContain("On main.tf line 2: There is no local value");
    expect(formatDiagnostics(result.diagnostics)).toContain('2: output "é" { value = local.pasword }');
  },
);
