// States and journals that release 0.1.0 wrote. The README beside them says how each came about.
import { chmodSync, cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { project, variableFlags } from "../rig/project.ts";

const FIXTURES = fileURLToPath(new URL("fixtures/release-0.1.0", import.meta.url));
const WORKERS = ["worker-0", "worker-1", "worker-2"];
const NODES = ["node-a", "node-b", "node-c"];

/** The files that the runs on record had uploaded. */
const UPLOADED = {
  flat: [...WORKERS.map((name) => `${name}.conf`), ...["leader", ...WORKERS].map((name) => `${name}.monitor`)],
  modular: NODES.map((name) => `${name}.conf`),
};
/** The modular records track files that root owns, and anybody else's copies would be drift. */
const FLAGS = process.getuid?.() === 0 ? [] : ["-refresh=false"];

/** A folder as the release left it. */
async function upgraded(state: string, variables = {}) {
  const [layout] = state.split("-");
  const uploaded = UPLOADED[layout].map((name) => `hosts/${name}`);
  const here = await project(Object.fromEntries(uploaded.map((path) => [path, "port = 2181\n"])));
  for (const path of uploaded) chmodSync(here.path(path), 0o644);
  cpSync(join(FIXTURES, layout), here.dir, { recursive: true });
  for (const ending of [".tfstate", ".tfstate.journal"]) {
    const stored = join(FIXTURES, "states", state + ending);
    if (existsSync(stored)) cpSync(stored, here.path(`terraform${ending}`));
  }
  /** What an apply ran, undid and deleted, in order. */
  const apply = async (changes = {}, ...flags: string[]) => {
    here.write({ log: "", "changes.auto.tfvars.json": JSON.stringify(changes) });
    await here.apply(variables, ...FLAGS, ...flags);
    return here.read("log").split("\n").filter(Boolean);
  };
  return {
    here,
    apply,
    destroy: () => apply({}, "-destroy"),
    plan: () => here.run(["plan", "-detailed-exitcode", ...FLAGS, ...variableFlags(variables)]),
    files: () => readdirSync(here.path("hosts")).sort(),
  };
}

function expectExactly(log: string[], expected: string[]) {
  expect(log.toSorted()).toEqual(expected.toSorted());
}

function expectInOrder(log: string[], ...lines: string[]) {
  expect(log.filter((line) => lines.includes(line))).toEqual(lines);
}

const leavingWorker = (index: number) => [
  ...["join", "monitor", "label", index === 0 ? "announce" : "follow"].map((run) => `undo ${run} worker-${index}`),
  `undo ticket ${index}`,
  `delete worker-${index}`,
];
const leavingZone = (zone: string, image = "one") => [
  `undo dns ${zone}`,
  `undo mount disk-${zone}`,
  `undo route proxy-${zone}-${image}`,
];
const FLAT_WITHOUT_ZONES = [
  ...["undo prepare", "undo init", "undo monitor leader", "undo backup archive"],
  ...[0, 1, 2].flatMap(leavingWorker),
];
const ALL_FLAT = [...FLAT_WITHOUT_ZONES, ...leavingZone("east"), ...leavingZone("west")];

const leavingNode = (name: string) => [
  ...["enrol", "service", "register", "base"].map((run) => `undo ${run} ${name}`),
  `delete ${name}`,
];
const LEAVING_EDGE = ["undo route node-edge-one", "undo base node-edge-one", "delete node-edge-one"];

describe.each(["flat-settled", "modular-settled"])("%s", (state) => {
  test("plans no change, and an apply runs and undoes nothing, twice over", async () => {
    const { here, plan, apply } = await upgraded(state);
    const ids = () => here.state().resources.flatMap(({ instances }) => instances.map((each) => each.attributes.id));
    const before = ids();
    for (const _round of ["as the release wrote it", "as this build wrote it"]) {
      const { code, stdout, stderr } = await plan();
      expect(stdout + stderr).not.toContain("Warning");
      expect(code, stdout + stderr).toBe(0);
      expect(await apply()).toEqual([]);
      expect(ids().sort()).toEqual(before.sort());
    }
  });
});

// An apply in between stores the records anew, in this build's format.
describe.each(["at once", "after an apply"])("undos, %s", (when) => {
  async function settled(state: string) {
    const folder = await upgraded(state);
    if (when === "after an apply") await folder.apply();
    return folder;
  }

  test("flat: shrinking undoes the runs of what goes, and no others", async () => {
    const { apply, files } = await settled("flat-settled");
    const log = await apply({ workers: 2, zones: ["east"] });
    expectExactly(log, [...leavingWorker(2), ...leavingZone("west")]);
    expect(log.findLast((line) => line.endsWith("worker-2"))).toBe("delete worker-2");
    expect(files()).toEqual(expect.arrayContaining(["worker-0.conf", "worker-1.conf"]));
  });

  test("flat: a destroy undoes every run once, in reverse order", async () => {
    const { here, destroy } = await settled("flat-settled");
    const log = await destroy();
    expectExactly(log, ALL_FLAT);
    for (const [index, name] of WORKERS.entries()) {
      expect(log.findLast((line) => line.endsWith(name))).toBe(`delete ${name}`);
      expectInOrder(log, `undo join ${name}`, "undo init");
      expectInOrder(log, `undo ticket ${index}`, "undo prepare");
    }
    expect(here.state().resources).toEqual([]);
  });

  test("flat: the records alone are enough when every block is deleted", async () => {
    const { here, apply, files } = await settled("flat-settled");
    const text = here.read("main.tf");
    here.write({ "main.tf": text.slice(0, text.indexOf("# No resource, count or for_each.")) });
    const undos = ALL_FLAT.filter((line) => line.startsWith("undo"));
    expectExactly(await apply(), undos);
    expect(files().filter((name) => name.endsWith(".conf"))).toEqual([]);
  });

  test("modular: removing the middle host undoes its runs, and no others", async () => {
    const { apply } = await settled("modular-settled");
    const log = await apply({ names: ["a", "c"] });
    expectExactly(log, leavingNode("node-b"));
    expectInOrder(log, "undo enrol node-b", "undo service node-b", "undo base node-b", "delete node-b");
  });

  test("modular: a destroy undoes every run once, in reverse order", async () => {
    const { here, destroy } = await settled("modular-settled");
    const log = await destroy();
    expectExactly(log, [...NODES.flatMap(leavingNode), ...LEAVING_EDGE]);
    for (const name of NODES) expectInOrder(log, ...leavingNode(name).filter((line) => !line.includes("register")));
    expectInOrder(log, ...LEAVING_EDGE);
    expect(here.state().resources).toEqual([]);
  });
});

describe.each(["flat-failed", "flat-killed"])("%s: a rollout that stopped at its second member", (state) => {
  test("goes on with that member, and leaves the first alone", async () => {
    const { plan, apply } = await upgraded(state, { release: "2.0" });
    const { stdout, stderr } = await plan();
    expect(/in doubt.*provisioner\.join\[1\]/s.test(stdout + stderr)).toBe(state === "flat-killed");
    expect(await apply()).toEqual(["run join worker-1 2.0", "run join worker-2 2.0"]);
    expect((await plan()).code).toBe(0);
  });

  test("is destroyed with every undo, that member's too", async () => {
    expectExactly(await (await upgraded(state, { release: "2.0" })).destroy(), ALL_FLAT);
  });
});

describe("flat-deposed: the new machine failed, and the old one is deposed with its run", () => {
  test("the next apply undoes that run, and runs on the new machine", async () => {
    const { here, plan, apply } = await upgraded("flat-deposed", { image: "two" });
    expectExactly(await apply(), ["undo route proxy-east-one", "run route proxy-east-two"]);
    expect(here.read("terraform.tfstate")).not.toContain('"deposed"');
    expect((await plan()).code).toBe(0);
  });

  test("a destroy undoes it, and nothing for the machine that failed", async () => {
    const log = await (await upgraded("flat-deposed", { image: "two" })).destroy();
    expectExactly(log, [...FLAT_WITHOUT_ZONES, ...leavingZone("east", "one"), ...leavingZone("west", "two")]);
  });
});

test("modular-deposed: an undo that failed on the old machine is tried again", async () => {
  const { here, plan, apply } = await upgraded("modular-deposed", { image: "two" });
  expectExactly(await apply(), ["undo base node-edge-one", "run base node-edge-two", "run route node-edge-two"]);
  expect(here.read("terraform.tfstate")).not.toContain('"deposed"');
  expect((await plan()).code).toBe(0);
});

describe("modular-killed: a first apply that ended at the second member", () => {
  test("goes on from there", async () => {
    const { plan, apply } = await upgraded("modular-killed");
    const log = await apply();
    expectExactly(log, ["run service node-b 1.0", "run enrol node-b", "run service node-c 1.0", "run enrol node-c"]);
    expectInOrder(log, "run service node-b 1.0", "run service node-c 1.0");
    expect((await plan()).code).toBe(0);
  });

  test("is destroyed without an undo for what never succeeded", async () => {
    const log = await (await upgraded("modular-killed")).destroy();
    const succeeded = NODES.flatMap(leavingNode).filter((line) => !/(enrol|service) node-[bc]/.test(line));
    expectExactly(log, [...succeeded, ...LEAVING_EDGE]);
  });
});
