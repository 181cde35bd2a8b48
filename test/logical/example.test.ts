import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { startHosts, type TestHost } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { TOOLS, under } from "./rig.ts";

const EXAMPLE = fileURLToPath(new URL("../../examples/logical", import.meta.url));
const FILES = Object.fromEntries(
  readdirSync(EXAMPLE)
    .filter((name) => /\.(tf|sh)$/.test(name))
    .map((name) => [name, readFileSync(join(EXAMPLE, name), "utf8")]),
);

const pathOn = (host: TestHost, name = "") => join(host.home, "cluster", name);
const readOn = (host: TestHost, name: string) =>
  existsSync(pathOn(host, name)) ? readFileSync(pathOn(host, name), "utf8") : undefined;

needs(
  "sshd",
  "terraform",
  "tofu",
)("examples/logical", () => {
  test.for(TOOLS)("lives its whole life under %s, and the other tools take over its state", async (name) => {
    const rig = await startHosts(4);
    onTestFinished(rig.stop);
    const [master, a, b, c] = rig.hosts;
    const ssh = { user: rig.user, port: master.port, key_file: rig.privateKeyPath };
    const settings = (workers: Record<string, TestHost>) => ({
      "terraform.tfvars.json": JSON.stringify({
        ssh,
        master: master.address,
        workers: Object.fromEntries(Object.entries(workers).map(([key, host]) => [key, host.address])),
      }),
    });
    const cluster = await under(name, { ...FILES, ...settings({ a, b }) });
    /** Applies, and tells which mutations got a new id and on which hosts the service was started. */
    const apply = async (...flags: string[]) => {
      const ids = cluster.folder.exists("terraform.tfstate") ? cluster.mutations() : {};
      const pids = rig.hosts.map((host) => readOn(host, "data/pid"));
      const result = await cluster.apply({}, ...flags);
      const ran = Object.entries(cluster.mutations()).flatMap(([key, { id }]) => (id === ids[key]?.id ? [] : key));
      const started = rig.hosts.filter((host, index) => ![undefined, pids[index]].includes(readOn(host, "data/pid")));
      return { ...result, ran: ran.sort(), started };
    };

    const first = await apply();
    expect(first.started).toEqual([master, a, b]);
    expect(first.stdout).toMatch(
      /logical_noop.cluster: Creation complete[\s\S]*logical_verify.services: Read complete/,
    );
    const token = readOn(master, "data/token")?.trim() ?? "";
    expect(token).toMatch(/^[0-9a-f]{32}$/);
    expect([a, b].map((host) => readOn(host, "data/token")?.trim())).toEqual([token, token]);
    expect(first.text).not.toContain(token);
    // Two mutations and a check on each host.
    expect([master, a, b].map((host) => host.logins())).toEqual([1, 1, 1]);

    expect(cluster.stateText()).toContain(master.hostKey);
    for (const secret of [rig.privateKey.split("\n")[2], "PRIVATE KEY"])
      expect(cluster.stateText()).not.toContain(secret);
    expect((await cluster.plan()).code).toBe(0);

    cluster.folder.write(settings({ a, b, c }));
    expect(await apply()).toMatchObject({ ran: ["prepare.c", "worker.c"], started: [c], deleted: [] });

    expect(await apply('-replace=terraform_data.machine["b"]')).toMatchObject({
      ran: ["prepare.b", "worker.b"],
      started: [b],
    });

    writeFileSync(pathOn(a, "name"), "someone else\n");
    const repair = await apply();
    expect(repair).toMatchObject({ ran: ["prepare.a", "worker.a"], started: [a], deleted: [] });
    expect(repair.text).toContain("drifted: cluster/name (content changed)");
    expect(readOn(a, "name")).toBe("a\n");

    // From here each step is another tool's, on the state that the one before it wrote.
    const [second, third] = [1, 2].map((offset) => TOOLS[(TOOLS.indexOf(name) + offset) % TOOLS.length]);
    for (const other of [second, third]) {
      cluster.switchTo(other);
      expect(await cluster.plan()).toMatchObject({ code: 0, stderr: "" });
    }

    cluster.folder.write({ "prepare.sh": `${FILES["prepare.sh"]}touch cluster/edited\n` });
    const edit = await apply();
    expect(edit).toMatchObject({ started: [master, a, b, c], created: [], deleted: [] });
    expect(edit.text).toContain("edited: script");
    expect(edit.text).not.toContain(token);
    expect(rig.hosts.map((host) => readOn(host, "edited"))).toEqual(["", "", "", ""]);

    cluster.switchTo(name);
    cluster.folder.write(settings({ a, c }));
    expect(await apply()).toMatchObject({ ran: [], started: [] });
    expect(rig.hosts.map((host) => existsSync(pathOn(host)))).toEqual([true, true, false, true]);

    execFileSync(pathOn(c, "service.sh"), ["stop"]);
    const failed = await cluster.tryApply({ verify_timeout: "0s" });
    expect(failed.code).toBe(1);
    expect(failed.text.match(/Check failed on \S+/g)).toEqual([`Check failed on ${c.address}`]);
    expect(failed.text).toContain("Failed at: cluster/service.sh status");
    expect(failed.text).toContain("the service of c is not running");

    await cluster.apply({ verify: false }, "-destroy");
    expect(rig.hosts.filter((host) => existsSync(pathOn(host)))).toEqual([]);
  });
});
