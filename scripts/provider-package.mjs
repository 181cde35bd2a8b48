// Builds the `logical` provider as the folder that `stemform export-provider` copies into a mirror.
// It needs nothing but Node, and names no path, so its checksum in a lock file holds on every machine.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/** The engine loads these by a name in a variable, which a bundler cannot follow. Checks need the one for patterns. */
const bundledLibraries = {
  name: "bundled libraries",
  setup: (plugin) =>
    plugin.onLoad({ filter: /language.functions.libraries\.ts$/ }, () => ({
      contents: 'export const library = (name) => (name === "re2js" ? require("re2js") : require(name));',
    })),
};

function notices(root, inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders].sort().flatMap((folder) => {
    const read = (name) => readFileSync(join(root, folder, name), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const texts = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`The provider includes ${name} ${version}${license ? ` (${license})` : ""}.`, ...texts.sort().map(read)];
  });
}

export async function buildProvider(root, out) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["src/logical/main.ts"],
    bundle: true,
    write: false,
    metafile: true,
    minify: true,
    platform: "node",
    target: "node20",
    format: "cjs",
    // ssh2 works without its two native add-ons.
    external: ["*.node", "cpu-features"],
    plugins: [bundledLibraries],
    supported: { "dynamic-import": false },
    banner: { js: '#!/usr/bin/env node\n"use strict";' },
    define: { "import.meta.url": "__filename" },
    logLevel: "error",
  });
  mkdirSync(out, { recursive: true });
  writeFileSync(join(out, "terraform-provider-logical"), outputFiles[0].text, { mode: 0o755 });
  // Or a package.json further up, in the user's project, would decide how Node reads the program.
  writeFileSync(join(out, "package.json"), '{ "type": "commonjs" }\n');
  writeFileSync(join(out, "LICENSE"), readFileSync(join(root, "LICENSE")));
  writeFileSync(join(out, "THIRD-PARTY.txt"), notices(root, Object.keys(metafile.inputs)).join("\n\n"));
}
