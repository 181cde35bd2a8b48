// Installs Stemform outside the checkout, from `npm pack` and from a git URL, and runs the quickstart with each.
// The git URL gives the last commit, not the working tree.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { enterCheckout } from "./set-up.mjs";

enterCheckout();
const scratch = mkdtempSync(join(tmpdir(), "stemform-package-"));

function run(cwd, command, ...args) {
  return execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

function expectText(output, wanted) {
  if (!output.includes(wanted)) throw new Error(`Expected ${JSON.stringify(wanted)} in:\n${output}`);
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
  console.log(`Installed from ${name}, the quickstart runs.`);
}

try {
  run(".", "npm", "pack", "--loglevel=warn", `--pack-destination=${scratch}`);
  check("tarball", join(scratch, readdirSync(scratch)[0]));
  check("git", `git+${pathToFileURL(".").href}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
