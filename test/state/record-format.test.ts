// Format 2 of the run record: the states that have it, the way to it from format 1, and the formats after it.
import { chmodSync, cpSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { parseState } from "../../src/state/format.ts";
import { decodeRun, encodeRun } from "../../src/state/run-codec.ts";
import { type Project, project } from "../rig/project.ts";

const FIXTURES = fileURLToPath(new URL("fixtures", import.meta.url));

const stateFile = (here: Project) => `terraform.tfstate.d/${here.env.TF_WORKSPACE}/terraform.tfstate`;
const stateOf = (here: Project) => JSON.parse(here.read(stateFile(here)));

async function opened(family: string, layout: string, state: string) {
  const here = await project();
  // In one workspace, copies of a run that execute at once would each end the other as its own earlier try.
  here.env.TF_WORKSPACE = basename(here.dir);
  cpSync(join(FIXTURES, family, layout), here.dir, { recursive: true });
  cpSync(join(FIXTURES, family, "states", `${layout}-${state}.tfstate`), here.path(stateFile(here)));
  /** What an apply ran and undid, in order. */
  const apply = async (variables = {}, ...flags: string[]) => {
    here.write({ log: "" });
    await here.apply(variables, ...flags);
    return here.read("log").split("\n").filter(Boolean);
  };
  return { here, apply };
}

/** The run records of the state file, as they are written there. */
function recordsOf(here: Project) {
  return stateOf(here)
    .resources.filter(({ name }) => name.startsWith("stemform__provisioner__"))
    .flatMap(({ instances }) => instances.map(({ attributes }) => attributes.input.value));
}

async function expectNoChange(here: Project, ...flags: string[]) {
  const { code, stdout, stderr } = await here.run(["plan", "-detailed-exitcode", ...flags]);
  expect(code, stdout + stderr).toBe(0);
  expect(stdout + stderr).not.toContain("Warning");
}

describe.concurrent.each([
  { layout: "flat", run: "provisioner.service[0]", machine: "terraform_data.broker[0]", gate: "verify.healthy" },
  {
    layout: "modular",
    run: 'module.ring.provisioner.service["n0"]',
    machine: "module.server[0].terraform_data.machine",
    gate: "module.ring.verify.healthy",
    owns: ["module.server[0].terraform_data.volume"],
  },
])("a $layout state of format 2", ({ layout, run, machine, gate, owns }) => {
  const undo = (index: number, image = "one") => `undo service broker-${index}-${image}`;

  test("opens whole, the deposed record too", async () => {
    const { here } = await opened("format-2", layout, "deposed");
    const { instances } = parseState(here.read(stateFile(here)), "state");
    const records = [...instances]
      .filter(([, { address }]) => address.mode === "provisioner")
      .flatMap(([name, { address, current, deposed }]) =>
        [...(current ? [current] : []), ...deposed.values()].map((object) => ({
          name,
          object,
          record: decodeRun(object, address),
        })),
      );
    expect(records).toHaveLength(5);
    for (const { object, record } of records) {
      expect(JSON.parse(encodeRun(record, object).attributes)).toEqual(JSON.parse(object.attributes));
    }
    expect(records.filter(({ name }) => name === run).map(({ record }) => record)).toMatchObject(
      ["two", "one"].map((image) => ({
        member: { machine, hostMachine: machine, host: `local broker-0-${image}`, rolled: true, owns },
        gates: new Map([[gate, expect.anything()]]),
      })),
    );
  });

  test("plans no change, and its records alone are enough for every undo", async () => {
    const { here, apply } = await opened("format-2", layout, "settled");
    await expectNoChange(here);
    expect(await apply({ brokers: 2 })).toEqual([undo(2)]);
    here.write({ "main.tf": "" });
    expect((await apply()).sort()).toEqual(["undo announce", undo(0), undo(1)]);
    expect(stateOf(here).resources).toEqual([]);
  });

  test("with a deposed record goes on with the rollout, and undoes that record once", async () => {
    const { here, apply } = await opened("format-2", layout, "deposed");
    const log = await apply({ image: "two" });
    expect(log.filter((line) => line.includes("broker-0"))).toEqual([undo(0)]);
    expect(log.filter((line) => !line.includes("broker-0"))).toEqual(
      [1, 2].flatMap((index) => [`run service broker-${index}-two 1.0`, undo(index)]),
    );
    expect(here.read(stateFile(here))).not.toContain('"deposed"');
    await expectNoChange(here, "-var=image=two");
  });
});

describe.concurrent.each([
  {
    layout: "flat",
    members: ["worker-0", "worker-1", "worker-2"],
    rolled: "join",
    machineOf: (_name: string, index: number) => `terraform_data.worker[${index}]`,
  },
  {
    layout: "modular",
    members: ["node-a", "node-b", "node-c"],
    rolled: "service",
    machineOf: (name: string) => `module.node["${name.at(-1)}"].terraform_data.this`,
  },
])("a $layout state of format 1", ({ layout, members, rolled, machineOf }) => {
  const machines = members.map(machineOf);
  // The records track files that root owns, and anybody else's copies would be drift.
  const flags = process.getuid?.() === 0 ? [] : ["-refresh=false"];

  async function released() {
    const folder = await opened("release-0.1.0", layout, "settled");
    for (const path of members.map((name) => `hosts/${name}.conf`)) {
      folder.here.write({ [path]: "port = 2181\n" });
      chmodSync(folder.here.path(path), 0o644);
    }
    return folder;
  }

  test("becomes format 2 in an apply that runs and undoes nothing, and then rolls a release", async () => {
    const { here, apply } = await released();
    const before = recordsOf(here);
    expect(new Set(before.map(({ format }) => format))).toEqual(new Set([1]));
    await expectNoChange(here, ...flags);
    expect(await apply({}, ...flags)).toEqual([]);

    const after = recordsOf(here);
    expect(new Set(after.map(({ format }) => format))).toEqual(new Set([2]));
    const lasting = ({ salt, inputs, undo, output, files }) => ({ salt, inputs, undo, output, files });
    expect(after.map(lasting)).toEqual(before.map(lasting));
    expect(after.filter(({ member }) => member.guessed)).toEqual([]);
    expect(after.map(({ member }) => member.machine)).toEqual(expect.arrayContaining(machines));

    here.write({ log: "" });
    const { stdout } = await here.apply({ release: "2.0" }, ...flags);
    for (const [index, machine] of machines.entries()) expect(stdout).toContain(`batch ${index + 1} of 3: ${machine}`);
    expect(here.read("log")).toBe(members.map((name) => `run ${rolled} ${name} 2.0\n`).join(""));
  });

  test("rolls the replacement of its machines in the very first apply", async () => {
    const { apply } = await released();
    const log = await apply({}, ...flags, ...machines.map((machine) => `-replace=${machine}`));
    const service = log.filter((line) => line.includes(` ${rolled} `));
    expect(service).toEqual(members.flatMap((name) => [`undo ${rolled} ${name}`, `run ${rolled} ${name} 1.0`]));
  });
});

test.concurrent.for(["plan", "apply -auto-approve", "destroy -auto-approve"])(
  "%s refuses a record of a later format, and changes nothing",
  async (command) => {
    const { here } = await opened("format-2", "flat", "settled");
    const state = stateOf(here);
    const service = state.resources.find(({ name }) => name.endsWith("service"));
    service.instances[1].attributes.input.value.format = 3;
    here.write({ [stateFile(here)]: JSON.stringify(state) });
    const { code, stderr } = await here.run(`${command} -var=release=2.0`);
    expect(code).toBe(1);
    expect(stderr).toContain("Error: Written by a newer Stemform");
    expect(stderr.replace(/\s+/g, " ")).toContain(
      "The record of provisioner.service[1] has format 3, and this version reads up to 2. Upgrade Stemform",
    );
    expect(here.exists("log")).toBe(false);
    expect(stateOf(here)).toEqual(state);
  },
);
