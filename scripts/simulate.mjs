// Plays simulated histories of clusters against the engine. `node scripts/simulate.mjs --help` lists the options.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { build } from "esbuild";
import { withSharedShapes } from "./shared-shapes.mjs";

const { outputFiles } = await build({
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  entryPoints: ["test/simulator/main.ts"],
  bundle: true,
  write: false,
  platform: "node",
  target: "node20",
  packages: "external",
  banner: { js: '"use strict"; var nothingToSpread;' },
  define: { "import.meta.url": JSON.stringify(import.meta.url) },
  logLevel: "error",
}).catch(() => process.exit(2));
const bundle = { exports: {} };
const load = compileFunction(withSharedShapes(outputFiles[0].text), ["module", "require"], { filename: "simulator" });
load(bundle, createRequire(import.meta.url));
process.exitCode = await bundle.exports.main(process.argv.slice(2));
