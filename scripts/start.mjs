// `npm start`: builds Stemform and takes examples/quickstart through its life in a temporary folder.
// Arguments, such as -var-file=hosts.tfvars with an absolute path, go to every apply and to the destroy.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { enterCheckout, run } from "./set-up.mjs";

enterCheckout();
run(process.execPath, "scripts/build.mjs", "--no-types");

const folder = mkdtempSync(join(tmpdir(), "stemform-quickstart-"));
cpSync("examples/quickstart", folder, { recursive: true, filter: (path) => !/tfstate|\.terraform/.test(path) });
// An interrupt reaches Stemform too, which stops in good order; the services must still be taken down after it.
process.on("SIGINT", () => {});

function stemform(title, ...args) {
  console.log(`\n=== ${title}\n$ stemform ${args.join(" ")}`);
  const command = [resolve("dist/stemform.js"), ...args, ...process.argv.slice(2)];
  return spawnSync(process.execPath, command, { cwd: folder, stdio: "inherit" }).status === 0;
}

const passed =
  stemform("Bring up a leader and three followers", "apply", "-auto-approve") &&
  stemform("Apply again: only the checks run", "apply", "-auto-approve") &&
  stemform("Grow to four: only the new follower is touched", "apply", "-auto-approve", "-var=followers=4");
const cleared = stemform("Tear everything down", "destroy", "-auto-approve");
if (cleared) rmSync(folder, { recursive: true });
else console.error(`The state is kept in ${folder}. Run "stemform destroy" there to finish.`);
process.exitCode = passed && cleared ? 0 : 1;
