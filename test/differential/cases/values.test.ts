import { differential, main, refused } from "../harness.ts";

differential("values, variables and outputs", {
  "big numbers keep every digit": [
    {
      files: main(`
        resource "terraform_data" "n" { input = [9007199254740993, 9223372036854775808, 0.1, 1e30, -1 / 3] }
        resource "null_resource" "n" { triggers = { n = 9007199254740993 } }
        output "n" { value = terraform_data.n.output }
        output "sum" { value = 9223372036854775808 + 1 }`),
    },
    { mode: "plan", empty: true },
  ],
  "logical operators guard against null": [
    {
      files: main(`
        variable "x" {
          type    = object({ on = bool })
          default = null
        }
        output "and" { value = var.x != null && var.x.on }
        output "or" { value = var.x == null || var.x.on }`),
    },
  ],
  "optional attributes, conversion and unification": [
    {
      files: main(`
        variable "servers" {
          type = map(object({
            size  = optional(number, 2)
            tags  = optional(map(string), {})
            disks = optional(list(object({ gb = number, kind = optional(string, "ssd") })), [{ gb = 8 }])
            note  = optional(string)
          }))
        }
        variable "mixed" {
          type    = list(any)
          default = [1, "two", true]
        }
        variable "pair" {
          type    = tuple([string, set(number)])
          default = [1, ["3", 2, 3]]
        }
        resource "terraform_data" "server" {
          for_each = var.servers
          input    = each.value
        }
        output "all" { value = [var.mixed, var.pair, true ? { a = 1 } : { b = "x" }, false ? [] : ["a", 1]] }`),
      vars: { servers: { a: {}, b: { size: "4", tags: { n: 1 }, disks: [{ gb: 1 }], extra: 1 } } },
    },
    { vars: { servers: { a: { size: null, note: "x" } } } },
    { vars: { servers: { a: { size: "big" } } }, fails: "plan" },
  ],
  "sets keep Terraform's order": [
    {
      files: main(`
        resource "terraform_data" "each" {
          for_each = toset(["b", "a", "é", "Z", "10", "9", "__proto__"])
          input    = each.value
        }
        output "sets" {
          value = [
            toset([10, 9, -1, 2.5]), toset([true, false]), toset([{ a = 2 }, { a = 10 }, { a = 1 }]),
            toset([["b"], ["a"]]), [for key, value in toset(["y", "x"]) : "\${key}\${value}"], keys(terraform_data.each),
          ]
        }`),
    },
  ],
  "template directives": [
    {
      files: {
        "hosts.tpl": "%{ for name, ip in hosts ~}\n${ip} ${upper(name)}\n%{ endfor ~}\n",
        ...main(`
          resource "terraform_data" "id" {}
          output "file" { value = templatefile("\${path.module}/hosts.tpl", { hosts = { b = "10.0.0.2", a = "10.0.0.1" } }) }
          output "later" { value = "id-%{ if terraform_data.id.id != "" }set%{ else }unset%{ endif }" }
          output "heredoc" {
            value = <<-EOT
              first $\${kept} %%{kept}
                %{~ for n in [1, 2] } \${n}%{ endfor ~}
              last
            EOT
          }`),
      },
    },
  ],
  "unknown values stay per element": [
    {
      files: main(`
        resource "terraform_data" "a" { count = 2 }
        locals { mixed = { known = 1, ids = terraform_data.a[*].id, name = "n-\${terraform_data.a[0].id}" } }
        resource "terraform_data" "b" {
          count = length(local.mixed.ids)
          input = local.mixed
        }
        output "mixed" { value = local.mixed }
        output "refined" { value = [terraform_data.a[0].id != null, startswith(local.mixed.name, "n-")] }
        output "nothing" { value = null }`),
    },
    { command: ["show", "-json"] },
    { command: ["output", "-json"] },
    { files: main(`output "nothing" { value = 1 }`) },
  ],
  "validation and nullable": [
    {
      files: main(`
        variable "low" { default = 1 }
        variable "port" {
          type     = number
          default  = 80
          nullable = false
          validation {
            condition     = var.port > var.low
            error_message = "Port \${var.port} is too low."
          }
        }
        variable "name" { default = "x" }
        output "both" { value = [var.port, var.name] }`),
    },
    { vars: { port: 0 }, fails: "plan", says: ["Port 0 is too low."] },
    { files: { "null.tfvars": "port = null\nname = null\n" }, flags: ["-var-file=null.tfvars"] },
  ],
  "a validation that is unknown until apply": [
    {
      files: {
        "m/main.tf": `
          variable "id" {
            validation {
              condition     = length(var.id) < 5
              error_message = "The id is too long."
            }
          }
          resource "terraform_data" "inner" { input = var.id }`,
        ...main(`
          resource "terraform_data" "a" {}
          module "m" {
            source = "./m"
            id     = terraform_data.a.id
          }`),
      },
      fails: "apply",
      says: ["The id is too long."],
    },
  ],
  "sensitive values, and a change of marks alone": [
    {
      files: main(`
        variable "secret" {
          default   = "hunter2"
          sensitive = true
        }
        variable "hide" { default = false }
        resource "terraform_data" "a" { input = { open = 1, list = ["x", var.secret], set = toset([var.secret]) } }
        resource "terraform_data" "b" { input = var.hide ? sensitive("v") : nonsensitive(sensitive("v")) }
        resource "terraform_data" "c" { input = [for text in ["v"] : sensitive(text) if var.hide] }
        resource "null_resource" "n" { triggers = { secret = var.secret } }
        output "secret" {
          value     = terraform_data.a.input
          sensitive = true
        }`),
    },
    { files: { "b_override.tf": `resource "terraform_data" "b" { input = "v" }` }, vars: { hide: true } },
    { files: { "b_override.tf": null }, vars: { secret: "other" } },
    { command: ["show", "-json"] },
  ],
  "ephemeral variables reach neither plan nor state": [
    {
      files: {
        "m/main.tf": `
          variable "token" { ephemeral = true }
          output "header" {
            value     = "Bearer \${var.token}"
            ephemeral = true
          }`,
        ...main(`
          variable "token" {
            type      = string
            ephemeral = true
          }
          module "m" {
            source = "./m"
            token  = var.token
          }
          resource "terraform_data" "a" {
            input = ephemeralasnull({ token = var.token, open = 1 })
            provisioner "local-exec" { command = "echo \${module.m.header} >> effects.log" }
          }`),
      },
      env: { TF_VAR_token: "s3cr3t-t0ken" },
      hides: ["s3cr3t-t0ken"],
    },
  ],
  "values in the wrong place are refused": refused(
    `output "o" { value = sensitive(1) }`,
    `resource "terraform_data" "a" { for_each = sensitive(toset(["a"])) }`,
    `resource "terraform_data" "a" { for_each = ["a"] }`,
    `resource "terraform_data" "a" { for_each = toset([1]) }`,
    `resource "terraform_data" "a" { count = -1 }`,
    `resource "terraform_data" "a" { count = null }`,
    `resource "terraform_data" "a" { id = "mine" }`,
    `resource "terraform_data" "a" { inptu = 1 }`,
    `resource "terraform_data" "a" { input = terraform_data.a.id }`,
    `resource "terraform_data" "a" { input = count.index }`,
    `resource "terraform_data" "a" {}
     resource "terraform_data" "b" { count = length(terraform_data.a.id) }`,
    `resource "terraform_data" "a" { count = 0 }
     output "o" { value = [for a in terraform_data.a : a.id][0] }`,
    `resource "terraform_data" "a" {
       count = 0
       input = var.missing
     }`,
    `variable "required" {}`,
    `variable "e" {
       default   = 1
       ephemeral = true
     }
     resource "terraform_data" "a" { input = var.e }`,
    `variable "e" {
       default   = 1
       ephemeral = true
     }
     output "o" { value = var.e }`,
    `locals {
       a = local.b
       b = local.a
     }`,
    `terraform { required_version = "< 1.0" }`,
  ),
  "the terraform provider's functions": [
    {
      files: main(`
        terraform {
          required_version = ">= 1.8"
          required_providers {
            terraform = { source = "terraform.io/builtin/terraform" }
          }
        }
        output "o" {
          value = [
            provider::terraform::encode_tfvars({ a = 1, long = ["x", { b = null }] }),
            provider::terraform::decode_tfvars("a = [1, true]"),
            provider::terraform::encode_expr({ "a b" = "$\${x}" }),
          ]
        }`),
    },
  ],
  "a saved plan without its ephemeral variable changes nothing, and stays good": [
    {
      files: main(`
        variable "token" { ephemeral = true }
        variable "level" {
          default   = "low"
          ephemeral = true
        }
        locals { word = "\${var.token}-\${var.level}" }
        resource "terraform_data" "first" {}
        resource "terraform_data" "second" {
          depends_on = [terraform_data.first]
          provisioner "local-exec" { command = "echo \${local.word} >> effects.log" }
        }`),
      vars: { token: "one", level: "high" },
      mode: "plan",
    },
    { mode: "saved", fails: "apply", says: ["No value for required variable"] },
    { mode: "saved", vars: { token: "two" } },
  ],
  "inside try and can, the forms of Terraform 0.11 fail": [
    {
      files: {
        "old.tpl": '${list("a")[0]}',
        "main.tf": `
          resource "terraform_data" "a" { count = 1 }
          output "o" {
            value = [
              try(list("a"), "fallback"),
              can(map("a", "b")),
              try([for n in [1] : list(n)], "fallback"),
              try(try({}.a, list()), "fallback"),
              try(templatefile("old.tpl", {}), "fallback"),
              try((terraform_data.a).input, "fallback"),
            ]
          }`,
      },
      hides: ["0.11"],
    },
  ],
  "a resource without instances may read itself, or a module's ephemeral output": [
    {
      files: {
        "m/main.tf": 'output "o" {\nvalue = 1\nephemeral = true\n}',
        "main.tf": `
          variable "selfish" { default = 0 }
          variable "leaky" { default = 0 }
          module "m" { source = "./m" }
          resource "terraform_data" "selfish" {
            count = var.selfish
            input = terraform_data.selfish[0].id
          }
          resource "terraform_data" "leaky" {
            count = var.leaky
            input = module.m.o
          }`,
      },
      command: ["validate"],
    },
    { mode: "plan" },
    { vars: { selfish: 1 }, fails: "plan", says: ["Self-referential block"] },
    { vars: { leaky: 1 }, fails: "plan" },
  ],
});
