// Installs Stemform outside the checkout, from `npm pack` and from a git URL, and runs the quickstart with each.
// Terraform and OpenTofu then run the provider that each exports.
// The git URL gives the last commit, not the working tree.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { enterCheckout } from "./set-up.mjs";
import { enablingCommand, findTool } from "./tools.mjs";

enterCheckout();
process.env.CHECKPOINT_DISABLE = "1";
const scratch = mkdtempSync(join(tmpdir(), "stemform-package-"));

function run(cwd, command, ...args) {
  return execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

function expectText(output, wanted) {
  if (!output.includes(wanted)) throw new Error(`Expected ${JSON.stringify(wanted)} in:\n${output}`);
}

const WITH_PROVIDER = `
terraform {
  required_providers {
    logical = { source = "terraform.local/stemform/logical" }
  }
}
resource "logical_mutate" "greet" {
  inline = ["echo hello > $STEMFORM_OUTPUT/greeting"]
}
output "greeting" {
  value = logical_mutate.greet.output.greeting
}`;

/** Removes the installed package on the way, since what it exported must work without it. */
function checkProvider(home) {
  const mirror = join(home, "mirror");
  run(home, join(home, "node_modules/.bin/stemform"), "export-provider", mirror);
  rmSync(join(home, "node_modules"), { recursive: true });
  for (const name of ["terraform", "tofu"]) {
    const program = findTool(name);
    if (!program) throw new Error(`This check needs ${name}: ${enablingCommand(name)}`);
    const folder = join(home, name);
    mkdirSync(folder);
    writeFileSync(join(folder, "main.tf"), WITH_PROVIDER);
    run(folder, program, "init", `-plugin-dir=${mirror}`);
    expectText(run(folder, program, "apply", "-auto-approve", "-no-color"), 'greeting = "hello"');
  }
}

function check(name, source) {
  const home = join(scratch, name);
  mkdirSync(home);
  writeFileSync(join(home, "package.json"), "{}");
  run(home, "npm", "install", "--prefer-offline", source);
  const example = join(home, "quickstart");
  cpSync(join(home, "node_modules/stemform/examples/quickstart"), example, { recursive: true });
  const bin = (program, ...args) => run(example, join(home, "node_modules/.bin", program), ...args);
  try {
    expectText(bin("stemform", "apply", "-auto-approve"), "Checks: 4 passed");
    expectText(bin("stemform-inventory", "--list"), "terraform_data_follower");
    const script = 'import { verify } from "stemform"; console.log("ok:", (await verify()).ok);';
    expectText(run(example, process.execPath, "--input-type=module", "-e", script), "ok: true");
  } finally {
    expectText(bin("stemform", "destroy", "-auto-approve"), "Destroy complete!");
  }
  checkProvider(home);
  console.log(`Installed from ${name}, the quickstart and the provider run.`);
}

try {
  run(".", "npm", "pack", "--loglevel=warn", `--pack-destination=${scratch}`);
  check("tarball", join(scratch, readdirSync(scratch)[0]));
  check("git", `git+${pathToFileURL(".").href}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
