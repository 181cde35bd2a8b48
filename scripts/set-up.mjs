import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** Ends this process if the command fails. */
export function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { stdio: "inherit" });
  if (error) console.error(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Moves to the checkout, and installs its packages if it is fresh. */
export function enterCheckout() {
  process.chdir(fileURLToPath(new URL("..", import.meta.url)));
  if (!existsSync("node_modules/vitest")) run("npm", "ci", "--include=dev", "--ignore-scripts");
}
