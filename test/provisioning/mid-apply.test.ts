import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { awaitFile, Site } from "./site.ts";

const names = (state: string) =>
  JSON.parse(state).resources.flatMap(({ name, instances }) => instances.map(() => name));

describe.concurrent("during an apply", () => {
  test("a local command finds what it waited for in the state, and can run the commands that read it", async () => {
    const site = new Site(`
      variable "user" {}
      resource "terraform_data" "node" {
        count = 2
        input = "node\${count.index}.invalid"
        connection {
          host     = self.output
          user     = var.user
          password = "not-for-ansible"
        }
      }
      resource "terraform_data" "no_host" {}
      output "hosts" { value = terraform_data.node[*].output }
      provisioner "local-exec" "first" { command = "echo told > $STEMFORM_OUTPUT/v" }
      provisioner "local-exec" "look" {
        depends_on = [terraform_data.node, terraform_data.no_host, provisioner.first]
        command    = <<-EOT
          cp terraform.tfstate file.json
          cp "$STEMFORM_STATE" named.json
          stemform state pull > pulled.json
          stemform state list > list
          stemform state show provisioner.first > run
          stemform show > shown
          stemform output -json hosts > hosts.json
          stemform inventory --list > inventory.json
        EOT
      }`);
    await site.apply({ user: "deploy" });
    for (const file of ["file.json", "named.json", "pulled.json"])
      expect(names(site.read(file)).filter((name) => /^node|first$/.test(name))).toHaveLength(3);
    expect(site.read("list")).toContain("terraform_data.node[1]\n");
    expect(site.read("run")).toContain('"told"');
    expect(site.read("shown")).toContain("node1.invalid");
    expect(JSON.parse(site.read("hosts.json"))).toEqual(["node0.invalid", "node1.invalid"]);
    const inventory = JSON.parse(site.read("inventory.json"));
    expect(inventory.terraform_data_node.hosts).toEqual(["terraform_data.node[0]", "terraform_data.node[1]"]);
    expect(Object.values(inventory._meta.hostvars)).toMatchObject([
      { ansible_host: "node0.invalid", ansible_user: "deploy" },
      { ansible_host: "node1.invalid", ansible_user: "deploy" },
    ]);
    expect(site.read("inventory.json")).not.toContain("not-for-ansible");
  });

  test("the state file is whole at every instant", async () => {
    const site = new Site(`
      resource "terraform_data" "seed" {
        provisioner "local-exec" { command = "echo under''way; ${awaitFile("go")}" }
      }
      resource "terraform_data" "node" {
        count = 40
        input = [terraform_data.seed.id, range(200)]
        provisioner "local-exec" { command = "true" }
      }
      resource "terraform_data" "last" {
        depends_on = [terraform_data.node]
        provisioner "local-exec" { command = "${awaitFile("seen")}" }
      }`);
    const running = site.spawn("apply -auto-approve -parallelism=2");
    await running.waitFor("underway");
    const sizes = [names(site.read("terraform.tfstate")).length];
    site.write({ go: "" });
    while (running.exitCode === null) {
      sizes.push(names(site.read("terraform.tfstate")).length);
      if (sizes.at(-1) > 40 && !site.exists("seen")) site.write({ seen: "" });
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
    expect((await running.result).code).toBe(0);
    sizes.push(names(site.read("terraform.tfstate")).length);
    expect(sizes).toEqual(sizes.toSorted((left, right) => left - right));
    expect([sizes[0], sizes.at(-1)]).toEqual([1, 42]);
  });

  test("$STEMFORM_STATE is there under a remote backend too", async ({ onTestFinished }) => {
    let stored = "";
    const server = createServer(async (request, response) => {
      if (request.method === "GET") response.writeHead(stored ? 200 : 404).end(stored);
      else {
        stored = await text(request);
        response.end();
      }
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const site = new Site(`
      terraform {
        backend "http" { address = "http://127.0.0.1:${(server.address() as AddressInfo).port}/state" }
      }
      resource "terraform_data" "node" { count = 2 }
      provisioner "local-exec" "look" {
        depends_on  = [terraform_data.node]
        working_dir = "/"
        command     = "cp $STEMFORM_STATE \${local.log}.json; cd \${abspath(path.root)}; stemform state list > list"
      }`);
    await site.ok("init");
    await site.apply();
    expect(names(site.read("log.json")).filter((name) => name === "node")).toHaveLength(2);
    expect(site.read("list")).toContain("terraform_data.node[1]\n");
    expect(site.exists("terraform.tfstate")).toBe(false);
  });
});
