// V8 caches only the functions that have run, so the build runs the usual commands, each adding to its cache.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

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

export function warmCodeCaches(program) {
  const folder = mkdtempSync(join(tmpdir(), "stemform-build-"));
  const env = { PATH: process.env.PATH, STEMFORM_WRITE_CODE_CACHE: "1" };
  const run = (...args) => spawnSync(process.execPath, [program, ...args], { cwd: folder, env, timeout: 20_000 });
  writeFileSync(join(folder, "main.tf"), RESOURCES);
  run("plan");
  run("apply", "-auto-approve");
  run("plan");
  mkdirSync(join(folder, "files/inner"), { recursive: true });
  writeFileSync(join(folder, "upload.tf"), UPLOAD);
  for (const text of ["first", "second"]) {
    writeFileSync(join(folder, "files/inner/file"), text);
    run("apply", "-auto-approve");
  }
  rmSync(folder, { recursive: true, force: true });
}
