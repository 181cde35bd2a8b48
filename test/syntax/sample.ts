/** A valid configuration that uses most of the syntax and every kind of block. */
export const SAMPLE = `terraform {
  required_version = ">= 1.5"
  required_providers {
    random = { source = "hashicorp/random", version = "~> 3.0" }
  }
  backend "local" { path = "state.json" }
}

variable "nodes" {
  type    = map(object({ port = optional(number, 80), tags = list(string) }))
  default = {} # none
  validation {
    condition     = alltrue([for name, node in var.nodes : node.port > 0 && !(node.port >= 7e4)])
    error_message = "Ports are \\"small\\".\\u00e9 $\${not} %%{this}"
  }
}

/* Several
   lines */
locals {
  größe = -1 * (2 + 3.5) % 4 / 5
  by    = { for k, v in var.nodes : v.port => k... if v != null }
  ids   = concat(terraform_data.a.*.id, terraform_data.a[*].output.x[0], [[1]]...)
  first = terraform_data.a.0.id == "" ? provider::terraform::encode_expr(1) : "\${path.module}/x"
  text  = <<-EOT
    %{ for name in keys(var.nodes) ~}
      \${name}%{ if name == "a" }!%{ else }?%{ endif }
    %{~ endfor }
  EOT
}

resource "terraform_data" "a" {
  count = 2 // two
  input = {
    "x"           = [1, 2]
    (local.first) = null
  }
  dynamic "rule" {
    for_each = var.nodes
    iterator = node
    content { port = node.value.port }
  }
  lifecycle {
    ignore_changes = [input["x"]]
    rollout {
      batch = "50%"
      gate  = verify.up
    }
  }
  connection { host = self.id }
  provisioner "local-exec" {
    when    = destroy
    command = "echo \${self.id}"
  }
}

provisioner "remote-exec" "join" {
  resource   = terraform_data.a
  inline     = ["true"]
  depends_on = [module.child]
  destroy { inline = ["false"] }
}

verify "up" {
  resource = "terraform_data.a"
  tcp { port = 22 }
}

module "child" {
  source    = "./child"
  providers = { random = random }
}

moved {
  from = terraform_data.old["k"]
  to   = terraform_data.a[0]
}

import {
  to = terraform_data.a[1]
  id = "x"
}

output "o" { value = local.ids }
`;

export const JSON_SAMPLE = JSON.stringify(
  {
    "//": "A comment",
    variable: { v: { type: "list(string)", default: ["${kept}"] } },
    locals: [{ a: '${upper("é\\n")}', b: [1.5e3, true, null] }],
    resource: {
      terraform_data: {
        a: {
          count: 1,
          dynamic: { rule: { for_each: "${var.v}", content: { port: "${rule.value}" } } },
          lifecycle: { ignore_changes: ["input"] },
          provisioner: [{ "local-exec": { command: "true", when: "destroy" } }],
        },
      },
    },
    provisioner: { "local-exec": { step: { resource: "terraform_data.a", command: "true" } } },
  },
  undefined,
  1,
);
