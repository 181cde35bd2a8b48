import { cpSync, linkSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { selectBackend } from "../../src/backends/select.ts";
import type { StateEdit } from "../../src/engine/ports/state-store.ts";
import { serialiseState } from "../../src/state/format.ts";
import type { State } from "../../src/state/model.ts";
import { type Project, project } from "../rig/project.ts";
import { instance, put, stateOf } from "./samples.ts";

const STATE = "terraform.tfstate";
const JOURNAL = "terraform.tfstate.journal";

const backendOf = (folder: Project) =>
  selectBackend({
    module: undefined,
    workingDirectory: folder.dir,
    dataDirectory: folder.path(".terraform"),
    environment: {},
  });
const read = async (folder: Project) => (await backendOf(folder)).read("default");
const open = async (folder: Project, operation = "apply", lock = true) =>
  (await backendOf(folder)).open("default", { lock, lockTimeoutMs: 0, operation });
const names = (state: State) => [...state.instances.keys()].sort();
const begin = (id: number, address: string): StateEdit => ({
  kind: "begin",
  intent: { id, action: "create", address },
});
const existing = () => project({ [STATE]: serialiseState(stateOf(instance("t.old"))) });

/** The files as a kill at this instant would leave them. */
async function crashed(folder: Project) {
  const copy = await project();
  cpSync(folder.dir, copy.dir, { recursive: true });
  return copy;
}

/** t.a and t.b are recorded, and t.c is in doubt. */
async function interrupted(folder: Project, { publish = false } = {}) {
  const writer = await open(folder);
  await writer.record([begin(1, "t.a")]);
  await writer.record([put("t.a"), { kind: "end", id: 1 }]);
  if (publish) await writer.publish(writer.position);
  await writer.record([put("t.b"), begin(2, "t.c")]);
  const copy = await crashed(folder);
  await writer.close();
  return copy;
}

test("an apply leaves a private state, a backup of the one before, and nothing else", async () => {
  const folder = await existing();
  const before = folder.read(STATE);
  const writer = await open(folder);
  await writer.record([put("t.a")]);
  expect(statSync(folder.path(JOURNAL)).mode & 0o777).toBe(0o600);
  await writer.publish(writer.position);
  await writer.record([put("t.b")]);
  await writer.close();
  expect(readdirSync(folder.dir)).toEqual([STATE, `${STATE}.backup`]);
  for (const name of readdirSync(folder.dir)) expect(statSync(folder.path(name)).mode & 0o777).toBe(0o600);
  expect(folder.read(`${STATE}.backup`)).toBe(before);
  expect(folder.state()).toMatchObject({ lineage: "sample", serial: 3, resources: { length: 3 } });
});

test("nothing is written when nothing changed", async () => {
  const folder = await existing();
  const { ino } = statSync(folder.path(STATE));
  const writer = await open(folder);
  await writer.record([put("t.old"), { kind: "outputs", outputs: new Map() }, { kind: "checks", checks: [] }]);
  await writer.publish(writer.position);
  await writer.close();
  expect(readdirSync(folder.dir)).toEqual([STATE]);
  expect(statSync(folder.path(STATE)).ino).toBe(ino);

  const fresh = await project();
  await (await open(fresh, "plan")).close();
  expect(readdirSync(fresh.dir)).toEqual([]);
});

test("edits made together share one sync, and callers of publish one snapshot", async () => {
  const folder = await existing();
  const writer = await open(folder);
  await Promise.all(Array.from({ length: 500 }, (_, key) => writer.record([put(`t.a[${key}]`)])));
  expect(folder.read(JOURNAL).match(/^.*"put"/gm)).toHaveLength(1);
  const [path = ""] = await Promise.all(Array.from({ length: 500 }, (_, key) => writer.publish(key + 1)));
  expect(JSON.parse(readFileSync(path, "utf8"))).toMatchObject({
    serial: 2,
    resources: [{ instances: { length: 500 } }, {}],
  });
  await writer.close();
});

test("a later change, or the mark of a hook, costs a local command no snapshot", async () => {
  const folder = await existing();
  const writer = await open(folder);
  const machine = instance("t.a");
  const marked = (tainted: boolean, owed: "out" | "unsure"): StateEdit => {
    const notes = { hooks: { before: [], last: [], owed } };
    return {
      kind: "put",
      instance: { ...machine, current: machine.current && { ...machine.current, tainted, notes } },
    };
  };
  await writer.record([{ kind: "put", instance: machine }]);
  await writer.publish(writer.position);
  const published = folder.read(STATE);

  const marking = writer.record([marked(false, "unsure")]);
  const { position } = writer;
  const tainting = writer.record([marked(true, "out")]);
  await writer.publish(position);
  expect(folder.read(STATE)).toBe(published);

  await Promise.all([marking, tainting]);
  await writer.publish(writer.position);
  expect(folder.state().resources[0].instances).toMatchObject([{ status: "tainted" }]);
  await writer.close();
});

test("a snapshot follows an edit without being asked for", async () => {
  const folder = await existing();
  const writer = await open(folder);
  await writer.record([put("t.a")]);
  await expect.poll(() => folder.state().resources.length, { timeout: 30_000 }).toBe(2);
  await writer.close();
});

test.each([false, true])("a crash loses nothing that was recorded (snapshot in between: %s)", async (publish) => {
  expect(names(await read(await interrupted(await existing(), { publish })))).toEqual(["t.a", "t.b", "t.old"]);
  expect(names(await read(await interrupted(await project(), { publish })))).toEqual(["t.a", "t.b"]);
});

test("a journal cut at any byte gives all or nothing of its last edits", async () => {
  const folder = await interrupted(await existing());
  const whole = folder.read(JOURNAL);
  for (let end = whole.lastIndexOf("\n", whole.length - 2) + 1; end < whole.length - 1; end += 7) {
    folder.write({ [JOURNAL]: `${whole.slice(0, end)}\0\0` });
    expect(names(await read(folder))).toEqual(["t.a", "t.old"]);
  }
});

test("damage in the middle of a journal is an error", async () => {
  const folder = await interrupted(await existing());
  folder.write({ [JOURNAL]: folder.read(JOURNAL).replace('"name":"a"', '"name":"x"') });
  await expect(open(folder)).rejects.toThrow(/Line 3 of .*journal/);
});

test("doubts outlive plans, edits and further crashes, until an apply has reported them", async () => {
  let folder = await interrupted(await existing());
  const doubt = [{ action: "create", address: "t.c" }];
  const { serial } = await read(folder);
  for (const lock of [false, true, true]) {
    const plan = await open(folder, "plan", lock);
    expect([plan.inDoubt, plan.state.serial]).toMatchObject([doubt, serial]);
    await plan.close();
  }
  expect(folder.state().resources).toHaveLength(3);

  const edit = await open(folder, "state-rm");
  await edit.replace(stateOf(instance("t.a")));
  await edit.close();

  const second = await open(folder);
  await second.record([begin(2, "t.d"), { kind: "end", id: 2 }]);
  folder = await crashed(folder);
  await second.close();

  const last = await open(folder);
  expect(last.inDoubt).toMatchObject(doubt);
  await last.close();
  expect(folder.exists(JOURNAL)).toBe(false);
});

test("a crash while a journal is being recovered loses nothing either", async () => {
  const folder = await interrupted(await existing());
  const inTheWay = `${STATE}.${process.pid}.tmp`;
  mkdirSync(folder.path(`${inTheWay}/folder`), { recursive: true });
  folder.write({ ".terraform.tfstate.lock.info": null });
  await expect(open(folder)).rejects.toThrow("Failed to write state");
  const recovered = await read(folder);
  expect(names(recovered)).toEqual(["t.a", "t.b", "t.old"]);

  // As if the snapshot had been written, and the journal not yet cut back.
  folder.write({ [inTheWay]: null, [STATE]: serialiseState(recovered) });
  const writer = await open(folder);
  expect([names(writer.state), writer.inDoubt.length]).toEqual([names(recovered), 1]);
  await writer.close();
});

test("an unlocked plan leaves the journal of a running apply alone", async () => {
  const folder = await existing();
  const writer = await open(folder);
  await writer.record([put("t.a")]);
  await (await open(folder, "plan", false)).close();
  await writer.record([put("t.b")]);
  expect(names(await read(await crashed(folder)))).toEqual(["t.a", "t.b", "t.old"]);
  await writer.close();
});

test("an unlocked apply recovers too", async () => {
  const folder = await interrupted(await existing());
  const writer = await open(folder, "apply", false);
  await Promise.all([writer.record([put("t.c")]), writer.record([put("t.d")])]);
  expect(names(await read(await crashed(folder)))).toEqual(["t.a", "t.b", "t.c", "t.d", "t.old"]);
  await writer.close();
  expect([folder.state().resources.length, folder.exists(JOURNAL)]).toEqual([5, false]);
});

test.each([
  ["a later serial", { serial: 9 }],
  ["the serial of an announced snapshot", { serial: 2 }],
  ["another lineage", { lineage: "other" }],
])("a snapshot that another tool wrote, with %s, stops everything", async (_, change) => {
  const folder = await interrupted(await existing(), { publish: true });
  const foreign = serialiseState({ ...stateOf(instance("t.old"), instance("t.theirs")), ...change });
  folder.write({ [STATE]: foreign });
  await expect(open(folder)).rejects.toThrow(/Something else has written.*\n {2}t\.a\n {2}t\.b\n {2}t\.c$/);
  expect([folder.read(STATE), folder.exists(JOURNAL)]).toEqual([foreign, true]);
});

test.each([null, "", " \n", '{"version": 4, "ser'])(
  "a state of %j beside a backup is not taken for empty",
  async (text) => {
    const folder = await project({ [STATE]: text, [`${STATE}.backup`]: serialiseState(stateOf(instance("t.old"))) });
    await expect(open(folder)).rejects.toThrow("state push -force terraform.tfstate.backup");
    await expect(read(folder)).rejects.toThrow("state push -force terraform.tfstate.backup");
    expect(folder.exists(STATE) ? folder.read(STATE) : null).toBe(text);
  },
);

test("a lost state comes back from its backup and its journal", async () => {
  const folder = await interrupted(await existing(), { publish: true });
  folder.write({ [STATE]: null });
  await expect(open(folder)).rejects.toThrow(/missing or empty, but .*journal holds/);
  await folder.ok(`state push ${STATE}.backup`);
  expect(folder.state().resources).toMatchObject([{ name: "a" }, { name: "b" }, { name: "old" }]);
});

test("after a failed write every edit is refused, and close still saves them all", async () => {
  const folder = await existing();
  const writer = await open(folder);
  mkdirSync(folder.path(`${JOURNAL}.${process.pid}.tmp/in-the-way`), { recursive: true });
  await expect(writer.record([put("t.a")])).rejects.toThrow("Failed to write state");
  await expect(writer.record([put("t.b")])).rejects.toThrow("Failed to write state");
  await writer.close();
  expect(names(await read(folder))).toEqual(["t.a", "t.b", "t.old"]);
});

test("the lock holds across snapshots, and while this process reads the file", async () => {
  const folder = await existing();
  const writer = await open(folder);
  await writer.record([put("t.a")]);
  await writer.publish(writer.position);
  folder.read(STATE);
  const refused = await folder.run("taint t.a");
  expect(refused.stderr).toMatch(/Error acquiring the state lock.*OperationTypeApply/s);
  expect((await folder.ok("state list")).stdout).toBe("t.a\nt.old\n");
  await writer.close();
  await folder.ok("taint t.a");
});

test("links to the state survive", async () => {
  const text = serialiseState(stateOf(instance("t.old")));
  const folder = await project({ "shared/real.tfstate": text });
  symlinkSync("shared/real.tfstate", folder.path(STATE));
  linkSync(folder.path("shared/real.tfstate"), folder.path("kept.tfstate"));
  const writer = await open(folder);
  await writer.record([put("t.a")]);
  await writer.close();
  expect(lstatSync(folder.path(STATE)).isSymbolicLink()).toBe(true);
  expect([folder.state().resources.length, folder.read("kept.tfstate")]).toEqual([2, text]);
});
