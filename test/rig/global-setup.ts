import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findTool } from "../../scripts/tools.mjs";

/** Keeps every init off the public registries, and lets one without -plugin-dir find the real plugins. */
function offlineConfiguration(plugins: string) {
  return `provider_installation {
  filesystem_mirror { path = ${JSON.stringify(plugins)} }
}
host "registry.opentofu.org" { services = {} }
host "registry.terraform.io" { services = {} }
`;
}

/** Builds the bundle into a folder of this run's own, which also holds its projects. */
export default function setup() {
  const root = fileURLToPath(new URL("../..", import.meta.url));
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "stemform-test-")));
  chmodSync(folder, 0o755);
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"));
  mkdirSync(join(folder, "bin"));
  for (const name of ["stemform", "stemform-inventory"]) symlinkSync(`../dist/${name}.js`, join(folder, "bin", name));
  writeFileSync(join(folder, "offline.tfrc"), offlineConfiguration(findTool("plugins") ?? join(folder, "bin")));
  const args = [join(root, "scripts/build.mjs"), `--out=${join(folder, "dist")}`, "--no-types"];
  const build = spawnSync(process.execPath, args, { encoding: "utf8" });
  if (build.status !== 0) {
    rmSync(folder, { recursive: true, force: true });
    throw new Error(`The build failed:\n${build.stderr}`);
  }
  process.env.STEMFORM_TEST_FOLDER = folder;
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
