// `npm run bench`: builds Stemform and bench/ into a temporary folder, and runs the one against the other.
import { spawnSync } from "node:child_process";
import { chmodSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { enterCheckout, run } from "./set-up.mjs";

enterCheckout();
const { build } = await import("esbuild");
const folder = realpathSync(mkdtempSync(join(tmpdir(), "stemform-bench-")));
process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
// An interrupt reaches the benchmark too, which stops its servers; the folder goes after that.
process.on("SIGINT", () => {});
chmodSync(folder, 0o755);
symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
run(process.execPath, "scripts/build.mjs", `--out=${join(folder, "dist")}`, "--no-types");

/** The scripts find the checkout from their own place, so they must stay there. */
const scriptsInPlace = {
  name: "scripts-in-place",
  setup: (bundler) =>
    bundler.onResolve({ filter: /\.mjs$/ }, ({ path, resolveDir }) => ({
      path: join(resolveDir, path),
      external: true,
    })),
};

await build({
  entryPoints: ["bench/main.ts"],
  outfile: join(folder, "bench.mjs"),
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  plugins: [scriptsInPlace],
});
const { status } = spawnSync(process.execPath, [join(folder, "bench.mjs"), ...process.argv.slice(2)], {
  stdio: "inherit",
  env: { ...process.env, STEMFORM_BENCH_FOLDER: folder },
});
process.exitCode = status ?? 1;
