import { differential, main } from "../harness.ts";
import type { Observed } from "../harness-side.ts";
import { madeUp } from "./made-up.ts";

const FILES = `
  variable "text" { default = "one" }
  resource "local_file" "plain" {
    filename = "out/plain.txt"
    content  = "\${var.text}: é"
  }
  resource "local_sensitive_file" "secret" {
    filename = "out/secret.txt"
    content  = "hush-\${local_file.plain.content_md5}"
    lifecycle { ignore_changes = [file_permission] }
  }
  data "local_file" "back" { filename = local_file.plain.filename }
  data "external" "echo" {
    program = ["cat"]
    query   = { text = data.local_file.back.content }
  }
  resource "null_resource" "step" {
    triggers = data.external.echo.result
    provisioner "local-exec" { command = "cat out/plain.txt >> effects.log" }
  }
  output "text" { value = data.external.echo.result.text }`;

const VALUES = `
  variable "days" { default = 1 }
  variable "seed" { default = "a" }
  resource "random_integer" "pick" {
    min  = 1
    max  = 1000
    seed = var.seed
    lifecycle { create_before_destroy = true }
  }
  resource "random_shuffle" "order" {
    input = ["a", "b", "c", random_integer.pick.result]
    seed  = "fixed"
  }
  resource "random_integer" "big" {
    min = 9007199254740993
    max = 9007199254740993
  }
  resource "random_password" "secret" {
    length           = 12
    min_special      = 12
    override_special = "%"
  }
  resource "time_offset" "later" {
    base_rfc3339 = "2020-02-28T00:00:00Z"
    offset_days  = var.days
  }
  resource "time_static" "follows" { rfc3339 = time_offset.later.rfc3339 }
  output "big" { value = random_integer.big.result }
  output "order" { value = random_shuffle.order.result }
  output "secret" {
    value     = random_password.secret.result
    sensitive = true
  }`;

const IMPORTS = `
  resource "random_id" "named" { byte_length = 4 }
  resource "time_static" "stamp" {
    for_each = local.stamps
    rfc3339  = each.value
  }
  resource "random_integer" "replaced" {
    min  = 1
    max  = 20
    seed = "s"
  }
  locals { stamps = { a = "2020-01-01T00:00:00Z", b = "2021-01-01T00:00:00Z" } }
  import {
    for_each = local.stamps
    to       = time_static.stamp[each.key]
    id       = each.value
  }
  import {
    to = random_integer.replaced
    id = "5,1,10"
  }
  output "absent" { value = random_id.named.prefix }
  output "hex" { value = random_id.named.hex }`;

const CERTIFICATES = `
  variable "early" { default = 1 }
  variable "names" {
    type    = list(string)
    default = ["a.test"]
  }
  resource "tls_private_key" "key" { algorithm = "ED25519" }
  resource "tls_self_signed_cert" "site" {
    private_key_pem       = tls_private_key.key.private_key_pem
    validity_period_hours = 100
    early_renewal_hours   = var.early
    allowed_uses          = ["server_auth"]
    dns_names             = var.names
    dynamic "subject" {
      for_each = [var.names[0]]
      content { common_name = subject.value }
    }
  }
  data "tls_public_key" "half" { private_key_pem = tls_private_key.key.private_key_pem }
  output "matches" { value = data.tls_public_key.half.public_key_pem == tls_private_key.key.public_key_pem }`;

const KEY_MATERIAL =
  /^(-----BEGIN[\s\S]*|ssh-ed25519 [\s\S]*|SHA256:.*|([0-9a-f]{2}:){15}..|[0-9a-f]{40}|\d{30,}|20\d\d-.*T.*)$/;

/** The stock tools leave what the schema calls sensitive unmarked in a replacement's planned values. */
function unmarkReplacements({ plan }: Observed) {
  for (const resource of plan?.planned_values.root_module.resources ?? []) {
    const { change } = plan.resource_changes.find(({ address }) => address === resource.address);
    if (change.actions.length === 2) delete resource.sensitive_values;
  }
}

differential("real plugins", {
  "local, external and null: create, drift, edit and destroy": {
    steps: [
      { files: main(FILES) },
      { mode: "plan", empty: true },
      { files: { "out/secret.txt": "edited" }, flags: ["-refresh-only"], empty: false },
      { files: { "out/plain.txt": null }, empty: false },
      { vars: { text: "two" } },
      { vars: { text: "two" }, flags: ["-destroy"] },
    ],
    allow: unmarkReplacements,
  },
  "random and time: update, replace and destroy, with every digit of 2^53+1": {
    oracle: "terraform",
    steps: [
      { files: main(VALUES), says: ["big = 9007199254740993"] },
      { mode: "plan", empty: true },
      { vars: { days: 2, seed: "b" }, flags: ["-replace=random_password.secret"] },
      { command: ["show", "-json"] },
      { vars: { days: 2, seed: "b" }, flags: ["-destroy"] },
    ],
    allow(observed) {
      unmarkReplacements(observed);
      madeUp(/^\$2a\$.*/)(observed);
    },
  },
  "import by command and by block": [
    { files: main(IMPORTS), command: ["import", "random_id.named", "3q2-7w"] },
    { command: ["import", "random_id.named", "3q2-7w"], fails: "command" },
    { command: ["import", "random_integer.replaced", "nonsense"], fails: "command" },
    { says: ["3 to import"] },
    { mode: "plan", empty: true },
  ],
  "tls: update, replace and destroy": {
    oracle: "terraform",
    steps: [
      { files: main(CERTIFICATES), says: ["matches = true"] },
      { vars: { early: 2 }, says: ["1 changed"] },
      { vars: { names: ["b.test", "c.test"] }, says: ["forces replacement"] },
      { vars: { names: ["b.test", "c.test"] }, flags: ["-destroy"] },
    ],
    allow(observed) {
      unmarkReplacements(observed);
      madeUp(KEY_MATERIAL)(observed);
    },
  },
  "a state from an older schema is upgraded, and one from a newer is refused": {
    steps: [
      { files: main(VALUES), mode: "direct" },
      {
        tamper(state) {
          const [object] = state.resources.find(({ name }) => name === "secret").instances;
          object.schema_version = 1;
          delete object.attributes.numeric;
        },
      },
      {
        tamper(state) {
          state.resources.find(({ name }) => name === "secret").instances[0].schema_version = 99;
        },
        fails: "plan",
      },
    ],
    allow: madeUp(/^\$2a\$.*/),
  },
});
