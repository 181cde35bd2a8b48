import { expect, test } from "vitest";
import { project } from "../../rig/project.ts";
import { differential, logged, main } from "../harness.ts";

const pair = (a: string, b: string) =>
  main(`
    variable "v" { default = 1 }
    resource "terraform_data" "a" {
      triggers_replace = var.v
      ${a}
      ${logged("a")}
    }
    resource "terraform_data" "b" {
      triggers_replace = terraform_data.a.id
      ${b}
      ${logged("b")}
    }`);

const FIRST = "lifecycle { create_before_destroy = true }";

/** Removes a resource from a module that stands between two others, and plans a part of that. */
const removedFromModule = (flag: string) => [
  {
    files: {
      "m/main.tf": `resource "terraform_data" "gone" {}`,
      ...main(`
        resource "terraform_data" "first" {}
        resource "terraform_data" "apart" {}
        module "m" {
          source     = "./m"
          depends_on = [terraform_data.first]
        }
        resource "terraform_data" "last" { depends_on = [module.m] }`),
    },
  },
  { files: { "m/main.tf": "locals {}" }, flags: [flag] },
];

differential("the lifecycle of a resource", {
  "create, replace and destroy in order": [
    { files: pair("", ""), ordered: true },
    { vars: { v: 2 }, ordered: true },
    { flags: ["-destroy"], ordered: true },
  ],
  "create_before_destroy spreads to dependencies": [
    { files: pair("", FIRST) },
    { vars: { v: 2 }, ordered: true },
    { files: pair(FIRST, ""), vars: { v: 3 }, ordered: true },
  ],
  "a failed successor leaves a deposed object": [
    {
      files: main(`
        variable "status" { default = 0 }
        resource "terraform_data" "a" {
          triggers_replace = var.status
          provisioner "local-exec" { command = "exit \${var.status}" }
          ${FIRST}
        }`),
    },
    { vars: { status: 1 }, fails: "apply" },
    { command: ["show", "-json"] },
    {},
  ],
  "taint, and deletes that fail": [
    {
      files: main(`
        resource "terraform_data" "a" {
          count = 2
          provisioner "local-exec" {
            when    = destroy
            command = "echo \${count.index} >> effects.log; test -f allowed"
          }
        }`),
    },
    { command: ["taint", "terraform_data.a[0]"] },
    { flags: ["-replace=terraform_data.a[1]"], fails: "apply" },
    { command: ["taint", "terraform_data.a[0]"] },
    { command: ["untaint", "terraform_data.a[0]"] },
    { files: { allowed: "" }, flags: ["-destroy"] },
  ],
  "a failed provisioner taints, and holds back only what depends on it": [
    {
      files: main(`
        resource "terraform_data" "bad" {
          provisioner "local-exec" { command = "test -f mended" }
        }
        resource "terraform_data" "tolerant" {
          provisioner "local-exec" {
            command    = "false"
            on_failure = continue
          }
        }
        resource "terraform_data" "after" { input = terraform_data.bad.id }
        output "bad" { value = terraform_data.bad.id }
        output "tolerant" { value = terraform_data.tolerant.id }`),
      fails: "apply",
    },
    { files: { mended: "" } },
  ],
  "growing a count plans only the new node and step": [
    {
      files: main(`
        variable "n" { default = 2 }
        resource "terraform_data" "node" { count = var.n }
        resource "null_resource" "step" {
          count    = var.n
          triggers = { node = element(terraform_data.node[*].id, count.index) }
        }`),
    },
    { vars: { n: 3 } },
    { vars: { n: 1 }, mode: "direct" },
  ],
  ignore_changes: [
    {
      files: main(`
        variable "v" { default = "1" }
        variable "t" { default = 1 }
        resource "terraform_data" "all" {
          input = var.v
          lifecycle { ignore_changes = all }
        }
        resource "terraform_data" "replaced" {
          input            = var.v
          triggers_replace = var.t
          lifecycle { ignore_changes = [input] }
        }
        resource "terraform_data" "deep" {
          input = { kept = var.v, list = [var.v, var.v], map = tomap({ (var.v) = "x", same = var.v }) }
          lifecycle { ignore_changes = [input.kept, input.list[1], input.map["1"], input.map["2"]] }
        }
        resource "terraform_data" "indexed_object" {
          input = { a = var.v, b = var.v }
          lifecycle { ignore_changes = [input["a"]] }
        }
        resource "null_resource" "key" {
          triggers = { a = var.v, b = var.t }
          lifecycle { ignore_changes = [triggers["a"]] }
        }
        resource "null_resource" "dotted_key" {
          triggers = { a = var.v }
          lifecycle { ignore_changes = [triggers.a] }
        }`),
    },
    { vars: { v: "2" } },
    { vars: { v: "2", t: 2 } },
  ],
  prevent_destroy: [
    {
      files: main(`
        variable "n" { default = 2 }
        resource "terraform_data" "a" {
          count = var.n
          lifecycle { prevent_destroy = true }
        }`),
    },
    { flags: ["-destroy"], fails: "plan" },
    { flags: ["-replace=terraform_data.a[0]"], fails: "plan" },
    { vars: { n: 1 }, fails: "plan" },
    { files: main("") },
  ],
  replace_triggered_by: [
    {
      files: main(`
        variable "v" {
          type    = list(number)
          default = [1, 1]
        }
        resource "terraform_data" "source" {
          count = 2
          input = var.v[count.index]
        }
        resource "terraform_data" "whole" {
          count = var.v[1]
          lifecycle { replace_triggered_by = [terraform_data.source] }
        }
        resource "terraform_data" "own" {
          count = 2
          lifecycle { replace_triggered_by = [terraform_data.source[count.index]] }
        }
        resource "terraform_data" "by_id" {
          lifecycle { replace_triggered_by = [terraform_data.source[1].id] }
        }
        resource "terraform_data" "by_output" {
          lifecycle { replace_triggered_by = [terraform_data.source[1].output] }
        }`),
    },
    { vars: { v: [1, 2] } },
    { vars: { v: [1, 2] }, flags: ["-replace=terraform_data.source[1]"] },
  ],
  "changing the kind of repetition": [
    {
      files: main(`
        resource "terraform_data" "a" { count = 2 }
        resource "terraform_data" "b" { for_each = { x = 1 } }
        resource "terraform_data" "c" {}`),
    },
    {
      files: main(`
        resource "terraform_data" "a" {}
        resource "terraform_data" "b" { count = 1 }
        resource "terraform_data" "c" { for_each = { x = 1 } }`),
    },
  ],
  "an update that turns out to be none": [
    {
      files: main(`
        variable "v" { default = 1 }
        resource "terraform_data" "a" {
          input            = "same"
          triggers_replace = var.v
        }
        resource "terraform_data" "b" { input = terraform_data.a.output }`),
    },
    { vars: { v: 2 } },
  ],
  "lifecycle enabled": [
    {
      files: main(`
        variable "on" { default = true }
        resource "terraform_data" "a" {
          lifecycle { enabled = var.on }
        }
        output "present" { value = terraform_data.a != null }`),
    },
    { vars: { on: false } },
  ],
  "-target, -exclude and -refresh-only": [
    {
      files: main(`
        variable "v" { default = 1 }
        resource "terraform_data" "a" {
          count = 2
          input = var.v
        }
        resource "terraform_data" "b" { input = terraform_data.a[0].output }
        resource "terraform_data" "c" { input = var.v }
        output "b" { value = terraform_data.b.output }
        output "c" { value = terraform_data.c.output }
        output "v" { value = var.v }`),
      flags: ["-target=terraform_data.a[1]"],
    },
    { flags: ["-target=terraform_data.b"] },
    { flags: ["-exclude=terraform_data.a"], vars: { v: 2 } },
    { flags: ["-refresh-only"], vars: { v: 3 } },
    {
      files: main(
        `resource "terraform_data" "a" { count = 2 }\nresource "terraform_data" "b" { input = terraform_data.a[0].id }`,
      ),
    },
    { flags: ["-destroy", "-target=terraform_data.a[0]"] },
  ],
  "a removed resource is left out with what its module waits for": removedFromModule("-exclude=terraform_data.first"),
  "a removed resource is left out with what waits for its module": removedFromModule(
    "-exclude=module.m.terraform_data.gone",
  ),
  "a removed resource is taken with what its module waits for": removedFromModule(
    "-target=module.m.terraform_data.gone",
  ),
  "a removed resource is taken with what waits for its module": {
    steps: removedFromModule("-target=terraform_data.last"),
    // OpenTofu plans the delete and then does not make it.
    allow(observed) {
      const gone = "module.m.terraform_data.gone";
      if (!observed.plan.resource_changes.some(({ change }) => change.actions[0] === "delete")) return;
      observed.operations = observed.operations?.filter((operation) => operation !== `Destruction ${gone}`);
      observed.state.resources = observed.state.resources.filter(({ name }) => name !== "gone");
    },
  },
  "a move shows in a refresh, and its old address is a fair target": [
    { files: main(`resource "terraform_data" "a" {}`) },
    {
      files: main(`resource "terraform_data" "b" {}\nmoved {\nfrom = terraform_data.a\nto = terraform_data.b\n}`),
      flags: ["-target=terraform_data.a", "-target=terraform_data.b"],
      mode: "plan",
      hides: ["matches nothing"],
    },
    {
      flags: ["-refresh-only"],
      empty: true,
      says: ["terraform_data.a has moved to terraform_data.b"],
      hides: ["No changes"],
    },
  ],
  "an object whose chain of moves is blocked stays at its own address": [
    { files: main(`resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}`) },
    {
      files: main(`
        resource "terraform_data" "c" {}
        moved {
          from = terraform_data.b
          to   = terraform_data.c
        }
        moved {
          from = terraform_data.a
          to   = terraform_data.b
        }`),
      says: ["Unresolved resource instance address changes"],
    },
  ],
  "drift in the stored object": [
    { files: main(`resource "terraform_data" "a" { input = "wanted" }`) },
    {
      tamper(state) {
        const { attributes } = state.resources[0].instances[0];
        attributes.input.value = "changed";
        attributes.dropped_long_ago = 1;
      },
      flags: ["-refresh=false"],
    },
    {
      tamper(state) {
        state.resources[0].instances[0].schema_version = 7;
      },
      fails: "plan",
    },
  ],
});

// Both stock tools report a cycle here, so there is nothing to compare with.
test("a create-before-destroy dependent is deleted before the dependency that is being replaced", async () => {
  const folder = await project(pair("", FIRST));
  await folder.apply();
  folder.write(main(`resource "terraform_data" "a" { triggers_replace = 2 }`));
  const { created, deleted } = await folder.apply();
  expect({ created, deleted }).toEqual({
    created: ["terraform_data.a"],
    deleted: ["terraform_data.b", "terraform_data.a"],
  });
});
