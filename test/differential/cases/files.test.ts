import { differential, main } from "../harness.ts";

const SIX = ["a", "b", "c", "d", "e", "f"];

differential("files, flags and the environment", {
  "JSON configuration": [
    {
      files: {
        "m/main.tf.json": JSON.stringify({ variable: { n: {} }, output: { twice: { value: "${var.n * 2}" } } }),
        "main.tf.json": JSON.stringify({
          "//": "a comment",
          variable: { names: { type: "set(string)", default: ["b", "a"] } },
          locals: { nested: { '${upper("k")}': [1, null, "${length(var.names)}"] } },
          module: { m: { source: "./m", n: 21 } },
          resource: {
            terraform_data: {
              first: { input: "${local.nested}" },
              each: {
                for_each: "${var.names}",
                input: { key: "${each.key}" },
                depends_on: ["terraform_data.first"],
                lifecycle: { ignore_changes: ["input"], create_before_destroy: true },
                provisioner: [{ "local-exec": { command: "echo ${each.key} >> effects.log" } }],
              },
            },
          },
          output: { twice: { value: "${module.m.twice}" } },
        }),
      },
    },
  ],
  "override and .tofu files": [
    {
      files: {
        ...main(`
          variable "v" { default = 1 }
          locals {
            kept    = "base"
            changed = "base"
          }
          resource "terraform_data" "a" {
            input            = [var.v, local.kept, local.changed]
            triggers_replace = "base"
            provisioner "local-exec" { command = "echo base >> effects.log" }
          }`),
        "override.tf": `
          variable "v" { type = string }
          locals { changed = "override" }
          resource "terraform_data" "a" {
            count = 1
            provisioner "local-exec" { command = "echo override >> effects.log" }
            lifecycle { create_before_destroy = true }
          }`,
        "z_override.tf.json": JSON.stringify({ resource: { terraform_data: { a: { triggers_replace: "json" } } } }),
        "which.tf": `output "which" { value = "tf" }`,
        "which.tofu": `output "which" { value = "tofu" }`,
        ".hidden.tf": "not read",
      },
    },
    { files: { "b_override.tf": `resource "terraform_data" "nothing" {}` }, fails: "plan" },
  ],
  "where variables come from": [
    {
      files: {
        ...main(`${SIX.map((name) => `variable "${name}" { default = "default" }`).join("\n")}
          variable "list" { type = list(number) }
          variable "text" {}
          output "all" { value = [${SIX.map((name) => `var.${name}`)}, var.list, var.text] }`),
        "terraform.tfvars": 'b = "tfvars"\nc = "tfvars"\nundeclared = 1',
        "terraform.tfvars.json": '{"c": "tfvars.json", "d": "tfvars.json"}',
        "1.auto.tfvars.json": '{"d": "1.auto", "e": "${not a template}"}',
        "2.auto.tfvars": 'd = "2.auto"\nf = "2.auto"',
        "given.tfvars": 'f = "file"',
      },
      env: { TF_VAR_a: "env", TF_VAR_b: "env", TF_VAR_list: '[1, "2"]', TF_VAR_text: "[1]" },
      flags: ["-var=f=flag", "-var-file=given.tfvars"],
      mode: "direct",
    },
    {
      mode: "plan",
      env: { TF_CLI_ARGS_plan: `-var 'text=two words' -var="list=[3]" -var=a=env` },
      vars: { a: "flag" },
    },
    { vars: { list: [], text: "", undeclared: 1 }, fails: "plan" },
  ],
  "a variable file in JSON under any name": [
    {
      files: { ...main('variable "s" {}\noutput "s" { value = var.s }'), "prod.vars": '\n{"s": {"a": "${text}"}}' },
      flags: ["-var-file=prod.vars"],
    },
  ],
  "a new workspace has no state to read, and an empty name means the default one": [
    { files: main('output "o" { value = 1 }') },
    { command: ["workspace", "new", "fresh"] },
    { command: ["workspace", "select", "default"] },
    {
      files: main(`
        variable "from" {}
        data "terraform_remote_state" "s" {
          backend   = "local"
          workspace = var.from
          defaults  = { o = 0 }
        }
        output "o" { value = data.terraform_remote_state.s.outputs.o }`),
      vars: { from: "fresh" },
      fails: "plan",
      says: ["Unable to find remote state"],
    },
    { vars: { from: "" }, empty: true },
  ],
  "an import for each of null": {
    oracle: "terraform",
    steps: [
      {
        files: main(`
          resource "terraform_data" "a" { for_each = toset(["a"]) }
          import {
            for_each = tomap(null)
            to       = terraform_data.a[each.key]
            id       = each.value
          }`),
      },
    ],
  },
  "TF_DATA_DIR, paths and workspaces": [
    {
      files: {
        "a/b/main.tf": `output "paths" { value = [path.module, path.root, terraform.workspace] }`,
        "a/main.tf": `
          module "b" { source = "./b" }
          output "paths" { value = module.b.paths }`,
        ...main(`
          module "a" { source = "./a" }
          output "paths" { value = module.a.paths }
          output "elsewhere" { value = fileexists(".terraform/modules/modules.json") }`),
      },
      env: { TF_DATA_DIR: "data dir" },
    },
  ],
  "a BOM, CRLF and accents": [
    {
      files: {
        "größe.tf": '\ufeffresource "terraform_data" "größe" {\r\n  input = { "e\u0301" = "cafe\u0301" }\r\n}',
      },
    },
  ],
  "a saved plan is applied as made, and only once": [
    { files: main(`resource "terraform_data" "a" { input = 1 }`), mode: "plan" },
    { files: main(`resource "terraform_data" "other" {}`), mode: "saved" },
    { mode: "saved", fails: "apply" },
    { mode: "plan" },
    { command: ["taint", "terraform_data.a"] },
    { mode: "saved", fails: "apply" },
  ],
  "another state's outputs": [
    {
      files: {
        "other.tfstate": JSON.stringify({
          version: 4,
          terraform_version: "1.5.0",
          serial: 1,
          lineage: "other",
          outputs: {
            ports: { value: [1, 2], type: ["set", "number"] },
            key: { value: "k", type: "string", sensitive: true },
          },
          resources: [],
        }),
        ...main(`
          variable "path" { default = "other.tfstate" }
          data "terraform_remote_state" "other" {
            backend  = "local"
            config   = { path = var.path }
            defaults = { ports = [], zone = "a" }
          }
          output "all" { value = data.terraform_remote_state.other.outputs }`),
      },
    },
    { vars: { path: "missing.tfstate" }, fails: "plan" },
  ],
});
