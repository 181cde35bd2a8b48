import { describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { login, machines, readOn, Site, sharedHosts } from "./site.ts";

needs("sshd")("a cluster over SSH", () => {
  const hosts = sharedHosts(3);
  const address = (index: number) => hosts.hosts[index].address;

  describe.concurrent("side by side", () => {
    test("the master, then the workers, then all nodes, with data passed both ways", async () => {
      const site = new Site(`
        ${machines(hosts, "master", "", "0")}
        ${machines(hosts, "worker", "count = 2", "count.index + 1")}
        provisioner "remote-exec" "init" {
          resource = terraform_data.master
          inline   = ["echo token-$$ | tee token > $STEMFORM_OUTPUT/token", "echo init >> \${local.log}"]
        }
        provisioner "remote-exec" "join" {
          resource    = terraform_data.worker
          environment = { TOKEN = provisioner.init.output.token }
          inline      = ["echo $TOKEN > token", "echo w\${count.index} > $STEMFORM_OUTPUT/name", "echo join >> \${local.log}"]
        }
        provisioner "remote-exec" "members" {
          resource = [terraform_data.master, terraform_data.worker]
          inline   = ["echo '\${each.key} \${self.output} \${join(",", provisioner.join[*].output.name)}' > members", "echo all >> \${local.log}"]
        }`);
      await site.apply();
      expect(site.logged()).toEqual(["init", "join", "join", "all", "all", "all"]);
      expect(readOn(hosts, 0, "token")).toMatch(/^token-\d+\n$/);
      for (const index of [1, 2]) expect(readOn(hosts, index, "token")).toBe(readOn(hosts, 0, "token"));
      expect([0, 1, 2].map((index) => readOn(hosts, index, "members"))).toEqual([
        `terraform_data.master ${address(0)} w0,w1\n`,
        `terraform_data.worker[0] ${address(1)} w0,w1\n`,
        `terraform_data.worker[1] ${address(2)} w0,w1\n`,
      ]);
      expect((await site.plan()).empty).toBe(true);
    });

    test("growing from two to three runs the third alone, however the value travels", async () => {
      const step = (name: string, node: string) => `
        provisioner "remote-exec" "${name}" {
          count    = var.nodes
          triggers = ${node}.id
          inline   = ["echo \${${node}.id} >> ${name}"]
          connection {
            host = ${node}.output
            ${login(hosts)}
          }
        }`;
      const site = new Site(
        `
        variable "nodes" {}
        ${machines(hosts, "node", "count = var.nodes")}
        locals {
          nodes   = [for node in terraform_data.node : { id = node.id, output = node.output }]
          by_name = { for n, node in terraform_data.node : "n\${n}" => node }
        }
        module "relay" {
          source = "./relay"
          nodes  = terraform_data.node
        }
        ${step("index", "terraform_data.node[count.index]")}
        ${step("element", "element(terraform_data.node[*], count.index)")}
        ${step("lookup", 'lookup(local.by_name, "n${count.index}", null)')}
        ${step("local", "local.nodes[count.index]")}
        ${step("output", "module.relay.nodes[count.index]")}`,
        {
          "relay/main.tf": `
            variable "nodes" { type = list(object({ id = string, output = string })) }
            output "nodes" { value = var.nodes }
            provisioner "remote-exec" "input" {
              resource = var.nodes
              inline   = ["echo \${self.id} >> input"]
              connection {
                host = self.output
                ${login(hosts)}
              }
            }`,
        },
      );
      await site.apply({ nodes: 2 });
      const names = ["element", "index", "local", "lookup", "output"];
      const third = ["module.relay.provisioner.input[2]", ...names.map((name) => `provisioner.${name}[2]`)];
      expect(Object.keys((await site.plan({ nodes: 3 })).runs).sort()).toEqual(third);
      expect((await site.apply({ nodes: 3 })).ran.sort()).toEqual(third);
      for (const [index, { attributes }] of site.stored("node").entries())
        for (const name of [...names, "input"]) expect(readOn(hosts, index, name)).toBe(`${attributes.id}\n`);
    });

    test("replacing or tainting one machine repeats only its steps", async () => {
      const site = new Site(`
        ${machines(hosts, "node", "count = 3")}
        provisioner "remote-exec" "install" {
          resource = terraform_data.node
          inline   = ["echo install >> steps"]
        }
        provisioner "remote-exec" "start" {
          resource   = terraform_data.node
          depends_on = [provisioner.install]
          inline     = ["echo start >> steps"]
        }`);
      await site.apply();
      const replaced = await site.apply({}, "-replace=terraform_data.node[1]");
      expect(replaced.ran).toEqual(["provisioner.install[1]", "provisioner.start[1]"]);
      expect(replaced.stdout).toContain("its object is new");
      await site.ok("taint terraform_data.node[2]");
      expect((await site.apply()).ran).toEqual(["provisioner.install[2]", "provisioner.start[2]"]);
      const once = "install\nstart\n";
      expect([0, 1, 2].map((index) => readOn(hosts, index, "steps"))).toEqual([once, once + once, once + once]);
    });

    test("a barrier holds over three separate resources", async () => {
      const names = ["a", "b", "c"];
      const site = new Site(`
        ${names.map((name, index) => machines(hosts, name, "", `${index}`)).join("")}
        provisioner "remote-exec" "prepare" {
          resource = [terraform_data.a, terraform_data.b, terraform_data.c]
          inline   = [each.key == "terraform_data.c" ? "sleep 1" : "true", "echo prepare >> \${local.log}"]
        }
        resource "null_resource" "barrier" { depends_on = [provisioner.prepare] }
        provisioner "remote-exec" "start" {
          resource   = [terraform_data.a, terraform_data.b, terraform_data.c]
          depends_on = [null_resource.barrier]
          inline     = ["echo start >> \${local.log}"]
        }`);
      await site.apply();
      expect(site.logged()).toEqual(["prepare", "prepare", "prepare", "start", "start", "start"]);
    });

    test("a changed variable or script repeats its own step, and the plan shows the change", async () => {
      const site = new Site(
        `
        variable "release" { default = "1.0" }
        ${machines(hosts, "node")}
        provisioner "remote-exec" "deploy" {
          resource = terraform_data.node
          inline   = ["echo \${var.release} > release"]
        }
        provisioner "remote-exec" "tune" {
          resource = terraform_data.node
          script   = "tune.sh"
        }`,
        { "tune.sh": "#!/bin/sh\r\necho low > tuning\r\n" },
      );
      await site.apply();
      const released = await site.apply({ release: "2.0" });
      expect(released.ran.sort()).toEqual(["provisioner.deploy[0]", "provisioner.deploy[1]"]);
      expect(released.stdout).toContain('"echo 1.0 > release" -> "echo 2.0 > release"');
      site.edit("low", "high", "tune.sh");
      const tuned = await site.apply({ release: "2.0" });
      expect(tuned.ran.sort()).toEqual(["provisioner.tune[0]", "provisioner.tune[1]"]);
      expect(tuned.stdout).toMatch(/- echo low > tuning\n\s+\+ echo high > tuning/);
      expect([readOn(hosts, 1, "release"), readOn(hosts, 1, "tuning")]).toEqual(["2.0\n", "high\n"]);

      site.write({ "renamed.sh": site.read("tune.sh") });
      site.edit("tune.sh", "renamed.sh");
      expect((await site.plan({ release: "2.0" })).empty).toBe(true);
    });

    test("a failed step is repeated with what waited for it, and the machine is not rebuilt", async () => {
      const site = new Site(
        `
        ${machines(hosts, "node")}
        provisioner "remote-exec" "install" {
          resource = terraform_data.node
          inline   = ["test ! -e \${local.log}.broken\${count.index}", "echo installed"]
        }
        provisioner "remote-exec" "start" {
          resource   = terraform_data.node
          depends_on = [provisioner.install[count.index]]
          inline     = ["true"]
        }
        resource "terraform_data" "dns" { depends_on = [provisioner.start] }
        provisioner "local-exec" "unrelated" { command = "true" }`,
        { "log.broken1": "" },
      );
      const failed = await site.tryApply();
      expect(failed.code).toBe(1);
      expect(failed.ran.sort()).toEqual(["provisioner.install[0]", "provisioner.start[0]", "provisioner.unrelated"]);
      expect(failed.created).not.toContain("terraform_data.dns");
      expect(failed.stderr).toContain(`provisioner.install[1] failed on ${address(1)}`);
      expect(failed.stderr).toMatch(/Failed at: test ! -e \S+broken1/);
      expect(site.stored("node").map(({ status }) => status)).toEqual([undefined, undefined]);

      site.write({ "log.broken1": null });
      const again = await site.apply();
      expect(again.stdout).toContain("it failed last time");
      expect(again).toMatchObject({
        ran: ["provisioner.install[1]", "provisioner.start[1]"],
        created: ["terraform_data.dns"],
        deleted: [],
      });
    });

    test("a connection of the run's own overrides the resource's, argument by argument", async () => {
      const site = new Site(`
        ${machines(hosts, "node", "", "0")}
        provisioner "remote-exec" "elsewhere" {
          resource = terraform_data.node
          inline   = ["echo \${self.output} > overridden"]
          connection { host = "${address(2)}" }
        }
        provisioner "remote-exec" "here" {
          resource = terraform_data.node
          inline   = ["cat copied > overridden"]
          file {
            content     = "local"
            destination = "copied"
          }
          connection { type = "local" }
        }`);
      await site.apply();
      expect([readOn(hosts, 0, "overridden"), readOn(hosts, 2, "overridden")]).toEqual([undefined, `${address(0)}\n`]);
      expect(site.read("overridden")).toBe("local");
      expect(site.read("terraform.tfstate")).not.toContain(hosts.privateKey.split("\n")[2]);
    });
  });
});

test("a null_resource that is triggered through element() is left alone when the count grows", async () => {
  const site = new Site(`
    variable "nodes" {}
    resource "terraform_data" "node" { count = var.nodes }
    resource "null_resource" "step" {
      count    = var.nodes
      triggers = { node = element(terraform_data.node.*.id, count.index) }
      provisioner "local-exec" { command = "echo \${count.index} >> log" }
    }`);
  await site.apply({ nodes: 2 });
  site.logged();
  const grown = await site.apply({ nodes: 3 });
  expect(grown.stdout).toContain("2 to add, 0 to change, 0 to destroy");
  expect(grown.created).toEqual(["terraform_data.node[2]", "null_resource.step[2]"]);
  expect(site.logged()).toEqual(["2"]);
});
