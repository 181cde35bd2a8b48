import { differential, main, type Step } from "../harness.ts";

/** One resource for each pair of a lifecycle and its override, through an edit that could replace them. */
function lifecycles(...pairs: [base: string, override: string][]): Step[] {
  const resources = (side: 0 | 1, text: string) =>
    pairs.map((pair, index) => `resource "terraform_data" "r${index}" {\n${text}\nlifecycle {\n${pair[side]}\n}\n}\n`);
  const common = 'variable "v" { default = 1 }\nresource "terraform_data" "b" { input = var.v }\n';
  const bases = resources(0, "input = var.v\ntriggers_replace = var.v > 2");
  const files = { ...main(common + bases.join("")), "override.tf": resources(1, "").join("") };
  return [{ files }, { vars: { v: 2 } }, { vars: { v: 3 } }];
}

/** One variable and its output for each series of a block and its overrides. */
function variables(...series: string[][]): Step {
  const layer = (at: number) =>
    series.flatMap((bodies, index) => (bodies[at] ? `variable "v${index}" {\n${bodies[at]}\n}\n` : [])).join("");
  const outputs = series.map((_, index) => `output "v${index}" { value = var.v${index} }\n`).join("");
  return {
    files: { ...main(layer(0) + outputs), "a_override.tf": layer(1), "b_override.tf": layer(2) },
    mode: "direct",
  };
}

const REQUEST = { private_key_pem: "unread" };
const subject = (name: string, each = [1]) => ({ subject: { for_each: each, content: { common_name: name } } });
const asJson = (body: object) => JSON.stringify({ resource: { tls_cert_request: { a: body } } });
const asNative = (body: string) => `resource "tls_cert_request" "a" {\n${body}\n}`;
const only = (files: Record<string, string>): Step => ({
  files: { "main.tf": null, "main.tf.json": null, "override.tf": null, "override.tf.json": null, ...files },
  mode: "plan",
});

differential("override files", {
  "lifecycle settings that count, and those that do not": lifecycles(
    ["ignore_changes = all", "ignore_changes = [input]"],
    ["ignore_changes = [triggers_replace]", "ignore_changes = []"],
    ["ignore_changes = [triggers_replace]", "ignore_changes = [input]"],
    ["ignore_changes = [input]", "ignore_changes = all"],
    ["", "replace_triggered_by = [terraform_data.b]"],
    ["replace_triggered_by = [terraform_data.b]", "replace_triggered_by = []"],
    ["", "enabled = false"],
    ["create_before_destroy = true", "create_before_destroy = false"],
  ),
  "count wins over for_each": [
    {
      files: {
        ...main('resource "terraform_data" "a" { count = 1 }\nresource "terraform_data" "b" { for_each = { k = 1 } }'),
        "override.tf":
          'resource "terraform_data" "a" { for_each = { k = 1 } }\nresource "terraform_data" "b" { count = 2 }',
      },
      mode: "direct",
    },
  ],
  "an empty map leaves a module its providers": [
    {
      files: {
        ...main(`
          provider "null" { alias = "other" }
          module "m" {
            source    = "./m"
            providers = { null = null.other }
          }`),
        "m/main.tf": 'resource "null_resource" "a" {}',
        "override.tf": 'module "m" { providers = {} }',
      },
      mode: "direct",
    },
  ],
  "a default takes on each type in turn": [
    variables(
      ['type = set(string)\ndefault = ["b", "a", "a"]', "type = list(string)"],
      ['type = number\ndefault = "01"', "type = string"],
      ['type = bool\ndefault = "true"', "type = any"],
      ["type = object({ a = string })\ndefault = { a = 1, extra = 2 }", "type = map(string)"],
      ["type = list(string)\ndefault = [1]", "default = [2]", "type = any"],
      ['type = object({ a = optional(string, "base") })', "default = {}"],
      [
        'type = object({ a = optional(string, "base") })\ndefault = {}',
        'type = object({ a = optional(string, "over"), b = optional(string, "b") })',
      ],
      ["default = 1", 'type = object({ a = optional(string, "over") })\ndefault = {}'],
    ),
  ],
  "a null or empty property in JSON replaces an argument, but no block": [
    only({
      "main.tf": asNative('private_key_pem = "unread"\ndns_names = ["a"]\nsubject { common_name = "base" }'),
      "override.tf.json": asJson({ subject: [], dns_names: null, dynamic: { subject: [] } }),
    }),
    only({
      "main.tf.json": asJson({ ...REQUEST, subject: { common_name: "base" }, dns_names: ["a"] }),
      "override.tf.json": asJson({ subject: null, dns_names: [] }),
    }),
    only({
      "main.tf.json": asJson({ ...REQUEST, dynamic: subject("base") }),
      "override.tf.json": asJson({ subject: [] }),
    }),
    only({
      "main.tf.json": JSON.stringify({ resource: { terraform_data: { a: { input: { key: 1 } } } } }),
      "override.tf.json": JSON.stringify({ resource: { terraform_data: { a: { input: null } } } }),
    }),
  ],
  "a dynamic block in JSON replaces and is replaced": [
    only({
      "main.tf": asNative('private_key_pem = "unread"\nsubject { common_name = "base" }'),
      "override.tf.json": asJson({ dynamic: subject("over") }),
    }),
    only({
      "main.tf.json": asJson({ ...REQUEST, dynamic: subject("base") }),
      "override.tf": asNative('subject { common_name = "over" }'),
    }),
    only({
      "main.tf.json": asJson({ ...REQUEST, subject: { common_name: "base" } }),
      "override.tf.json": asJson({ dynamic: [subject("over", [])] }),
    }),
  ],
});
