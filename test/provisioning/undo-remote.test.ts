import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { applied, login, machines, pathOn, readOn, Site, sharedHosts } from "./site.ts";

needs("sshd")("undoing on a host", () => {
  const hosts = sharedHosts(2);
  const remote = (name: string, more = "resource = terraform_data.node") => `
    provisioner "remote-exec" "${name}" {
      ${more}
      inline = ["echo ${name} >> \${local.log}"]
      destroy { inline = ["sleep 0.3", "echo undo ${name} >> \${local.log}"] }
    }`;

  /** For steps that reach no live host, whose login might take longer than this. */
  const impatient = (site: Site) => site.edit("agent = false", 'agent = false\ntimeout = "1s"');

  async function deadHost(context, main: (own) => string, variables = (_own) => ({})) {
    const own = await startHosts(2);
    context.onTestFinished(() => own.stop());
    const site = await applied(main(own), variables(own));
    await own.hosts[0].stop();
    return { own, site };
  }

  describe.concurrent("side by side", () => {
    test("a deleted block is undone with its resource's connection, before new runs there", async () => {
      const site = new Site(
        `${machines(hosts, "node")}
        provisioner "remote-exec" "old" {
          resource    = terraform_data.node
          environment = { NAME = "n\${count.index}" }
          inline      = ["true"]
          destroy { script = "leave.sh" }
        }`,
        { "leave.sh": "sleep 0.3\necho $NAME leaves >> order\n" },
      );
      await site.apply();
      site.write({
        "leave.sh": null,
        "main.tf": `${machines(hosts, "node")}
          provisioner "remote-exec" "new" {
            resource = terraform_data.node
            inline   = ["echo new >> order"]
          }`,
      });
      await site.apply();
      expect([0, 1].map((index) => readOn(hosts, index, "order"))).toEqual(["n0 leaves\nnew\n", "n1 leaves\nnew\n"]);
    });

    test("a smaller count undoes on the machine that goes", async () => {
      const site = await applied(machines(hosts, "node") + remote("join"));
      site.edit("count = 2", "count = 1");
      expect(await site.apply()).toMatchObject({ undone: ["provisioner.join[1]"], ran: [] });
      expect(site.logged()).toEqual(["undo join"]);
    });

    test("a host that leaves a list is undone with the block's own connection", async () => {
      const site = await applied(
        `variable "hosts" { type = map(object({ address = string })) }
        ${remote("join", `resource = var.hosts\nconnection {\nhost = self.address\n${login(hosts)}\n}`)}`,
        { hosts: { a: hosts.hosts[0], b: hosts.hosts[1] } },
      );
      expect((await site.apply({ hosts: { b: hosts.hosts[1] } })).undone).toEqual(['provisioner.join["a"]']);
      expect(site.logged()).toEqual(["undo join"]);
    });

    test("a machine that is replaced at the same address is undone before its new runs", async () => {
      const site = new Site(
        machines(hosts, "node", "lifecycle { create_before_destroy = true }", "0") +
          remote("install") +
          remote("start", "resource = terraform_data.node\ndepends_on = [provisioner.install]"),
      );
      await site.apply();
      site.logged();
      await site.apply({}, "-replace=terraform_data.node");
      expect(site.logged()).toEqual(["undo start", "undo install", "install", "start"]);
      expect((await site.plan()).empty).toBe(true);
    });

    test("a deleted block that reached its machine through a module output uses that machine's connection", async () => {
      const call = 'module "m" { source = "./inner" }';
      const site = new Site(
        call + remote("join", `resource = module.m.node\nconnection {\nhost = self.output\n${login(hosts)}\n}`),
        { "inner/main.tf": `${machines(hosts, "node", "", "0")}\noutput "node" { value = terraform_data.node }` },
      );
      await site.apply();
      site.write({ "main.tf": call });
      await site.apply();
      expect(site.logged()).toEqual(["join", "undo join"]);
    });

    test("a module instance that goes is undone with the credentials that the module was given", async () => {
      const site = new Site(
        `variable "names" { type = set(string) }
        module "m" {
          source   = "./inner"
          for_each = var.names
          key      = file("${hosts.privateKeyPath}")
          log      = local.log
        }`,
        {
          "inner/main.tf": `variable "key" {}\nvariable "log" {}\nlocals { log = var.log }
            ${machines(hosts, "node", "", "0").replace(/private_key.*/, "private_key = var.key")}${remote("join")}`,
        },
      );
      await site.apply({ names: ["a", "b"] });
      expect((await site.apply({ names: ["b"] })).undone).toEqual(['module.m["a"].provisioner.join']);
    });

    test("a key that goes is undone with the credentials that its connection still has", async () => {
      const site = new Site(`
        variable "hosts" { type = map(string) }
        ${remote("join", `for_each = var.hosts\nconnection {\nhost = each.value\n${login(hosts)}\n}`)}
        variable "list" { type = list(string) }
        ${remote("counted", `count = length(var.list)\nconnection {\nhost = var.list[count.index]\n${login(hosts)}\n}`)}`);
      const [a, b] = hosts.hosts.map(({ address }) => address);
      await site.apply({ hosts: { a, b }, list: [a, b] });
      const { undone } = await site.apply({ hosts: { b }, list: [a] });
      expect(undone.sort()).toEqual(["provisioner.counted[1]", 'provisioner.join["a"]']);
    });

    test("a key that a resource makes is still there for the undo when both go", async () => {
      const site = new Site(`
        resource "terraform_data" "key" { input = sensitive(file("${hosts.privateKeyPath}")) }
        ${machines(hosts, "node").replace(/private_key.*/, "private_key = terraform_data.key.output")}${remote("join")}`);
      await site.apply();
      expect((await site.destroy()).undone).toHaveLength(2);
    });

    test("a changed host key stops runs and undos until it is accepted", async (context) => {
      const own = await startHosts(1);
      context.onTestFinished(() => own.stop());
      const site = new Site(machines(own, "node", "", "0") + remote("a") + remote("b"));
      await site.apply();
      await own.hosts[0].restart({ newKey: true });
      const refused = await site.tryApply({}, "-replace=provisioner.a");
      expect(refused).toMatchObject({ code: 1, ran: [] });
      expect(refused.stderr).toContain(`-accept-host-key=${own.hosts[0].address}`);
      await site.apply({}, `-accept-host-key=${own.hosts[0].address}`);
      site.logged();
      await site.destroy();
      expect(site.logged().sort()).toEqual(["undo a", "undo b"]);
    });

    test("an accepted host key also serves to look for drift", async (context) => {
      const own = await startHosts(1);
      context.onTestFinished(() => own.stop());
      const [host] = own.hosts;
      const upload = `
        provisioner "file" "motd" {
          resource    = terraform_data.node
          content     = "welcome"
          destination = "motd"
          track       = true
        }`;
      const site = new Site(machines(own, "node", "", "0") + upload);
      await site.apply();
      rmSync(pathOn(own, 0, "motd"));
      await host.restart({ newKey: true });
      expect((await site.apply({}, `-accept-host-key=${host.address}`)).ran).toHaveLength(1);
      const { stdout, stderr } = await site.apply();
      expect(stdout + stderr).not.toContain("could not be checked");
    });

    test("with no credentials left it uses ssh_config, and the error names the way out", async () => {
      const site = await applied(machines(hosts, "node", "", "0") + remote("join"));
      site.write({ "main.tf": "" });
      const failed = await site.tryApply();
      expect(failed).toMatchObject({ code: 1, deleted: [] });
      expect(failed.stderr).toMatch(/state rm[\s\S]*destroy = false/);
      site.write({ ".ssh/config": `IdentityFile ${hosts.privateKeyPath}\n` });
      await site.apply();
      expect(site.logged()).toEqual(["undo join"]);
    });

    test("a dead machine can be replaced, but an undo on one that stays must get through", async (context) => {
      const machine = (own) =>
        `variable "n" { default = 0 }${machines(own, "node", "triggers_replace = var.n", "var.n")}`;
      const { site } = await deadHost(context, (own) => machine(own) + remote("join") + remote("extra"));
      site.edit(remote("extra"), "");
      impatient(site);
      const stays = await site.tryApply();
      site.edit('timeout = "1s"', "");
      expect(stays.code).toBe(1);
      expect(stays.stderr).toContain("Undoing provisioner.extra failed");
      const replaced = await site.apply({ n: 1 });
      expect(replaced.stdout + replaced.stderr).toMatch(/Warning: Undoing provisioner\.\w+ was skipped/);
      expect(site.logged()).toEqual(["join"]);
    });

    test("a dead host can be taken out of a list, or swapped for another", async (context) => {
      const main = (own) => `variable "hosts" { type = list(object({ address = string })) }
        ${remote("join", `resource = var.hosts\nconnection {\nhost = self.address\n${login(own)}\n}`)}`;
      const { own, site } = await deadHost(context, main, (own) => ({ hosts: [own.hosts[0]] }));
      const before = site.read("terraform.tfstate");
      const swapped = await site.apply({ hosts: [own.hosts[1]] });
      expect(swapped.stdout + swapped.stderr).toContain("was skipped");
      expect(site.logged()).toEqual(["join"]);
      site.write({ "terraform.tfstate": before });
      impatient(site);
      await site.apply({ hosts: [] });
      expect(await site.addresses()).toEqual([]);
    });

    test("a machine that has vanished is created anew, and its undo is skipped", async (context) => {
      const own = await startHosts(2);
      context.onTestFinished(() => own.stop());
      const site = new Site(`
        variable "host" {}
        resource "fake_thing" "node" {
          name  = "node"
          value = var.host
          connection {
            host = self.value
            ${login(own)}
          }
        }
        ${remote("join", "resource = fake_thing.node")}`);
      await withFakeProvider(site);
      await site.apply({ host: own.hosts[0].address });
      await own.hosts[0].stop();
      site.write({ ".fake/objects": null });
      const { stdout, stderr, created } = await site.apply({ host: own.hosts[1].address });
      expect(created).toEqual(["fake_thing.node"]);
      expect(stdout + stderr).toContain("was skipped");
      expect(site.logged()).toEqual(["join", "join"]);
    });
  });
});
