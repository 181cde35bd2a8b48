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
