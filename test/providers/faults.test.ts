import { expect, test, vi } from "vitest";
import { LastOutput } from "../../src/providers/process/last-output.ts";
import { FAKE_SOURCE, fakeControls, fakePlugin, withFakeProvider } from "../rig/fake-provider.ts";
import { isRunning, processColumn } from "../rig/processes.ts";
import { project } from "../rig/project.ts";
import { catalogOf, create, objectFor } from "./client.ts";

async function fake(settings) {
  const folder = await project();
  const controls = fakeControls(folder);
  controls.set(settings);
  return { controls, catalog: catalogOf(folder, fakePlugin().executable) };
}

const eventually = (check: () => void) => vi.waitFor(check, { timeout: 20_000 });

test("a crash answers every call with the plugin's last output, without its logging", async () => {
  const { catalog } = await fake({ faults: { "create b": "crash", "create a": "hang" } });
  const provider = await catalog.start(FAKE_SOURCE);
  const results = await Promise.all(["a", "b"].map((name) => create(provider, "fake_thing", { name })));
  results.push(await create(provider, "fake_thing", { name: "later" }));
  for (const { applied } of results) {
    expect(applied.value.kind).toBe("null");
    expect(applied.problems).toMatchObject([{ summary: "Provider plugin crashed" }]);
    expect(applied.problems[0].detail).toMatch(/exited with status 2 during ApplyResourceChange.*panic: injected/s);
    expect(applied.problems[0].detail).not.toContain("routine logging");
  }
});

test("the start of a long goroutine dump is what is kept", () => {
  const output = new LastOutput();
  for (let line = 0; line < 5000; line++) output.push(Buffer.from(`[DEBUG] ${"x".repeat(200)}\n`));
  output.push(Buffer.from("panic: the cause\n"));
  for (let line = 0; line < 50_000; line++) output.push(Buffer.from(`\ngoroutine ${line} [select]:\n`));
  expect(output.text()).toMatch(/^panic: the cause\n\ngoroutine 0 /);
});

test.each([
  [{ start: "exit" }, /exited with status 3.*refuses to start/s],
  [{ start: "chatter" }, /first line was "Usage: something else"/],
  [{ start: "wrong certificate" }, /certificate/],
  [{ protocol: 4 }, /protocol 4, and only 5 and 6/],
  [{ faults: { schema: "fail" } }, /Injected schema failure/],
])("a plugin that cannot be used says why: %j", async (settings, message) => {
  const { catalog, controls } = await fake(settings);
  await expect(catalog.start(FAKE_SOURCE)).rejects.toThrow(message);
  await catalog.close();
  expect(controls.processes().filter(isRunning)).toEqual([]);
});

test("a file that cannot be run is an error, not an exception", async () => {
  const folder = await project({ plugin: "text" });
  await expect(catalogOf(folder, folder.path("plugin")).schema(FAKE_SOURCE)).rejects.toThrow(
    /could not be run.*EACCES/,
  );
});

test("the process that gave the schema serves until it is configured, and no process outlives the catalog", async () => {
  const { catalog, controls } = await fake({});
  await (await catalog.start(FAKE_SOURCE)).close();
  const configured = await catalog.start(FAKE_SOURCE);
  await configured.configure(objectFor(configured.schema.provider));
  await configured.close();
  await catalog.start(FAKE_SOURCE);
  expect(controls.calls()).toEqual(["start", "schema", "configure", "start"]);
  expect(controls.processes().map(isRunning)).toEqual([false, true]);
  await catalog.close();
  expect(controls.processes().map(isRunning)).toEqual([false, false]);
});

test("what a plugin prints is read, and TF_LOG passes it on", async () => {
  const folder = await project();
  await catalogOf(folder, fakePlugin().executable, undefined, { TF_LOG: "debug", TF_LOG_PATH: "log" }).schema(
    FAKE_SOURCE,
  );
  await eventually(() => expect(folder.read("log")).toContain("the fake plugin is up"));
});

test("stop ends a call in flight", async () => {
  const { catalog, controls } = await fake({ faults: { create: "wait" } });
  const provider = await catalog.start(FAKE_SOURCE);
  const creating = create(provider, "fake_thing", { name: "a" });
  await eventually(() => expect(controls.calls()).toContain("create a"));
  await provider.stop();
  expect((await creating).applied.problems).toMatchObject([{ summary: "Injected create failure" }]);
});

test("a plugin is out of Ctrl-C's reach, and ends when Stemform is killed", async () => {
  const folder = await project();
  const controls = await withFakeProvider(folder, { faults: { schema: "hang" } });
  const running = folder.spawn("providers schema -json");
  await eventually(() => expect(controls.calls()).toContain("schema"));
  const [plugin] = controls.processes();
  expect(processColumn(plugin, "pgid")).toBe(String(plugin));
  running.kill("SIGKILL");
  await eventually(() => expect(isRunning(plugin)).toBe(false));
});

const TWO_THINGS = `
resource "fake_thing" "a" { name = "a" }
resource "fake_thing" "b" {
  name  = "b"
  value = fake_thing.a.id
}`;

test("a crash during an apply loses nothing that was finished", async () => {
  const folder = await project({ "main.tf": TWO_THINGS });
  const controls = await withFakeProvider(folder, { faults: { "create b": "crash" } });
  const crashed = await folder.tryApply();
  expect(crashed).toMatchObject({ code: 1, created: ["fake_thing.a"] });
  expect(crashed.stderr).toContain("panic: injected crash in create");
  controls.set({});
  expect((await folder.apply()).created).toEqual(["fake_thing.b"]);
  expect(controls.objects()).toEqual(["a", "b"]);
  expect(controls.processes().filter(isRunning)).toEqual([]);
});
