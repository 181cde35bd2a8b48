// Options that came with Terraform 1.16 and 1.17 and OpenTofu 1.12. No binary of them is at hand.
import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";

const messages = (text: string) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const types = (text: string) => messages(text).map(({ type }) => type);

test("-minimal-refresh reads only the objects that would change", async () => {
  const here = await project({
    "main.tf": `
      variable "value" { default = "1" }
      variable "spares" { default = 1 }
      resource "fake_thing" "still" { name = "still" }
      resource "fake_thing" "spare" {
        count = var.spares
        name  = "spare"
      }
      resource "fake_thing" "edited" {
        name  = "edited"
        value = var.value
      }`,
  });
  await withFakeProvider(here);
  await here.apply();
  const { stdout, updated, deleted } = await here.apply({ value: "2", spares: 0 }, "-minimal-refresh");
  expect(stdout.match(/^\S+(?=: Refreshing)/gm)).toEqual(["fake_thing.edited"]);
  expect([updated, deleted]).toEqual([["fake_thing.edited"], ["fake_thing.spare[0]"]]);
  expect((await here.run("plan -minimal-refresh -refresh=false")).stderr).toContain("Incompatible options");
  expect((await here.destroy({}, "-minimal-refresh", "-suppress-forget-errors")).stdout).not.toContain("Refreshing");
});

test("-json-into writes what -json would print, beside the text", async () => {
  const here = await project({ "main.tf": 'resource "terraform_data" "a" {}\noutput "o" { value = 1 }' });
  for (const command of ["init", "plan"]) {
    const { stdout } = await here.ok(`${command} -json-into=log`);
    expect(stdout).not.toContain("@level");
    expect(types(here.read("log"))).toEqual(types((await here.ok(`${command} -json`)).stdout));
  }
  expect((await here.apply({}, "-json-into=applied")).created).toEqual(["terraform_data.a"]);
  expect(types(here.read("applied")).slice(-4)).toEqual(["apply_start", "apply_complete", "change_summary", "outputs"]);
  expect(statSync(here.path("applied")).mode & 0o777).toBe(0o600);
  expect((await here.ok("output -json-into=log")).stdout).toBe("o = 1\n");
  expect(JSON.parse(here.read("log")).o.value).toBe(1);
  const failed = await here.run("plan -json-into=log -target=[");
  expect([failed.code, failed.stderr.match(/Invalid target/g)?.length, types(here.read("log"))]).toEqual([
    1,
    1,
    ["version", "diagnostic"],
  ]);
  expect((await here.run("plan -json -json-into=log")).stderr).toContain("Incompatible options");
  expect((await here.run("plan -json-into=absent/log")).stderr).toContain("Cannot write the file");
});

test("the commands on state and workspaces print JSON", async () => {
  const here = await project({ "main.tf": 'resource "terraform_data" "a" { input = "x" }' });
  await here.apply();
  const json = async (command: string) => JSON.parse((await here.ok(command)).stdout);
  const { resource, values } = await json("state show -json terraform_data.a");
  expect(resource).toEqual((await json("show -json")).values.root_module.resources[0]);
  expect(values.root_module.resources).toEqual([resource]);
  expect(messages((await here.ok("state ls -json")).stdout)[1]).toMatchObject({
    type: "resource_address",
    "@message": "terraform_data.a",
  });
  const refused = await here.run("taint -json terraform_data.b");
  expect([refused.code, refused.stderr, types(refused.stdout)]).toEqual([1, "", ["version", "diagnostic"]]);
  expect(messages((await here.ok("workspace new -json next")).stdout)[1]["@message"]).toContain('"next"');
  expect((await json("workspace list -json")).workspaces).toEqual([
    { name: "default" },
    { name: "next", is_current: true },
  ]);
  expect((await json("version -json")).format_version).toBe("1.0");
});

test("console -scope evaluates inside a module instance", async () => {
  const here = await project({
    "main.tf": 'module "m" {\nsource = "./m"\ncount = 2\nn = count.index\n}',
    "m/main.tf": 'variable "n" {}\nlocals { twice = var.n * 2 }',
  });
  const ask = (scope: string) => here.run(["console", "-lock=false", `-scope=${scope}`], { input: "local.twice\n" });
  expect((await ask("module.m[1]")).stdout).toBe("2\n");
  expect((await ask("module.m[2]")).stderr).toContain("Invalid scope");
});
