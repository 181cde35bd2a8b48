// What Terraform 1.16 and 1.17 and OpenTofu 1.12 and 1.13 added to the language. No binary of them is at hand.
import { expect, test } from "vitest";
import { load } from "../config/load-text.ts";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

const flat = (text: string) => text.replace(/\s+/g, " ");

test("a module imports into its own resources, in each of its instances, unless its caller does", async () => {
  const here = await project({
    "main.tf": `
      module "site" {
        source   = "./site"
        for_each = toset(["a", "b"])
        name     = each.key
      }
      import {
        to = module.site["b"].terraform_data.disk[0]
        id = "from-root"
      }
      output "ids" { value = flatten([for site in module.site : site.ids]) }`,
    "site/main.tf": `
      variable "name" {}
      import {
        for_each = [0, 1]
        to       = terraform_data.disk[each.value]
        id       = "\${var.name}\${each.value}"
      }
      resource "terraform_data" "disk" { count = 2 }
      output "ids" { value = terraform_data.disk[*].id }`,
  });
  expect((await here.apply()).stdout).toContain("4 imported, 0 added");
  expect(await here.outputs()).toEqual({ ids: ["a0", "a1", "from-root", "b1"] });
  here.write({ "site/more.tf": 'import {\nto = terraform_data.absent\nid = "x"\n}' });
  expect(flat((await here.run("plan")).stderr)).toContain(
    "module.site.terraform_data.absent is not in the configuration",
  );
});

test("store keeps an ephemeral value until its version changes, and other objects do not gain the attribute", async () => {
  const files = (settings: string) => ({
    "main.tf": `
      variable "token" { ephemeral = true }
      variable "serial" { default = 1 }
      resource "terraform_data" "kept" {
        store {
          input = var.token
          ${settings}
        }
      }
      resource "terraform_data" "plain" {}
      output "open"  { value = terraform_data.kept.store.output }
      output "plain" { value = keys(terraform_data.plain) }
      output "secret" {
        value     = terraform_data.kept.store.sensitive_output
        sensitive = true
      }`,
  });
  const plain = ["id", "input", "output", "triggers_replace"];
  const here = await project(files("version = var.serial"));
  await here.apply({ token: "first" });
  expect((await here.apply({ token: "second" })).updated).toEqual([]);
  expect(await here.outputs()).toEqual({ open: "first", plain });
  expect((await here.apply({ token: "second", serial: 2 })).updated).toEqual(["terraform_data.kept"]);
  here.write(files("version = var.serial\nsensitive = true"));
  await here.apply({ token: "third", serial: 2 });
  expect(await here.outputs()).toEqual({ secret: "second", plain });
  expect((await here.ok("state show terraform_data.kept")).stdout).toMatch(/sensitive_output += \(sensitive value\)/);
  here.write(files("replace = true"));
  expect((await here.apply({ token: "fourth" })).deleted).toEqual(["terraform_data.kept"]);
  expect((await here.run("plan -detailed-exitcode -var token=fourth")).code).toBe(0);
  expect((await here.destroy({ token: "fifth" })).deleted).toHaveLength(2);
});

test("prevent_destroy may come from a variable, and also guards an instance that is no longer declared", async () => {
  const files = (guard: string) => ({
    "main.tf": `
      variable "guarded" { default = true }
      variable "n" { default = 1 }
      resource "terraform_data" "db" {
        count = var.n
        lifecycle { prevent_destroy = ${guard} }
      }`,
  });
  const here = await project(files("var.guarded"));
  await here.apply();
  const refusal = async () => flat((await here.run("plan -var n=0")).stderr);
  expect(await refusal()).toContain("has prevent_destroy set");
  for (const [guard, message] of [
    ['timestamp() == ""', "is not known while planning"],
    ["sensitive(false)", "neither sensitive nor ephemeral"],
    ["count.index == 0", "Invalid reference in prevent_destroy"],
  ]) {
    here.write(files(guard));
    expect(await refusal()).toContain(message);
  }
  here.write(files("var.guarded"));
  expect((await here.destroy({ guarded: false })).deleted).toEqual(["terraform_data.db[0]"]);
});

test("enabled may test an object that holds a secret for null, and a stored value keeps its mark", async () => {
  const here = await project({
    "main.tf": `
      locals { login = { name = "a", password = sensitive("b") } }
      resource "terraform_data" "user" {
        lifecycle { enabled = local.login != null }
      }
      output "marked" { value = issensitive(local.login != null) }`,
  });
  expect((await here.apply()).created).toEqual(["terraform_data.user"]);
  expect(await here.outputs()).toEqual({ marked: true });
});

test.for([
  ['language {\nedition = tofu2024\ncompatible_with {\nopentofu = ">= 1.12"\nother = ["any"]\n}\n}', undefined],
  ['language {\ncompatible_with {\nopentofu = ">= 1.14"\n}\n}', "Unsupported OpenTofu Core version"],
  ["language {\nedition = tofu2030\n}", 'Invalid "edition" keyword'],
  ["language {\nexperiments = [a]\n}", "Unsupported feature: experiments"],
  ['terraform {\nrequired_providers {\na = { source = "example.com/my_team/a" }\n}\n}', undefined],
])("loading %j", ([text, summary]) => {
  expect(load(text).errors.map((each) => each.summary)).toEqual(summary ? [summary] : []);
});

needs("plugins")("required_providers", () => {
  test("takes its source and version from variables, also in a module and for a saved plan", async () => {
    const here = await project({
      "main.tf": 'variable "wanted" {}\nmodule "m" {\nsource = "./m"\nwanted = var.wanted\n}',
      "m/main.tf": `
        variable "wanted" {}
        locals { owner = "hashicorp" }
        terraform {
          required_providers {
            dice = { source = "\${local.owner}/random", version = var.wanted }
          }
        }
        resource "random_id" "a" {
          provider    = dice
          byte_length = 1
        }`,
    });
    const init = (wanted: string) => here.run(["init", `-plugin-dir=${tool("plugins")}`, `-var=wanted=${wanted}`]);
    expect(flat((await init("< 1")).stderr)).toContain("hashicorp/random");
    expect((await init(">= 3")).code).toBe(0);
    expect(here.read(".terraform.lock.hcl")).toContain('constraints = ">= 3.0.0"');
    await here.ok(["plan", "-out=saved", "-var=wanted=>= 3"]);
    expect((await here.ok("apply saved")).stdout).toContain("1 added");
  });
});

test("a provider gets its planned private data back, and may supply blocks that are not written", async () => {
  const here = await project({
    "main.tf": `
      resource "fake_machine" "plain" { name = "plain" }
      resource "fake_machine" "large" {
        name = "large"
        disk { size = "large" }
      }
      output "id"    { value = fake_machine.plain.id }
      output "disks" { value = [fake_machine.plain.disk[0].size, fake_machine.large.disk[0].size] }`,
  });
  here.env.FAKE_EXTRA_TYPE = "fake_machine";
  await withFakeProvider(here);
  const [, id] = /\+ id += "(.*)"/.exec((await here.ok("plan -out=saved")).stdout.split("Changes to Outputs")[1]) ?? [];
  await here.ok("apply saved");
  expect(await here.outputs()).toEqual({ id, disks: ["default", "large"] });
  expect((await here.run("plan -detailed-exitcode")).code).toBe(0);
});
