import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { hashPackage } from "../../src/install/providers/package-hash.ts";
import { CacheStore } from "../../src/providers/cache/store.ts";
import { FAKE_SOURCE, fakeControls, fakePlugin } from "../rig/fake-provider.ts";
import { isRunning } from "../rig/processes.ts";
import { project } from "../rig/project.ts";
import { catalogOf, objectFor } from "./client.ts";

async function cachingProject(settings = {}) {
  const folder = await project();
  const controls = fakeControls(folder);
  controls.set(settings);
  /** One command's use of the plugin. */
  async function run({ fingerprint = "one", env = {}, label = undefined } = {}) {
    controls.forgetCalls();
    const catalog = catalogOf(folder, fakePlugin().executable, fingerprint, env);
    const schema = await catalog.schema(FAKE_SOURCE);
    const provider = label && (await catalog.start(FAKE_SOURCE));
    const reply = await provider?.validateConfig(objectFor(schema.provider, { label }));
    await catalog.close();
    return { types: schema.types("managed"), calls: controls.calls(), problems: reply?.problems };
  }
  const files = () =>
    readdirSync(folder.path("cache"), { recursive: true })
      .map((name) => folder.path(`cache/${name}`))
      .filter((path) => statSync(path).isFile());
  return { folder, controls, run, files };
}

test("a schema is asked for once per package and environment", async () => {
  const { run } = await cachingProject();
  expect((await run()).calls).toEqual(["start", "schema"]);
  expect(await run({ env: { OLDPWD: "/elsewhere" } })).toMatchObject({ types: ["fake_thing"], calls: [] });
  expect((await run({ fingerprint: "two" })).calls).toContain("schema");
  expect((await run({ env: { FAKE_EXTRA_TYPE: "fake_beta" } })).types).toEqual(["fake_beta", "fake_thing"]);
  expect((await run({ env: { GITHUB_RUN_ID: "1" } })).calls).not.toEqual([]);
  expect((await run({ env: { GITHUB_RUN_ID: "2" } })).calls).toEqual([]);
});

test("a plugin that needs to be asked for its schema is asked in every process", async () => {
  const { folder, controls, run } = await cachingProject({ schemaOptional: false });
  await run();
  controls.forgetCalls();
  const catalog = catalogOf(folder, fakePlugin().executable, "one");
  await catalog.start(FAKE_SOURCE);
  await catalog.start(FAKE_SOURCE);
  expect(controls.calls()).toEqual(["start", "schema", "start", "schema"]);
});

test("a damaged or unwritable cache changes nothing", async () => {
  const { folder, run, files } = await cachingProject();
  await run();
  for (const path of files())
    writeFileSync(path, readFileSync(path, "latin1").replace("fake_thing", "fake_think"), "latin1");
  expect(await run()).toMatchObject({ types: ["fake_thing"], calls: ["start", "schema"] });
  folder.write({ blocked: "a file, where a folder should be" });
  expect((await run({ env: { STEMFORM_CACHE_DIR: folder.path("blocked") } })).types).toEqual(["fake_thing"]);
});

test("a slow validation that passed is skipped until its input changes, and leaves no secret behind", async () => {
  const { folder, run, files } = await cachingProject({ delayMs: { validateProvider: 120 } });
  const validated = async (options) => (await run(options)).calls.includes("validateProvider");
  const env = { FAKE_TOKEN: "open-sesame" };
  expect(await validated({ label: "secret-file", env })).toBe(true);
  expect(await validated({ label: "secret-file", env })).toBe(false);
  expect(await validated({ label: "other", env })).toBe(true);
  expect(await validated({ label: "secret-file" })).toBe(true);
  folder.write({ "secret-file": "now it exists" });
  expect(await validated({ label: "secret-file", env })).toBe(true);
  expect(
    files()
      .map((path) => path + readFileSync(path, "latin1"))
      .join(),
  ).not.toMatch(/secret-file|open-sesame/);
});

test.each(["warn", "fail"])("a slow validation that ends in %s is repeated", async (fault) => {
  const { run } = await cachingProject({ faults: { validateProvider: fault }, delayMs: { validateProvider: 120 } });
  expect((await run({ label: "a" })).problems).toHaveLength(1);
  expect((await run({ label: "a" })).problems).toHaveLength(1);
});

test("instances with one configuration are validated once, unless the plugin has something to say", async () => {
  const { folder, controls } = await cachingProject({ faults: { "validate odd": "warn" } });
  const provider = await catalogOf(folder, fakePlugin().executable).start(FAKE_SOURCE);
  const { block } = provider.schema.resource("managed", "fake_thing");
  const problems = async (name) =>
    (await provider.validate("managed", "fake_thing", objectFor(block, { name }))).problems.length;
  const asked = () => controls.calls().filter((call) => call === "validateManaged").length;
  expect([await problems("odd"), await problems("odd"), asked()]).toEqual([1, 1, 2]);
  expect([await problems("a"), await problems("a"), asked()]).toEqual([0, 0, 3]);
  await provider.configure(objectFor(provider.schema.provider));
  expect([await problems("a"), asked()]).toEqual([0, 4]);
});

test("a remembered hash does not survive a change that keeps the size and the date", async () => {
  const [folder, cache] = [await project(), await project()];
  const environment = { STEMFORM_CACHE_DIR: cache.dir };
  const hashOf = async (fill: number) => {
    folder.write({ plugin: Buffer.alloc(300_000, fill) });
    utimesSync(folder.path("plugin"), 1000, 1000);
    await sleep(50);
    return hashPackage(folder.dir, environment);
  };
  const first = await hashOf(1);
  expect(readdirSync(cache.path("hashes"))).toHaveLength(1);
  expect(await hashPackage(folder.dir, environment)).toBe(first);
  expect(await hashOf(2)).not.toBe(first);
});

test("a cache keeps to its size", async () => {
  const folder = await project();
  const store = new CacheStore({ STEMFORM_CACHE_DIR: folder.dir }, "things", 3);
  for (const key of "abcdef") store.write([key], Buffer.from(key));
  expect(readdirSync(folder.path("things"))).toHaveLength(3);
});

test("processes that were started ahead serve the providers, and end with the catalog if nobody took them", async () => {
  const { folder, controls } = await cachingProject();
  const starts = () => controls.calls().filter((call) => call === "start").length;
  const catalog = catalogOf(folder, fakePlugin().executable, "one");
  catalog.startAhead(FAKE_SOURCE, 2);
  await catalog.start(FAKE_SOURCE);
  await catalog.start(FAKE_SOURCE);
  expect(starts()).toBe(2);
  catalog.startAhead(FAKE_SOURCE, 1);
  await catalog.close();
  expect(starts()).toBe(3);
  expect(controls.processes().filter(isRunning)).toEqual([]);
});
