import { differential, main, refused } from "../harness.ts";

const FUNCTIONS = {
  "m/main.tf": `
    terraform {
      required_providers {
        clock = { source = "hashicorp/time" }
      }
    }
    variable "at" {
      validation {
        condition     = provider::clock::rfc3339_parse(var.at).year > 2000
        error_message = "Too early."
      }
    }
    output "weekday" { value = provider::clock::rfc3339_parse(var.at).weekday_name }`,
  "main.tf": `
    terraform {
      required_providers {
        time = { source = "hashicorp/time" }
      }
    }
    variable "at" { default = "2020-02-29T00:00:00Z" }
    resource "time_static" "base" { rfc3339 = var.at }
    resource "terraform_data" "late" { input = var.at }
    resource "terraform_data" "days" {
      count = provider::time::duration_parse("2h").hours
      input = [for at in [var.at, terraform_data.late.output] : provider::time::rfc3339_parse(at).day + count.index]
    }
    module "m" {
      source = "./m"
      at     = terraform_data.late.output
    }
    output "weekday" { value = module.m.weekday }
    output "tried" { value = try(provider::time::rfc3339_parse("nonsense").year, "no date") }
    output "secret" {
      value     = provider::time::rfc3339_parse(sensitive(var.at)).year
      sensitive = true
    }`,
};

const calling = (expression: string) =>
  `${FUNCTIONS["main.tf"]}
   output "wrong" { value = ${expression} }`;

const EPHEMERAL = `
  ephemeral "tls_private_key" "key" { algorithm = "ED25519" }
  resource "terraform_data" "length" { input = 9 }
  ephemeral "random_password" "late" {
    length           = terraform_data.length.output
    min_special      = terraform_data.length.output
    override_special = "%"
  }
  resource "terraform_data" "user" {
    provisioner "local-exec" {
      command     = "echo $PASSWORD >> effects.log; echo \\"$KEY\\" | head -1 >> effects.log; echo $PASSWORD $KEY"
      environment = { PASSWORD = ephemeral.random_password.late.result, KEY = ephemeral.tls_private_key.key.private_key_pem }
    }
  }`;

const NULL_STEP = `
  resource "null_resource" "step" {
    count    = 2
    triggers = { index = count.index }
  }
  resource "random_integer" "pick" {
    min = 3
    max = 3
  }`;

differential("real plugins", {
  "provider functions, with known, unknown and sensitive arguments": [
    { files: FUNCTIONS, says: ['weekday = "Saturday"', 'tried = "no date"'] },
    { vars: { at: "1999-01-01T00:00:00Z" }, fails: "apply", says: ["Too early."] },
    ...refused(
      calling('provider::time::rfc3339_parse("nonsense")'),
      calling("provider::time::rfc3339_parse()"),
      calling("provider::time::no_such_function(1)"),
      calling('provider::clock::rfc3339_parse("2020-02-29T00:00:00Z")'),
    ),
  ],
  "ephemeral resources, also one that cannot open until apply": {
    oracle: "terraform",
    steps: [
      { files: main(EPHEMERAL), hides: ["PRIVATE KEY", "%%%%%%%%%"] },
      { mode: "plan", empty: true },
    ],
  },
  "a move to another type, which the new provider may refuse": [
    { files: main(NULL_STEP), mode: "direct" },
    ...refused(`
      resource "random_id" "pick" { byte_length = 1 }
      moved {
        from = random_integer.pick
        to   = random_id.pick
      }`),
    {
      files: main(`
        resource "terraform_data" "step" {
          count            = 2
          triggers_replace = { index = tostring(count.index) }
        }
        moved {
          from = null_resource.step
          to   = terraform_data.step
        }`),
    },
  ],
});
