import { expect, test } from "vitest";
import { project } from "../rig/project.ts";

const caller = (source: string) => `variable "zones" { default = ["a", "b"] }
module "m" {
  source = "${source}"
  l      = ["\${var.zones}"]
}
output "n" { value = "\${module.m.n}" }
`;
const called = (type: string) => `variable "l" { type = ${type} }\noutput "n" { value = "\${length(var.l)}" }\n`;

test.each(['"list"', "list(string)"])("a list in brackets is flat for a variable of type %s", async (type) => {
  const old = await project({ "main.tf": caller("./a"), "a/main.tf": called(type) });
  expect((await old.apply()).stdout).toContain("for a flat list (main.tf");
  expect(await old.outputs()).toEqual({ n: 2 });
  // The module is rewritten before its caller.
  await old.ok("fmt -upgrade a .");
  expect(old.read("main.tf")).toContain("l      = var.zones");
  expect((await old.ok("plan -detailed-exitcode")).stdout).not.toContain("Warning");
});

test("for list(any) it stays nested, and the upgrade names it", async () => {
  const site = await project({ "main.tf": caller("./a"), "a/main.tf": called("list(any)") });
  await site.apply();
  expect(await site.outputs()).toEqual({ n: 1 });
  expect((await site.ok("fmt -upgrade")).stderr).toMatch(/flattening by hand[\s\S]*main\.tf line 4/);
  expect(site.read("main.tf")).toContain('["${var.zones}"]');
});

test("a list that is not known until apply is flattened then", async () => {
  const main = caller("./a").replace("var.zones}", "terraform_data.z.output}");
  const old = await project({
    "main.tf": `${main}resource "terraform_data" "z" { input = var.zones }`,
    "a/main.tf": called('"list"'),
  });
  await old.apply();
  expect(await old.outputs()).toEqual({ n: 2 });
});

test("a variable that is true or false counts as 1 or 0, before and after the upgrade", async () => {
  const old = await project({
    "main.tf": 'variable "on" { default = true }\nresource "terraform_data" "a" { count = "${var.on}" }\n',
  });
  expect((await old.apply()).stdout).toContain("true or false as a count");
  expect((await old.apply({ on: "false" })).deleted).toEqual(["terraform_data.a[0]"]);
  await old.ok("fmt -upgrade");
  expect(old.read("main.tf")).toContain("count = var.on ? 1 : 0");
});

test("a try that only Terraform 0.11's forms let succeed keeps their meaning, also after the upgrade", async () => {
  const site = await project({
    "main.tf": `resource "terraform_data" "a" {
  count = 1
  input = "first"
}
output "today" { value = [try(list("a"), "fallback"), can(map("a", "b"))] }
output "old" { value = [try({}.a, list("b")), try(list("c"), list()), try(terraform_data.a.input, "fallback")] }
`,
  });
  const { stdout } = await site.apply();
  expect(stdout).toContain("list() and map() (main.tf:6)");
  expect(stdout).toContain("without an index (main.tf:6)");
  expect(await site.outputs()).toEqual({ today: ["fallback", false], old: [["b"], ["c"], "first"] });
  await site.ok("fmt -upgrade");
  expect((await site.ok("plan -detailed-exitcode")).stdout).not.toContain("Warning");
});
