import { differential, logged, main } from "../harness.ts";

const NODE = {
  "node/main.tf": `
    variable "name" { default = "n" }
    resource "terraform_data" "this" { input = var.name }
    output "name" { value = terraform_data.this.output }`,
};

const OTHER_STATE = JSON.stringify({
  version: 4,
  terraform_version: "1.5.0",
  serial: 1,
  lineage: "other",
  outputs: { n: { value: 1, type: "number" } },
  resources: [],
});

differential("modules", {
  "a module without outputs still has its instances": {
    // OpenTofu gives an empty collection.
    oracle: "terraform",
    steps: [
      {
        files: {
          "quiet/main.tf": 'resource "terraform_data" "a" {}',
          ...main(`
          module "m" {
            source   = "./quiet"
            for_each = toset(["a", "b"])
          }
          resource "terraform_data" "b" { for_each = module.m }
          output "keys" { value = keys(terraform_data.b) }`),
        },
      },
    ],
  },
  "count, for_each and nesting": {
    allow({ plan }) {
      // OpenTofu also lists what feeds the outputs of module instances that are not targeted.
      if (plan.resource_changes.length === 1) delete plan.relevant_attributes;
    },
    steps: [
      {
        files: {
          ...NODE,
          "group/main.tf": `
          variable "size" { type = number }
          module "node" {
            source = "../node"
            count  = var.size
            name   = "n\${count.index}"
          }
          output "names" { value = module.node[*].name }`,
          ...main(`
          variable "groups" {
            type    = map(number)
            default = { a = 2, "b.c" = 1 }
          }
          module "group" {
            source   = "./group"
            for_each = var.groups
            size     = each.value
          }
          resource "terraform_data" "all" { input = module.group }
          output "first" { value = module.group["a"].names[0] }`),
        },
      },
      { vars: { groups: { a: 2, "b.c": 1, d: 1 } }, flags: ['-target=module.group["d"]'] },
      { vars: { groups: { a: 1, d: 0 } } },
      { files: main("") },
    ],
  },
  "depends_on orders whole modules, both ways": [
    {
      files: {
        "m/main.tf": `resource "terraform_data" "inner" { ${logged("inner")}\n}`,
        ...main(`
          resource "terraform_data" "first" { ${logged("first")}\n}
          module "m" {
            source     = "./m"
            depends_on = [terraform_data.first]
          }
          resource "terraform_data" "last" {
            depends_on = [module.m]
            ${logged("last")}
          }`),
      },
      ordered: true,
    },
    { flags: ["-destroy"], ordered: true },
  ],
  "two modules may feed each other": [
    {
      files: {
        "m/main.tf": `
          variable "peer" {}
          resource "terraform_data" "own" {}
          resource "terraform_data" "link" { input = var.peer }
          output "id" { value = terraform_data.own.id }`,
        ...main(`
          module "a" {
            source = "./m"
            peer   = module.b.id
          }
          module "b" {
            source = "./m"
            peer   = module.a.id
          }`),
      },
    },
  ],
  "a module's data source waits for what the root writes": [
    {
      files: {
        "template.json": OTHER_STATE,
        "reader/main.tf": `
          data "terraform_remote_state" "written" {
            backend = "local"
            config  = { path = "written.tfstate" }
          }
          output "n" { value = data.terraform_remote_state.written.outputs.n }`,
        ...main(`
          resource "terraform_data" "writer" {
            provisioner "local-exec" { command = "cp template.json written.tfstate" }
          }
          module "reader" {
            source     = "./reader"
            depends_on = [terraform_data.writer]
          }
          output "n" { value = module.reader.n }`),
      },
    },
    { empty: true },
    { flags: ["-replace=terraform_data.writer"] },
    { flags: ["-destroy"] },
  ],
  "a data source with an unknown argument, and one that goes away": [
    {
      files: {
        "other.tfstate": OTHER_STATE,
        ...main(`
          resource "terraform_data" "path" { input = "other.tfstate" }
          data "terraform_remote_state" "late" {
            count   = 2
            backend = "local"
            config  = { path = terraform_data.path.output }
          }
          resource "terraform_data" "user" { input = data.terraform_remote_state.late[*].outputs.n }`),
      },
    },
    { files: main(`resource "terraform_data" "user" { input = [1, 1] }`) },
  ],
  "providers are inherited and passed": [
    {
      files: {
        "m/main.tf": `
          terraform {
            required_providers {
              null = { source = "hashicorp/null", configuration_aliases = [null.other] }
            }
          }
          resource "null_resource" "passed" { provider = null.other }
          module "deep" { source = "../deep" }`,
        "deep/main.tf": `resource "null_resource" "inherited" {}`,
        ...main(`
          terraform {
            required_providers {
              null = { source = "hashicorp/null", version = ">= 3.0" }
            }
          }
          provider "null" {}
          provider "null" { alias = "second" }
          module "m" {
            source    = "./m"
            providers = { null = null, null.other = null.second }
          }`),
      },
    },
  ],
});

differential("refactoring", {
  "moved resources, keys and modules": [
    {
      files: {
        ...NODE,
        ...main(`
          resource "terraform_data" "renamed" {}
          resource "terraform_data" "counted" { count = 2 }
          resource "terraform_data" "implied" {}
          resource "terraform_data" "inward" { input = "n" }
          resource "terraform_data" "lost" {}
          module "old" { source = "./node" }`),
      },
    },
    {
      files: main(`
        resource "terraform_data" "third" {}
        resource "terraform_data" "counted" { for_each = toset(["a"]) }
        resource "terraform_data" "implied" { count = 1 }
        module "home" { source = "./node" }
        module "new" {
          source = "./node"
          count  = 1
        }
        ${[
          ["terraform_data.second", "terraform_data.third"],
          ["terraform_data.renamed", "terraform_data.second"],
          ["terraform_data.counted[0]", 'terraform_data.counted["a"]'],
          ["terraform_data.inward", "module.home.terraform_data.this"],
          ["terraform_data.lost", "terraform_data.nowhere"],
          ["module.old", "module.new[0]"],
        ]
          .map(([from, to]) => `moved {\n from = ${from}\n to = ${to}\n}`)
          .join("\n")}`),
    },
    { mode: "plan", empty: true },
  ],
  "moves that cannot work": [
    { files: main(`resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}`) },
    { files: { "moved.tf": "moved {\n from = terraform_data.a\n to = terraform_data.b\n}" }, fails: "plan" },
    { files: main(`resource "terraform_data" "b" {}`) },
    { files: { "back.tf": "moved {\n from = terraform_data.b\n to = terraform_data.a\n}" }, fails: "plan" },
  ],
  "a null_resource becomes a terraform_data": [
    { files: main(`resource "null_resource" "a" { triggers = { k = "v" } }`) },
    {
      files: main(`
        resource "terraform_data" "a" { triggers_replace = { k = "v" } }
        moved {
          from = null_resource.a
          to   = terraform_data.a
        }`),
    },
  ],
  "removed blocks forget or destroy": [
    {
      files: {
        ...NODE,
        ...main(`
          resource "terraform_data" "kept" { count = 2 }
          resource "terraform_data" "gone" { input = "old" }
          module "kept" { source = "./node" }`),
      },
    },
    {
      files: main(`
        removed {
          from = terraform_data.kept
          lifecycle { destroy = false }
        }
        removed {
          from = module.kept
          lifecycle { destroy = false }
        }
        removed {
          from = terraform_data.gone
          lifecycle { destroy = true }
          provisioner "local-exec" {
            when    = destroy
            command = "echo \${self.input} >> effects.log"
          }
        }`),
    },
  ],
  "import by block and by command": [
    {
      files: main(`
        locals { ids = { a = "id-a", b = "id-b" } }
        import {
          for_each = local.ids
          to       = terraform_data.many[each.key]
          id       = each.value
        }
        resource "terraform_data" "many" {
          for_each = local.ids
          input    = each.key == "a" ? "set" : null
        }
        import {
          to = terraform_data.replaced
          id = "id-r"
        }
        resource "terraform_data" "replaced" { triggers_replace = 1 }`),
    },
    { files: { "more.tf": `resource "terraform_data" "one" {}` }, command: ["import", "terraform_data.one", "id-1"] },
    { command: ["import", "terraform_data.one", "id-2"], fails: "command" },
    { command: ["import", "terraform_data.undeclared", "id-3"], fails: "command" },
    { mode: "plan", empty: true },
  ],
  "an empty id imports nothing": [
    { files: main('resource "terraform_data" "a" {}\nimport {\nto = terraform_data.a\nid = ""\n}') },
  ],
  "providers under other names, and a broken block that nothing uses": [
    {
      files: {
        "main.tf": `
          terraform {
            required_providers {
              dice = { source = "hashicorp/random" }
            }
          }
          provider "dice" {
            alias = "spare"
            sides = var.undeclared
          }
          module "m" { source = "./m" }`,
        "m/main.tf": `
          terraform {
            required_providers {
              nothing = { source = "hashicorp/null" }
            }
          }
          resource "null_resource" "a" { provider = nothing }
          resource "random_id" "a" { byte_length = 1 }`,
      },
      command: ["validate"],
    },
    { mode: "plan" },
  ],
});
