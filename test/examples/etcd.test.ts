import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { type Fleet, pluginFlags, startFleet } from "../rig/fleet.ts";
import { type Project, project, variableFlags } from "../rig/project.ts";
import { needsSeparateHosts } from "../rig/separate-host.ts";
import { needs, tool } from "../rig/tools.ts";

const CLIENT = fileURLToPath(new URL("etcd-client.mjs", import.meta.url));
const BAD_RELEASE = `mkdir -p /opt/etcd/bad
printf '#!/bin/sh\\necho "panic: cannot read the data of an older release"; exit 2\\n' > /opt/etcd/bad/etcd
chmod 755 /opt/etcd/bad/etcd`;

needs("plugins", "restapi-plugin")("the etcd example's own test suite", () => {
  test("passes with no host, and notices a member that would be added again", async () => {
    const example = await project();
    cpSync(new URL("../../examples/etcd", import.meta.url), example.dir, { recursive: true });
    await example.ok(["init", ...pluginFlags(example.path("mirror"))]);
    expect((await example.ok("test")).stdout).toContain("4 passed, 0 failed");
    const path = "modules/cluster/main.tf";
    example.write({ [path]: example.read(path).replace("when       = once", "triggers = var.release") });
    expect(await example.run("test")).toMatchObject({ code: 1, stderr: expect.stringContaining("added again") });
  });
});

// One cluster's life. Each test goes on from the one before it.
needsSeparateHosts(
  "busybox",
  "etcd",
  "plugins",
  "restapi-plugin",
)("the etcd example", { timeout: 600_000 }, () => {
  let fleet: Fleet;
  let example: Project;
  let client: ChildProcess | undefined;
  let written = 0;
  let hasFailed = false;
  const settings: Record<string, unknown> = {};

  beforeAll(async () => {
    const etcd = tool("etcd") ?? "";
    const files = { "/opt/etcd/3.4/etcd": etcd, "/usr/local/bin/etcdctl": join(dirname(etcd), "etcdctl") };
    fleet = await startFleet({ files, setUp: BAD_RELEASE });
    example = await project({ "terraform.tfvars.json": JSON.stringify(fleet.variables) });
    cpSync(new URL("../../examples/etcd", import.meta.url), example.dir, { recursive: true });
    await example.ok(["init", ...pluginFlags(example.path("mirror"))]);
  });

  beforeEach(({ onTestFailed }) => {
    if (hasFailed) throw new Error("An earlier step of the cluster's life has failed.");
    onTestFailed(() => {
      hasFailed = true;
    });
    fleet.calls.length = 0;
  });

  afterAll(async () => {
    client?.kill();
    await fleet?.stop();
  });

  const change = (changes: Record<string, unknown>, ...flags: string[]) =>
    example.apply(Object.assign(settings, changes), ...flags);

  async function ask(message: object | "report" | "quorum") {
    if (!client) throw new Error("The client is not running.");
    client.send(message);
    return (await once(client, "message"))[0];
  }

  /** The client got writes through and lost none, a quorum was always up, and the members are exactly the machines. */
  async function expectSound(names: string[]) {
    const report = await ask("report");
    expect(report).toMatchObject({ lost: [], withoutQuorum: [] });
    expect(report.written).toBeGreaterThan(written);
    written = report.written;
    expect(report.members).toEqual(names.map((name) => `${name} ${fleet.named(name).record.address}`));
    expect(fleet.machines.size).toBe(names.length);
  }

  /** The first in key order goes last only if the rollout has asked who leads. */
  async function makeLeader(name: string) {
    const { host, record } = fleet.named((await ask("report")).leader);
    const etcdctl = `etcdctl --endpoints=https://${record.address}:2379 --cacert=ca.pem --cert=cert.pem --key=key.pem`;
    host.sh(`cd /etc/etcd; ${etcdctl} move-leader $(${etcdctl} member list | grep ', ${name}, ' | cut -d , -f 1)`);
  }

  test("forms one cluster, which takes only clients with a certificate", async () => {
    await change({});
    const { client: tls, endpoints } = (await example.outputs()) as { client: object; endpoints: { a: string } };
    client = fleet.spawnInside([process.execPath, CLIENT], { stdio: ["ignore", "inherit", "inherit", "ipc"] });
    await ask({ tls, endpoint: endpoints.a });
    const anonymous = `etcdctl --endpoints=${endpoints.a} --cacert=/etc/etcd/ca.pem --command-timeout=1s get x`;
    expect(() => fleet.named("b").host.sh(anonymous)).toThrow();
    expect((await example.run("plan -detailed-exitcode")).code).toBe(0);
    await expectSound(["a", "b", "c"]);
  });

  test("grows from three to five, and restarts nobody", async () => {
    const { ran } = await change({ members: ["a", "b", "c", "d", "e"] });
    expect(ran.filter((run) => !/"[de]"/.test(run))).toEqual([]);
    await expectSound(["a", "b", "c", "d", "e"]);
  });

  test("shrinks to three, without its founder, which leads and so leaves last", async () => {
    await makeLeader("a");
    await change({ members: ["c", "d", "e"] });
    expect(fleet.calls).toEqual(["delete b", "delete a"]);
    await expectSound(["c", "d", "e"]);
  });

  test("swaps every member for one of a new name", async () => {
    await change({ members: ["x", "y", "z"] });
    expect(fleet.calls.map((call) => call.split(" ")[0]).join(" ")).toBe("create create create delete delete delete");
    await expectSound(["x", "y", "z"]);
  });

  test("replaces a dead member", async () => {
    await fleet.named("x").host.powerCut();
    await change({}, '-replace=module.machine["x"].restapi_object.this');
    expect(fleet.calls).toEqual(["delete x", "create x"]);
    await expectSound(["x", "y", "z"]);
  });

  test("rolls a new image onto new addresses, with the leader last", async () => {
    await makeLeader("x");
    const { members } = await ask("report");
    await change({ image: "debian-2" });
    expect(fleet.calls).toEqual(["y", "z", "x"].flatMap((name) => [`delete ${name}`, `create ${name}`]));
    await expectSound(["x", "y", "z"]);
    expect((await ask("report")).members.filter((member: string) => members.includes(member))).toEqual([]);
  });

  test("stops a bad release at the first member, shows its cause, and recovers when it is taken back", async () => {
    const { code, ran, stderr } = await example.tryApply({ ...settings, release: "bad", patience: "3s" });
    expect({ code, ran }).toEqual({ code: 1, ran: [expect.stringContaining("provisioner.server")] });
    expect(stderr).toContain("panic: cannot read the data of an older release");
    expect((await change({})).ran).toEqual(ran);
    await expectSound(["x", "y", "z"]);
  });

  test("takes a backup that holds what the client wrote", async () => {
    const { stdout } = await example.ok([
      "run",
      "-auto-approve",
      ...variableFlags(settings),
      "module.cluster.provisioner.backup",
    ]);
    const [snapshot] = /\/var\/backups\/etcd-\d\w+\.db/.exec(stdout) ?? [];
    const { totalKey } = JSON.parse(fleet.named("x").host.sh(`etcdctl snapshot status -w json ${snapshot}`));
    expect(totalKey).toBeGreaterThanOrEqual(written);
  });

  test("is destroyed, and leaves nothing in the state", async () => {
    await example.destroy(settings);
    expect(fleet.machines.size).toBe(0);
    expect((await example.ok("state list")).stdout).toBe("");
    // The client does notice when the quorum goes.
    await expect.poll(() => ask("quorum"), { timeout: 60_000 }).toContain("0 of 3 up");
  });
});
