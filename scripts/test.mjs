// `npm test`: sets up whatever a fresh clone lacks, then runs vitest with the given arguments.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { stdio: "inherit" });
  if (error) console.error(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const vitest = "node_modules/vitest/vitest.mjs";
if (!existsSync(vitest)) run("npm", "ci", "--include=dev");
run(process.execPath, "scripts/install-tools.mjs");
run(process.execPath, vitest, "run", ...process.argv.slice(2));
