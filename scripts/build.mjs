// Usage: node scripts/build.mjs [--out=FOLDER] [--no-types]
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build, transform } from "esbuild";
import { buildProvider } from "./provider-package.mjs";
import { withSharedShapes } from "./shared-shapes.mjs";
import { warmCodeCaches } from "./warm-up.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const { values: options } = parseArgs({
  options: { out: { type: "string" }, "no-types": { type: "boolean" } },
});
const out = resolve(options.out ?? join(root, "dist"));

/** Small parts of these go into the bundles, since loading them would slow each start. The files give their licences. */
const BUNDLED = {
  "@exodus/bytes": ["LICENSE"],
  "@bufbuild/protobuf": ["dist/esm/wire/binary-encoding.js", "dist/esm/wire/varint.js"],
};

const externalPackages = {
  name: "external packages",
  setup: (plugin) =>
    plugin.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      kind === "entry-point" || Object.keys(BUNDLED).some((name) => path.startsWith(name))
        ? undefined
        : { path, external: true },
    ),
};

/** The launcher gives the CLI a `require`. Importing node:module to make another would load the ES module loader. */
const ownRequire = {
  name: "own require",
  setup(plugin) {
    plugin.onResolve({ filter: /^node:module$/ }, () => ({ path: "module", namespace: "own" }));
    plugin.onLoad({ filter: /^/, namespace: "own" }, () => ({
      contents: "export const createRequire = () => bundleRequire;",
    }));
  },
};

/** V8 spends time on each function in a bundle, called or not, so `plan` has a bundle without the other commands. */
const withoutOtherCommands = {
  name: "without other commands",
  setup: (plugin) =>
    plugin.onResolve({ filter: /^\.\/commands\// }, ({ path, importer }) =>
      importer === join(root, "src/cli/commands.ts") && path !== "./commands/plan.ts"
        ? { path, external: true }
        : undefined,
    ),
};

function writeNotices() {
  const notices = Object.entries(BUNDLED).flatMap(([name, files]) => [
    `The bundles include code from ${name}:`,
    ...files.map((file) => {
      const text = readFileSync(join(root, "node_modules", name, file), "utf8");
      return /^(\/\/.*\n)+/.exec(text)?.[0] ?? text;
    }),
  ]);
  writeFileSync(join(out, "THIRD-PARTY.txt"), notices.join("\n\n"));
}

// CommonJS, because Node's ES module loader costs time at every start and takes no code cache.
async function bundle(entry, { define = {}, plugins = [] } = {}) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    bundle: true,
    write: false,
    platform: "node",
    target: "node20",
    format: "cjs",
    plugins: [...plugins, externalPackages],
    supported: { "dynamic-import": false },
    banner: {
      js: '"use strict"; var nothingToSpread; const bundleRequire = require, moduleUrl = require("node:url").pathToFileURL(__filename).href;',
    },
    define: { "import.meta.url": "moduleUrl", STEMFORM_VERSION: JSON.stringify(version), ...define },
    logLevel: "error",
  });
  return withSharedShapes(outputFiles[0].text);
}

async function minified(code) {
  return (await transform(code, { minify: true, format: "cjs", platform: "node", target: "node20" })).code;
}

/** A function, in ASCII: the launcher then neither decodes nor copies it, and V8 holds one byte a character. */
function asLaunchable(code) {
  // esbuild has escaped everything else; what remains is in regular expressions and comments.
  const ascii = code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `(function (module, require, __filename) {${ascii}\n})`;
}

async function writeLauncher(name, digest, leadingArguments) {
  const text = await bundle("src/cli/launch.ts", {
    define: { BUNDLE_DIGEST: JSON.stringify(digest), LEADING_ARGUMENTS: JSON.stringify(leadingArguments) },
  });
  writeFileSync(join(out, name), `#!/usr/bin/env node\n${text}`, { mode: 0o755 });
}

function writeTypes() {
  const flags = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--noCheck", "--rootDir", "src"];
  execFileSync(join(root, "node_modules/.bin/tsc"), [...flags, "--outDir", join(out, "types")], {
    cwd: root,
    stdio: "inherit",
  });
}

const [cli, planOnly, library] = await Promise.all([
  bundle("src/cli/main.ts", { plugins: [ownRequire] }),
  bundle("src/cli/main.ts", { plugins: [ownRequire, withoutOtherCommands] }),
  bundle("src/index.ts"),
  buildProvider(root, join(out, "logical")),
]).catch(() => process.exit(1));
// Minified last, because `withSharedShapes` tells an object from other braces by its white space.
const [small, smallPlan] = await Promise.all([cli, planOnly].map(minified));
mkdirSync(out, { recursive: true });
for (const name of readdirSync(out)) if (name.endsWith(".v8cache")) rmSync(join(out, name));
writeFileSync(join(out, "package.json"), '{ "type": "commonjs" }\n');
// Half the size takes a tenth off a small plan. The readable copy runs under STEMFORM_DEBUG, for stacks and profiles.
writeFileSync(join(out, "cli.js"), asLaunchable(small));
writeFileSync(join(out, "cli-plan.js"), asLaunchable(smallPlan));
writeFileSync(join(out, "cli-readable.js"), asLaunchable(cli));
writeFileSync(join(out, "index.js"), library);
const digest = createHash("sha256").update(small).update(smallPlan).digest("hex").slice(0, 16);
await writeLauncher("stemform.js", digest, "");
await writeLauncher("stemform-inventory.js", digest, "inventory");
writeNotices();
warmCodeCaches(join(out, "stemform.js"));
if (!options["no-types"]) writeTypes();
