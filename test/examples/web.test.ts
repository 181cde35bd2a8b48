import { cpSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Site } from "../provisioning/site.ts";
import { needsSeparateHosts, type SeparateHost, startSeparateHost } from "../rig/separate-host.ts";

const CLIENT = fileURLToPath(new URL("web-client.mjs", import.meta.url));
const APPS = ["app1", "app2", "app3"];
const services = (names: string[]) => names.map((name) => `module.app.provisioner.service["${name}"]`);

needsSeparateHosts(
  "haproxy",
  "socat",
  "pg_ctlcluster",
  "py3clean",
  "busybox",
)("the web example", () => {
  const hosts: Record<string, SeparateHost> = {};
  const site = new Site("");
  const acknowledged: string[] = [];

  function configure(apps: string[], more = {}) {
    const { bastion, balancer, primary, replica } = hosts;
    const variables = {
      addresses: {
        balancer: balancer.address,
        apps: Object.fromEntries(apps.map((name) => [name, hosts[name].address])),
        databases: { primary: primary.address, replica: replica.address },
      },
      ssh: {
        user: "deploy",
        private_key: bastion.privateKey,
        bastion_host: bastion.address,
        bastion_port: bastion.port,
      },
      ssh_ports: Object.fromEntries(Object.values(hosts).map(({ address, port }) => [address, port])),
      password: "it's a pässword",
      ...more,
    };
    site.write({ "terraform.tfvars.json": JSON.stringify(variables) });
  }

  beforeAll(async () => {
    const bastion = await startSeparateHost({ bastion: true });
    const setUp = `echo '${bastion.publicKey}' > /home/deploy/.ssh/authorized_keys`;
    hosts.bastion = bastion;
    for (const name of ["balancer", "primary", "replica", ...APPS])
      hosts[name] = await startSeparateHost({ behind: bastion, setUp });
    cpSync(new URL("../../examples/web", import.meta.url), site.dir, { recursive: true });
    configure(APPS);
  });

  afterAll(() => Promise.all(Object.values(hosts).map((host) => host.stop())));

  const inService = () => hosts.balancer.sh("balancer status").match(/^\w+(?= UP)/gm);
  const sql = (name: string, query: string) =>
    hosts[name].sh(`cd /; sudo -u postgres psql -h /tmp -Atc '${query}'`).trim();

  /** Orders are placed throughout `change`. None may fail, and afterwards each of `answers` has to come. */
  async function underLoad<T>(change: () => Promise<T>, answers: string[]) {
    const inNetwork = ["--net", `--target=${hosts.bastion.pid}`, process.execPath];
    const client = site.start("nsenter", [...inNetwork, CLIENT, `http://${hosts.balancer.address}/`]);
    let outcome: T;
    try {
      await client.waitFor(/^200 /m);
      outcome = await change();
      let since = "";
      client.stdout.on("data", (text) => {
        since += text;
      });
      await expect.poll(() => answers.filter((answer) => !since.includes(answer)), { timeout: 30_000 }).toEqual([]);
    } finally {
      client.stdin.end();
    }
    const lines = (await client.result).stdout.trim().split("\n");
    expect(lines.filter((line) => !line.startsWith("200 "))).toEqual([]);
    acknowledged.push(...lines);
    return outcome;
  }
  const all = (answer: string, names = APPS) => names.map((name) => `${name} ${answer} `);

  test("comes up, with every application host in service", async () => {
    await site.apply();
    expect(inService()).toEqual(APPS);
    expect((await site.plan({}, "-require-hosts")).empty).toBe(true);
  });

  test("a release migrates once, before any host runs it", async () => {
    site.write({ "shop/migrations/002-notes.sql": "alter table orders add note text;" });
    site.edit("create table", "-- What customers have ordered.\ncreate table", "shop/migrations/001-orders.sql");
    site.edit('RELEASE = "1"', 'RELEASE = "2"', "shop/server.py");
    site.edit("default values", "(note) values ('new')", "shop/server.py");
    const { ran } = await underLoad(() => site.apply(), all("small 2"));
    expect(ran).toEqual(['module.database.provisioner.migration["002-notes.sql"]', ...services(APPS)]);
  });

  test("a drift repair touches one host", async () => {
    hosts.app2.sh("echo '# hotfix' >> /home/deploy/shop/server.py");
    const { ran, stdout } = await underLoad(() => site.apply(), all("small 2"));
    expect(stdout).toContain("- # hotfix");
    expect(ran).toEqual(services(["app2"]));
  });

  test("an update in place goes host by host", async () => {
    configure(APPS, { app_size: "large" });
    const { stdout } = await underLoad(() => site.apply(), all("large 2"));
    expect(stdout).toContain("0 added, 3 changed, 0 destroyed");
  });

  test("a failed release stops at one host, and taking it back returns that to service", async () => {
    const good = site.read("shop/server.py");
    await underLoad(async () => {
      site.edit("import os", "import os, missing_library", "shop/server.py");
      const failed = await site.tryApply({ patience: "1s" });
      expect([failed.code, inService()]).toEqual([1, ["app2", "app3"]]);
      expect(failed.stderr).toContain("No module named 'missing_library'");
      site.write({ "shop/server.py": good });
      expect((await site.apply()).ran).toEqual(services(["app1"]));
    }, all("large 2"));
    expect(inService()).toEqual(APPS);
  });

  test("a new balancer gets every host into service", async () => {
    hosts.balancer.sh("balancer stop; rm /srv/haproxy.state");
    await site.apply({}, '-replace=module.machine["balancer"].terraform_data.this');
    expect(inService()).toEqual(APPS);
  });

  test("a scale-in stops the host that leaves", async () => {
    const staying = ["app1", "app3"];
    configure(staying, { app_size: "large" });
    await underLoad(() => site.apply(), all("large 2", staying));
    expect(inService()).toEqual(staying);
    expect(hosts.app2.sh("cat /proc/[0-9]*/comm")).not.toContain("python");
  });

  test("the database restarts with its primary last, has every order on the replica, and is backed up there", async () => {
    const { ran } = await site.apply({ work_mem: "8MB" });
    expect(ran).toEqual(["replica", "primary"].map((name) => `module.database.provisioner.server["${name}"]`));
    const orders = () => Number(sql("replica", "select count(*) from orders"));
    await expect.poll(orders, { timeout: 30_000 }).toBe(acknowledged.length);
    const { stdout } = await site.ok("run -auto-approve module.database.provisioner.backup");
    expect(hosts.replica.read(/path = "(.*)"/.exec(stdout)?.[1] ?? "")).toContain("COPY public.orders (id, note)");
  });

  test("destroy stops everything", async () => {
    await site.destroy();
    const processes = () => Object.values(hosts).map((host) => host.sh("cat /proc/[0-9]*/comm || true"));
    await expect.poll(() => processes().join(""), { timeout: 30_000 }).not.toMatch(/python|postgres|haproxy/);
  });
});
