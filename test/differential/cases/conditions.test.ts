import { differential, main } from "../harness.ts";

differential("conditions and checks", {
  "preconditions and postconditions": {
    allow({ plan, state }) {
      // A destroy checks nothing. OpenTofu still lists the output's one instance, as unknown.
      if (plan?.output_changes.o.actions[0] !== "delete") return;
      delete plan.checks[0].instances;
      delete state.checks[0].objects;
    },
    steps: [
      {
        files: main(`
        variable "v" {
          type    = number
          default = 5
        }
        resource "terraform_data" "a" {
          for_each = toset(["x", "y"])
          input    = var.v
          lifecycle {
            precondition {
              condition     = var.v > 0
              error_message = "Not positive for \${each.key}."
            }
            postcondition {
              condition     = self.output < 10
              error_message = "Too large."
            }
          }
        }
        resource "terraform_data" "after" { input = terraform_data.a["x"].output }
        resource "terraform_data" "none" {
          count = 0
          lifecycle {
            precondition {
              condition     = var.v == 0
              error_message = "Never asked."
            }
          }
        }
        output "o" {
          value = var.v
          precondition {
            condition     = var.v != 7
            error_message = "Not seven."
          }
        }`),
      },
      { empty: true },
      { vars: { v: 0 }, fails: "plan", says: ["Not positive for x."] },
      { vars: { v: 7 }, fails: "plan", says: ["Not seven."] },
      { vars: { v: 11 }, fails: "apply", says: ["Too large."] },
      { vars: { v: 11 }, fails: "plan", says: ["Too large."] },
      { vars: { v: 11 }, flags: ["-destroy"] },
    ],
  },
  "an instance that a partial plan leaves out is unchecked": [
    {
      files: main(`
        variable "v" { default = 1 }
        resource "terraform_data" "a" {
          count = 1 + var.v
          input = var.v
          lifecycle {
            precondition {
              condition     = count.index == 0 || var.v == 1
              error_message = "Only the first may change."
            }
          }
        }`),
    },
    { vars: { v: 2 }, flags: ["-target=terraform_data.a[0]"] },
    {
      vars: { v: 3 },
      flags: ["-exclude=terraform_data.a[1]", "-exclude=terraform_data.a[2]", "-exclude=terraform_data.a[3]"],
    },
  ],
  "a sensitive message is not stored": [
    {
      files: main(`
        check "c" {
          assert {
            condition     = terraform.workspace == "other"
            error_message = sensitive(upper("hidden"))
          }
        }
        resource "terraform_data" "a" {}`),
      hides: ["HIDDEN"],
    },
  ],
  "a precondition that is unknown until apply": [
    {
      files: main(`
        resource "terraform_data" "a" { input = 1 }
        resource "terraform_data" "b" {
          lifecycle {
            precondition {
              condition     = terraform_data.a.output == 2
              error_message = "Wanted two."
            }
          }
        }`),
      fails: "apply",
      says: ["Wanted two."],
    },
  ],
  "a failing check only warns": [
    {
      files: {
        "m/main.tf": `
          variable "n" {}
          check "inner" {
            assert {
              condition     = var.n == 0
              error_message = "Inner \${var.n}."
            }
          }`,
        ...main(`
          resource "terraform_data" "a" { input = 1 }
          module "m" {
            source = "./m"
            count  = 2
            n      = count.index
          }
          check "outer" {
            assert {
              condition     = terraform_data.a.output == 2
              error_message = "Wanted two."
            }
          }`),
      },
      says: ["Wanted two.", "Inner 1."],
    },
    { empty: true, says: ["Wanted two."] },
    { command: ["show", "-json"] },
  ],
  "a data source inside a check": {
    allow({ plan, state }) {
      // OpenTofu words the failure its own way, and stores the unread data source with null results.
      delete plan.checks[1].instances[0].problems;
      delete state.checks[1].objects[0].failure_messages;
      const read = ({ name }: { name: string }) => name !== "missing";
      state.resources = state.resources.filter(read);
      plan.prior_state.values.root_module.resources = plan.prior_state.values.root_module.resources.filter(read);
    },
    steps: [
      {
        files: main(`
        check "scoped" {
          data "null_data_source" "d" { inputs = { a = "1" } }
          assert {
            condition     = data.null_data_source.d.outputs.a == "2"
            error_message = "Wanted two."
          }
        }
        check "unreadable" {
          data "terraform_remote_state" "missing" {
            backend = "local"
            config  = { path = "missing.tfstate" }
          }
          assert {
            condition     = data.terraform_remote_state.missing.outputs.up
            error_message = "Down."
          }
        }
        resource "terraform_data" "a" {}`),
        says: ["Wanted two."],
      },
    ],
  },
  "a needless ignore_changes, a deprecated attribute and a saved partial plan get warnings": [
    {
      files: main(`
        resource "terraform_data" "a" {
          lifecycle { ignore_changes = [id] }
        }
        resource "random_string" "b" { length = 1 }
        locals { digits = random_string.b.number }`),
      command: ["validate"],
      says: ["Redundant ignore_changes element", "Deprecated attribute"],
    },
    { flags: ["-target=terraform_data.a"], says: ["Applied changes may be incomplete"] },
  ],
});
