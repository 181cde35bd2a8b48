// V8 caches only the functions that have run, so the build runs the usual commands, each adding to its cache.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const RESOURCES = `
variable "names" { default = ["a"] }
locals { names = { for name in var.names : name => "\${name}-\${length(name)}" } }
resource "terraform_data" "each" {
  for_each = local.names
  input    = each.value
}
resource "terraform_data" "counted" {
  count            = 1
  triggers_replace = terraform_data.each[var.names[count.index]].id
}
output "id" { value = terraform_data.each["a"].id }`;

const UPLOAD = `
provisioner "file" "upload" {
  resource    = terraform_data.each
  source      = "files"
  destination = "uploaded"
  connection { type = "local" }
}`;

const WITH_MODULE = `
terraform {
  required_providers {
    logical = { source = "terraform.local/stemform/logical" }
  }
}
provider "logical" {}
module "inner" {
  source   = "./inner"
  for_each = toset(["a"])
  settings = { name = each.key, tags = merge({ a = "b" }, { c = format("%s", each.key) }) }
}
output "ids" { value = [for inner in module.inner : inner.ids] }`;

const MODULE = `
terraform {
  required_providers {
    logical = { source = "terraform.local/stemform/logical", version = ">= 0.1" }
  }
}
variable "settings" {
  type = object({ name = string, tags = optional(map(string), {}), files = optional(list(string), ["f"]) })
  validation {
    condition     = length(var.settings.name) > 0 && can(var.settings.tags)
    error_message = "It needs a name."
  }
}
resource "logical_mutate" "this" {
  count  = var.settings.name != "" ? 1 : 0
  inline = concat([coalesce(try(var.settings.absent, null), "true")], keys(var.settings.tags))
  dynamic "file" {
    for_each = compact(distinct(flatten([var.settings.files])))
    content {
      destination = join("/", [lookup(var.settings.tags, "a", ""), file.value])
      content     = jsonencode(var.settings)
    }
  }
}
output "ids" { value = logical_mutate.this[*].id }`;

export function warmCodeCaches(program) {
  const folder = mkdtempSync(join(tmpdir(), "stemform-build-"));
  const write = (name, text) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  };
  const run = (command, variables = { STEMFORM_WRITE_CODE_CACHE: "1" }) => {
    const env = { PATH: process.env.PATH, HOME: folder, ...variables };
    spawnSync(process.execPath, [program, ...command.split(" ")], { cwd: folder, env, timeout: 20_000 });
  };
  write("main.tf", RESOURCES);
  for (const command of ["plan", "apply -auto-approve", "plan"]) run(command);

  write("upload.tf", UPLOAD);
  // So many files travel as an archive.
  for (let n = 0; n < 200; n++) write(`files/inner/${n}`, "text");
  for (const text of ["first", "second"]) {
    write("files/inner/file", text);
    run("apply -auto-approve");
  }

  write("module.tf", WITH_MODULE);
  write("inner/main.tf", MODULE);
  for (const command of ["export-provider mirror", "init -plugin-dir=mirror"]) run(command, {});
  run("plan");
  rmSync(folder, { recursive: true, force: true });
}
