import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Project, project, variableFlags } from "../rig/project.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { modeOf, openSession } from "./zookeeper-client.ts";

// Not the usual ports, which a ZooKeeper of the machine's own may hold on every address.
const ports = { client: 22181, peer: 22888, election: 23888 };
const machines = [1, 2, 3].map((number) => `module.machine["${number}"].terraform_data.this`);
const servers = [1, 2, 3].map((number) => `module.cluster.provisioner.server["${number}"]`);

needs("sshd", "zookeeper")("the ZooKeeper example", () => {
  let rig: Awaited<ReturnType<typeof startHosts>>;
  let example: Project;
  let addresses: string[];
  const modes = () => Promise.all(addresses.map((address) => modeOf(address, ports.client)));
  const pids = () => rig.hosts.map(({ home }) => readFileSync(join(home, "zookeeper/pid"), "utf8"));

  beforeAll(async () => {
    rig = await startHosts(3);
    addresses = rig.hosts.map((host) => host.address);
    const ssh = { user: rig.user, port: rig.hosts[0].port, key_file: rig.privateKeyPath };
    example = await project({ "terraform.tfvars.json": JSON.stringify({ addresses, ssh, ports }) });
    cpSync(new URL("../../examples/zookeeper", import.meta.url), example.dir, { recursive: true });
  });

  afterAll(async () => {
    await example?.tryApply({}, "-destroy");
    await rig?.stop();
  });

  let written = 0;
  /** Writes and watches throughout `change`, and checks that it lost nothing and never had two nodes down. */
  async function underLoad<T>(change: () => Promise<T>) {
    const acknowledged: string[] = [];
    // For each node that was seen down, how many writes had been acknowledged by then.
    const seenDown = new Map<number, number>();
    let mostDown = 0;
    let going = true;
    const write = async () => {
      for (let turn = 0; going; turn++) {
        try {
          const session = await openSession(addresses[turn % 3], ports.client);
          while (going) {
            const name = `write-${written++}`;
            await session.create(`/${name}`);
            acknowledged.push(name);
            await sleep(20);
          }
          await session.close();
        } catch {
          await sleep(50);
        }
      }
    };
    const watch = async () => {
      for (; going; await sleep(50)) {
        const down = (await modes()).flatMap((mode, index) => (mode === "down" ? index : []));
        for (const index of down) if (!seenDown.has(index)) seenDown.set(index, acknowledged.length);
        mostDown = Math.max(mostDown, down.length);
      }
    };
    const background = Promise.all([write(), watch()]);
    const result = await change().finally(() => {
      going = false;
    });
    await background;
    expect.soft(mostDown, "nodes down at once").toBe(1);
    expect.soft([...seenDown.keys()], "the order in which nodes went down").toEqual([0, 1, 2]);
    const meanwhile = (seenDown.get(2) ?? 0) - (seenDown.get(0) ?? 0);
    expect.soft(meanwhile, "writes between the first node's stop and the last's").toBeGreaterThan(0);
    for (const address of addresses) {
      const session = await openSession(address, ports.client);
      const kept = new Set(await session.children("/"));
      await session.close();
      const lost = acknowledged.filter((name) => !kept.has(name));
      expect.soft(lost, `acknowledged writes that ${address} lacks`).toEqual([]);
    }
    return result;
  }

  test("forms an ensemble, and reads from one node what it wrote on another", async () => {
    const result = await example.apply();
    for (const { home } of rig.hosts) {
      const config = readFileSync(join(home, "zookeeper/zoo.cfg"), "utf8");
      for (const [index, address] of addresses.entries()) expect(config).toContain(`server.${index + 1}=${address}:`);
    }
    expect((await modes()).sort()).toEqual(["follower", "follower", "leader"]);
    expect(result.stdout.lastIndexOf("Check passed")).toBeLessThan(result.stdout.indexOf("provisioner.write: Running"));
    expect((await example.outputs()).greeting).toBe("hello");
  });

  test("runs only the checks on a second apply", async () => {
    const { created, ran, verified } = await example.apply();
    expect([created, ran, verified.length]).toEqual([[], [], 3]);
  });

  test("takes over an ensemble that has the flat layout's addresses, and touches nothing", async () => {
    const before = pids();
    const flat = [
      ...machines.map((machine, index) => [machine, `terraform_data.node[${index}]`]),
      ...servers.map((server, index) => [server, `provisioner.server[${index}]`]),
      ...["write", "read"].map((name) => [`module.cluster.provisioner.${name}`, `provisioner.${name}`]),
    ];
    for (const move of flat) await example.ok(["state", "mv", ...move]);
    const result = await example.apply();
    expect(result.stdout.match(/ has moved to /g)).toHaveLength(flat.length);
    expect(result).toMatchObject({ created: [], deleted: [], ran: [], undone: [] });
    expect(pids()).toEqual(before);
  });

  test("stops a bad change at the first node, and leaves the others running", async () => {
    const before = pids();
    const bad = { settings: { maxClientCnxns: "many" }, patience: "3s" };
    const first = await example.tryApply(bad);
    expect([first.code, first.ran]).toEqual([1, [servers[0]]]);
    const second = await example.tryApply(bad);
    expect([second.code, second.ran]).toEqual([1, []]);
    expect(pids().slice(1)).toEqual(before.slice(1));
  });

  const settings = { maxClientCnxns: "200" };

  test("rolls the corrected change, broken node first, while a client writes", async () => {
    expect((await underLoad(() => example.apply({ settings }))).ran).toEqual(servers);
  });

  test("replaces every machine, one in each batch, while a client writes", async () => {
    await example.ok(["plan", "-out=roll.plan", ...variableFlags({ settings, image: "2" })]);
    const { rollouts } = JSON.parse((await example.ok("show -json roll.plan")).stdout);
    // The greeting is written on the first and read on the second once all three are in the quorum.
    const batches = [...machines, ...machines.slice(0, 2)].map((machine) => [machine]);
    expect.soft(rollouts).toMatchObject([{ ahead: [], batches }]);

    // Each undo deletes its node's data, so a write is kept only if the other nodes hand it on.
    const result = await underLoad(() => example.apply({}, "roll.plan"));
    expect([result.undone, result.deleted, result.created]).toEqual([servers, machines, machines]);
    expect((await example.outputs()).greeting).toBe("hello");
  });

  test("is stopped by destroy", async () => {
    await example.destroy();
    expect(await modes()).toEqual(["down", "down", "down"]);
    expect(rig.hosts.filter(({ home }) => existsSync(join(home, "zookeeper")))).toEqual([]);
  });
});
