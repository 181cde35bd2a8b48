import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { kill } from "../rig/processes.ts";
import { CAN_ADD_USERS, type Hosts, startHosts } from "../rig/sshd.ts";
import { needs, tool } from "../rig/tools.ts";
import { pathOn, readOn, Site, sharedHosts } from "./site.ts";

const ROOT = join(import.meta.dirname, "../..");
const RECIPES = ["post-launch", "accounts", "two-tiers", "ansible", "rendezvous"];
const source = (path: string) => readFileSync(join(ROOT, "examples/recipes", path), "utf8");

test.each([...RECIPES.map((name) => `${name}/main.tf`), "cloud-init/main.tf", "machines.tf"])(
  "the manual shows %s as it is",
  (path) => {
    expect(readFileSync(join(ROOT, "docs/recipes.md"), "utf8")).toContain(`\`\`\`hcl\n${source(path)}\`\`\``);
  },
);

needs("sshd")("recipes", () => {
  const hosts = sharedHosts(4, { environment: { PATH: [dirname(process.execPath), "/usr/bin", "/bin"].join(":") } });
  const addresses = (...indexes: number[]) => indexes.map((index) => hosts.hosts[index].address);
  const agentEnvironment = { SSH_AUTH_SOCK: "" };
  let agent: ReturnType<typeof spawn>;

  beforeAll(async () => {
    agentEnvironment.SSH_AUTH_SOCK = join(hosts.dir, "agent");
    agent = spawn("ssh-agent", ["-D", "-a", agentEnvironment.SSH_AUTH_SOCK], { stdio: "ignore" });
    await vi.waitUntil(() => existsSync(agentEnvironment.SSH_AUTH_SOCK), 60_000);
  });
  afterAll(() => void agent?.kill());

  function recipe(name: string, on: Hosts, variables: object) {
    execFileSync("ssh-add", ["-q", on.privateKeyPath], { env: { ...process.env, ...agentEnvironment } });
    const names = readdirSync(join(ROOT, "examples/recipes", name)).filter((file) => !/tfstate|^\./.test(file));
    const site = new Site("", {
      ...Object.fromEntries(names.map((file) => [file, source(`${name}/${file}`)])),
      "log.tf": null,
      "terraform.tfvars.json": JSON.stringify({ ssh_user: on.user, ssh_port: on.hosts[0].port, ...variables }),
    });
    Object.assign(site.env, agentEnvironment);
    return site;
  }

  describe.concurrent("side by side", () => {
    test("a script runs again on all hosts when edited here, and on one when altered there", async () => {
      const site = recipe("post-launch", hosts, { web_hosts: addresses(0, 1, 2) });
      const logs = () => [0, 1, 2].map((index) => readOn(hosts, index, "post-launch.log"));
      await site.apply();
      expect((await site.apply()).ran).toEqual([]);

      site.edit("set up", "again", "post-launch.sh");
      expect((await site.apply()).ran).toHaveLength(3);
      expect(logs()).toEqual(Array(3).fill("set up\nagain\n"));

      appendFileSync(pathOn(hosts, 1, "bin/post-launch.sh"), "echo altered >> post-launch.log\n");
      const mended = await site.apply();
      expect(mended.ran).toEqual(["provisioner.post_launch[1]"]);
      expect(mended.stdout).toMatch(/drifted.*bin\/post-launch\.sh/);
      expect(logs()).toEqual(["set up\nagain\n", "set up\nagain\nagain\n", "set up\nagain\n"]);
    });

    test.runIf(CAN_ADD_USERS)("a name that goes takes its account, and the block takes all", async (context) => {
      const own = await startHosts(1, { sudoUser: true });
      const names = ["a", "b", "c"].map((letter) => `stemform${randomBytes(3).toString("hex")}${letter}`);
      const existing = () => names.filter((name) => spawnSync("id", [name]).status === 0);
      context.onTestFinished(async () => {
        for (const name of existing()) spawnSync("userdel", [name]);
        await own.stop();
      });
      const site = recipe("accounts", own, { web_hosts: [own.hosts[0].address] });
      await site.apply({ accounts: names });
      expect(existing()).toEqual(names);

      const fewer = await site.apply({ accounts: [names[0], names[2]] });
      expect(fewer).toMatchObject({ undone: [`provisioner.account["${names[1]}"]`], ran: [], deleted: [] });
      expect(existing()).toEqual([names[0], names[2]]);

      site.write({ "main.tf": null });
      expect((await site.apply()).undone).toHaveLength(2);
      expect(existing()).toEqual([]);
    });

    test("the second tier waits for the first one's checks, and a dead service fails an apply", async (context) => {
      const variables = { db_hosts: addresses(0, 1), web_hosts: addresses(2, 3), db_port: randomInt(20000, 30000) };
      const site = recipe("two-tiers", hosts, variables);
      context.onTestFinished(async () => void (await site.tryApply({}, "-destroy")));
      const { stdout } = await site.apply();
      const stages = [...stdout.matchAll(/^(\w+\.\w+)\[\d\]: (?:Creation complete|Check passed|Run complete)/gm)]
        .map((match) => match[1].replace(/terraform_data.*/, "machine"))
        .filter((name) => name !== "provisioner.database");
      expect(stages).toEqual([
        ...Array(4).fill("machine"),
        ...Array(2).fill("verify.database"),
        ...Array(2).fill("provisioner.web"),
      ]);
      expect(readOn(hosts, 3, "web.conf")).toBe(`databases=${variables.db_hosts}\n`);

      kill(readOn(hosts, 1, "db.pid"), "SIGKILL");
      const dead = await site.tryApply({ patience: "3s" });
      expect(dead).toMatchObject({ code: 1, ran: [], verified: ["verify.database[0]"] });
      expect(dead.stdout).toContain("No changes");
      expect(dead.stderr).toContain(`verify.database[1] failed on ${variables.db_hosts[1]}`);
    });

    needs("ansible-playbook")("with Ansible", () => {
      test("a playbook reaches all the hosts that the apply has just created", async () => {
        const site = recipe("ansible", hosts, {});
        Object.assign(site.env, {
          PATH: [site.environment().PATH, dirname(tool("ansible-playbook") ?? "")].join(delimiter),
          LC_ALL: "C.UTF-8",
          ANSIBLE_HOME: site.path(".ansible"),
          ANSIBLE_SSH_ARGS: `-F /dev/null -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=${site.path("known")}`,
        });
        await site.apply({ web_hosts: addresses(0, 1, 2) });
        expect([0, 1, 2, 3].map((index) => readOn(hosts, index, "configured"))).toEqual([
          "terraform_data.web[0]\n",
          "terraform_data.web[1]\n",
          "terraform_data.web[2]\n",
          undefined,
        ]);
        expect((await site.plan({ web_hosts: addresses(0, 1, 2) })).empty).toBe(true);
      });
    });
  });

  test("thirty nodes that wait for one another finish with -parallelism=1", async ({ onTestFinished }) => {
    const many = await startHosts(30);
    onTestFinished(() => many.stop());
    const site = recipe("rendezvous", many, { web_hosts: many.hosts.map(({ address }) => address) });
    mkdirSync(site.path("members"));
    expect((await site.apply({ shared_folder: site.path("members") }, "-parallelism=1")).ran).toHaveLength(30);
    expect(readdirSync(site.path("members"))).toHaveLength(30);
  });
});
