// Installs the missing test tools: conda-forge's and npm's into .tools/, Debian's system-wide when root or in CI.
// With --require, a tool that is still missing afterwards is a failure.
import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { enablingCommand, findTool, onPath, TOOLS, TOOLS_DIRECTORY } from "./tools.mjs";

function run(command, args, env = {}) {
  console.log(`+ ${command} ${args.join(" ")}`);
  return spawnSync(command, args, { stdio: "inherit", env: { ...process.env, ...env } }).status === 0;
}

function installConda(names) {
  const [micromamba] = onPath("micromamba");
  if (!micromamba) return;
  for (const environment of new Set(names.map((name) => TOOLS[name].environment))) {
    const prefix = join(TOOLS_DIRECTORY, environment);
    const packages = names.flatMap((name) => (TOOLS[name].environment === environment ? TOOLS[name].conda : []));
    const action = existsSync(join(prefix, "conda-meta")) ? "install" : "create";
    run(micromamba, [action, "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages]);
  }
  if (names.includes("plugins")) copyPluginsForOpenTofu();
}

/** OpenTofu looks under its own registry's name. Hard links cost no space. */
function copyPluginsForOpenTofu() {
  const from = join(TOOLS_DIRECTORY, "tf", "plugins", "registry.terraform.io");
  const to = join(TOOLS_DIRECTORY, "tf", "plugins", "registry.opentofu.org");
  if (!existsSync(from)) return;
  rmSync(to, { recursive: true, force: true });
  run("cp", [process.platform === "linux" ? "-al" : "-R", from, to]);
}

/** Not a development dependency, since an install from git would fetch its hundreds of packages too. */
function installNpm(name) {
  const quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  const prefix = join(TOOLS_DIRECTORY, TOOLS[name].environment);
  run("npm", ["install", "--global", `--prefix=${prefix}`, ...quietly, TOOLS[name].npm]);
}

function installDebian(names) {
  const root = process.getuid?.() === 0;
  if (names.length === 0 || onPath("apt-get").length === 0 || !(root || process.env.CI)) return;
  const aptGet = (...args) =>
    root
      ? run("apt-get", args, { DEBIAN_FRONTEND: "noninteractive" })
      : run("sudo", ["-n", "DEBIAN_FRONTEND=noninteractive", "apt-get", ...args]);
  aptGet("update", "-qq");
  aptGet("install", "-y", "-qq", "--no-install-recommends", ...names.map((name) => TOOLS[name].debian));
}

const missing = Object.keys(TOOLS).filter((name) => !findTool(name));
installConda(missing.filter((name) => TOOLS[name].conda));
for (const name of missing.filter((name) => TOOLS[name].npm)) installNpm(name);
installDebian(missing.filter((name) => TOOLS[name].debian));

const required = process.argv.includes("--require");
for (const name of missing.filter((name) => !findTool(name))) {
  const effect = required ? "" : ", so its tests are skipped";
  console.error(`${name} is missing${effect}. To enable it: ${enablingCommand(name)}`);
  if (required) process.exitCode = 1;
}
