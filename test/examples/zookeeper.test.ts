import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Project, project } from "../rig/project.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { modeOf, openSession } from "./zookeeper-client.ts";

// Not the usual ports, which a ZooKeeper of the machine's own may hold on every address.
const ports = { client: 22181, peer: 22888, election: 23888 };
const servers = [0, 1, 2].map((index) => `provisioner.server[${index}]`);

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
    const seenDown = new Set<number>();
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
        for (const index of down) seenDown.add(index);
        mostDown = Math.max(mostDown, down.length);
      }
    };
    const background = Promise.all([write(), watch()]);
    const result = await change().finally(() => {
      going = false;
    });
    await background;
    expect([mostDown, [...seenDown]]).toEqual([1, [0, 1, 2]]);
    expect(acknowledged.length).toBeGreaterThan(0);
    for (const address of addresses) {
      const session = await openSession(address, ports.client);
      const kept = new Set(await session.children("/"));
      await session.close();
      expect(acknowledged.filter((name) => !kept.has(name))).toEqual([]);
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

  test("replaces every node while a client writes", async () => {
    const result = await underLoad(() => example.apply({ settings, image: "2" }));
    expect(result.undone).toEqual(servers);
    expect(result.created).toEqual([0, 1, 2].map((index) => `terraform_data.node[${index}]`));
  });

  test("is stopped by destroy", async () => {
    await example.destroy();
    expect(await modes()).toEqual(["down", "down", "down"]);
    expect(rig.hosts.filter(({ home }) => existsSync(join(home, "zookeeper")))).toEqual([]);
  });
});
