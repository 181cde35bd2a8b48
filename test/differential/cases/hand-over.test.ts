import { differential, logged, type Step } from "../harness.ts";

const FILES = {
  "m/main.tf": `
    variable "name" {}
    resource "null_resource" "step" { triggers = { name = var.name } }
    output "id" { value = null_resource.step.id }`,
  "main.tf": `
    variable "v" { default = 1 }
    resource "terraform_data" "base" {
      count            = 2
      input            = { big = 9007199254740993, secret = sensitive("s"), set = toset(["<b>", "é"]), none = null }
      triggers_replace = var.v
      lifecycle {
        create_before_destroy = true
        postcondition {
          condition     = self.id != ""
          error_message = "No id."
        }
      }
    }
    module "m" {
      source   = "./m"
      for_each = toset(["a", "b \\"c\\""])
      name     = terraform_data.base[0].id
    }
    resource "terraform_data" "top" {
      input = module.m["a"].id
      ${logged("top")}
    }
    output "base" {
      value     = terraform_data.base[0].input
      sensitive = true
    }`,
};

const STEPS: Step[] = [
  { files: FILES },
  { swap: true, mode: "plan", empty: true },
  { vars: { v: 2 } },
  { swap: true, vars: { v: 2 }, mode: "plan", empty: true },
  { flags: ["-destroy"], mode: "direct" },
];

differential("each tool takes over the other's state", {
  "with OpenTofu": STEPS,
  "with Terraform": { oracle: "terraform", steps: STEPS },
});
