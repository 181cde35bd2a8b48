// The executable. It runs the bundle through a V8 code cache, which saves compiling it at every start.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { calmOptimiser, type Load } from "./optimiser.ts";

declare const BUNDLE_DIGEST: string;
declare const LEADING_ARGUMENTS: string;

const args = [...(LEADING_ARGUMENTS ? [LEADING_ARGUMENTS] : []), ...process.argv.slice(2)];
const command = args.find((word) => !word.startsWith("-chdir="));
const program = command === "plan" ? "cli-plan" : "cli";
// Each function in a cache takes time to load, so only a folder with plugins gets the cache that has the code for them.
const variant = command === "plan" && existsSync(".terraform/providers") ? "-plugins" : "";
// V8 checks only the length of the source, so the name ties a cache to its bundle.
const cacheName = `${program}${variant}-${BUNDLE_DIGEST}-${process.version}-${process.arch}.v8cache`;
const builtCache = join(__dirname, cacheName);
const cacheHome = process.env.XDG_CACHE_HOME || (process.env.HOME && join(process.env.HOME, ".cache"));
const userCache = cacheHome ? join(cacheHome, "stemform", cacheName) : undefined;

function readCache(path: string | undefined): Buffer | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch {
    return undefined;
  }
}

function writeCache(path: string, script: Script): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.${process.pid}`, script.createCachedData(), { flush: true });
    renameSync(`${path}.${process.pid}`, path);
  } catch {
    // Without a cache the next start is only slower.
  }
}

const debugging = Boolean(process.env.STEMFORM_DEBUG);
const bundle = join(__dirname, debugging ? "cli-readable.js" : `${program}.js`);
const cachedData = debugging ? undefined : (readCache(builtCache) ?? readCache(userCache));
const script = new Script(readFileSync(bundle, "latin1"), { filename: bundle, cachedData });
let load: Load = require;

if (process.env.STEMFORM_WRITE_CODE_CACHE) {
  process.on("exit", () => writeCache(builtCache, script));
} else if (!cachedData && !debugging && userCache && (command === "plan" || command === "apply")) {
  // The package was built for another version of Node.
  process.on("exit", (code) => code === 0 && writeCache(userCache, script));
} else if (process.versions.v8.startsWith("11.")) {
  // A cache written under other flags would be refused, and later versions of V8 lack these.
  load = calmOptimiser(require);
}

const loaded = { exports: {} as typeof import("./main.ts") };
script.runInThisContext()(loaded, load, bundle);
void loaded.exports.main(args).then((code) => process.exit(code));
