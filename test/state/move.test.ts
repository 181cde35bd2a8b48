import { expect, test } from "vitest";
import { formatInstance } from "../../src/addresses/address.ts";
import { forgetInstances } from "../../src/state/forget.ts";
import { followObjects, InstanceMover } from "../../src/state/move.ts";
import { decodeRun } from "../../src/state/run-codec.ts";
import { parseTarget } from "../../src/syntax/addresses.ts";
import { addressOf, instance, run, stateOf } from "./samples.ts";

const target = (text: string) => parseTarget(text) ?? expect.unreachable(text);

test.each([
  ["t.a[0] t.a[1]", "t.a", "t.b", "t.b[0] t.b[1]", 0],
  ["t.a", "t.a", "t.a[0]", "t.a[0]", 0],
  ["t.a[0] t.a[1]", "t.a[1]", "t.b", "t.a[0] t.b", 0],
  ["t.a[0]", "t.a", 't.b["x"]', "t.a[0]", 0],
  ["t.a[0] t.b[1]", "t.a", "t.b", "t.a[0] t.b[1]", 1],
  ["t.a[0] t.b[1]", "t.a[0]", "t.b[0]", "t.b[0] t.b[1]", 0],
  ["module.a[0].module.c.t.a module.a[1].t.a", "module.a", "module.b", "module.b[0].module.c.t.a module.b[1].t.a", 0],
  ["module.a.t.a module.a[1].t.a", "module.a", "module.a[0]", "module.a[0].t.a module.a[1].t.a", 0],
  [
    "module.a[0].t.a module.a[1].t.a module.b[0].t.x",
    "module.a",
    "module.b",
    "module.a[0].t.a module.b[0].t.x module.b[1].t.a",
    1,
  ],
])("with %s, moving %s to %s leaves %s", (before, from, to, after, blocked) => {
  const instances = new Map(stateOf(...before.split(" ").map((name) => instance(name))).instances);
  expect(new InstanceMover(instances).move(target(from), target(to)).blocked).toHaveLength(blocked);
  expect([...instances.keys()].sort().join(" ")).toBe(after);
  expect([...instances.values()].map(({ address }) => formatInstance(address))).toEqual([...instances.keys()]);
});

test("a later move finds what an earlier one has moved, and the place that it left", () => {
  const instances = new Map(stateOf(instance("module.a[0].module.c.t.a"), instance("module.x.t.a")).instances);
  const mover = new InstanceMover(instances);
  mover.move(target("module.a"), target("module.b"));
  expect(mover.storedModules(["a"])).toEqual([]);
  mover.move(target("module.b[0].module.c.t.a"), target("t.b"));
  expect(mover.storedModules(["b"])).toEqual([]);
  mover.move(target("module.x"), target("module.a[0].module.c"));
  expect([...instances.keys()].sort()).toEqual(["module.a[0].module.c.t.a", "t.b"]);
});

test("a record follows its object, and what it waited for", () => {
  const record = { object: "t.a[0]", afterInstances: ["t.a[0]", "t.c"], afterBlocks: ["t.a"] };
  const instances = new Map(
    stateOf(instance("t.b"), instance("t.a[1]"), run("provisioner.p", record, ["t.a"])).instances,
  );
  followObjects(instances, new Map([["t.a[0]", "t.b"]]));
  const stored = instances.get("provisioner.p")?.current ?? expect.unreachable();
  expect(decodeRun(stored, addressOf("provisioner.p"))).toMatchObject({
    object: "t.b",
    afterInstances: ["t.b", "t.c"],
    afterBlocks: ["t.a", "t.b"],
  });
  expect(stored.dependencies).toEqual(["t.a", "t.b"]);
});

test("forgetting an instance forgets the runs on it, and no others", () => {
  const runs = [0, 1].map((key) => run(`provisioner.p[${key}]`, { object: `t.a[${key}]` }));
  const instances = new Map(stateOf(instance("t.a[0]"), instance("t.a[1]"), ...runs).instances);
  expect(forgetInstances(instances, [addressOf("t.a[1]")]).map(formatInstance)).toEqual(["t.a[1]", "provisioner.p[1]"]);
  expect([...instances.keys()]).toEqual(["t.a[0]", "provisioner.p[0]"]);
});
