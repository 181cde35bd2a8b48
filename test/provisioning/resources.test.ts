import { describe, expect, test } from "vitest";
import { awaitFile, Site } from "./site.ts";

const exec = (command: string) => `provisioner "local-exec" { command = "${command}" }`;

describe.concurrent("provisioners inside a resource", () => {
  test("keep Terraform's ways: dependents wait, an edit repeats nothing, and a failure taints", async () => {
    const site = new Site(`
      resource "null_resource" "first" {
        triggers = { version = 1 }
        ${exec("sleep 0.3; echo first >> log; test ! -e broken")}
      }
      resource "terraform_data" "second" {
        input = null_resource.first.id
        ${exec("echo second >> log")}
      }`);
    await site.apply();
    expect(site.logged()).toEqual(["first", "second"]);
    site.edit("echo first", "echo edited");
    expect((await site.plan()).empty).toBe(true);
    site.edit("version = 1", "version = 2");
    site.write({ broken: "" });
    expect(await site.tryApply()).toMatchObject({ code: 1, updated: [] });
    expect(site.stored("first")[0].status).toBe("tainted");
  });

  test("find their instance in the state, tainted until it is ready", async () => {
    const site = new Site(`resource "terraform_data" "node" {\n${exec("cp terraform.tfstate during.json")}\n}`);
    await site.apply();
    const [during] = JSON.parse(site.read("during.json")).resources[0].instances;
    const [after] = site.stored("node");
    expect([during.status, after.status]).toEqual(["tainted", undefined]);
    expect(during.attributes.id).toBe(after.attributes.id);
  });

  test("may read all instances of their own resource, even one at a time", async () => {
    const site = new Site(`
      variable "nodes" {}
      resource "terraform_data" "node" {
        count = var.nodes
        input = "n\${count.index}"
        ${exec('echo ${self.output}: ${join(",", terraform_data.node[*].output)} >> log')}
      }
      provisioner "local-exec" "after" {
        triggers = terraform_data.node[*].id
        command  = "echo after >> log"
      }`);
    const { stdout } = await site.apply({ nodes: 2 }, "-parallelism=1");
    expect(stdout).toMatch(/terraform_data\.node is created, not until it is ready/);
    const logged = site.logged();
    expect([...logged.slice(0, 2).sort(), logged[2]]).toEqual(["n0: n0,n1", "n1: n0,n1", "after"]);
    expect(site.stored("node").map(({ dependencies }) => dependencies)).toEqual([undefined, undefined]);
    await site.apply({ nodes: 3 });
    expect(site.logged()).toEqual(["n2: n0,n1,n2", "after"]);
  });

  test("may read a resource that depends on their own, and only that wait is lowered", async () => {
    const site = new Site(
      `
      resource "terraform_data" "machine" {
        count = 2
        ${exec("sleep 0.3; echo ${module.address.all[count.index]} > ready${count.index}")}
      }
      module "address" {
        source   = "./address"
        machines = terraform_data.machine[*].id
      }
      resource "terraform_data" "dns" {
        input = terraform_data.machine[*].id
        ${exec("test -e ready0 -a -e ready1")}
      }`,
      {
        "address/main.tf": `
          variable "machines" {}
          resource "terraform_data" "ip" {
            count = length(var.machines)
            input = "ip-of-\${var.machines[count.index]}"
          }
          output "all" { value = terraform_data.ip[*].output }`,
      },
    );
    const expectAddresses = () => {
      for (const [index, { attributes, dependencies }] of site.stored("machine").entries()) {
        expect(site.read(`ready${index}`)).toBe(`ip-of-${attributes.id}\n`);
        expect(dependencies).toBeUndefined();
      }
    };
    expect((await site.apply()).stdout).toMatch(/need module\.address\.terraform_data\.ip.*created/);
    expectAddresses();
    await site.apply({}, "-replace=terraform_data.machine[1]");
    expectAddresses();
    const { deleted } = await site.destroy();
    expect(deleted.slice(-2).sort()).toEqual(["terraform_data.machine[0]", "terraform_data.machine[1]"]);
  });

  test("of two resources may read each other", async () => {
    const site = new Site(`
      resource "terraform_data" "a" {
        input = "a"
        ${exec("echo a sees ${terraform_data.b.output} >> log")}
      }
      resource "terraform_data" "b" {
        input = "b"
        ${exec("echo b sees ${terraform_data.a.output} >> log")}
      }`);
    await site.apply();
    expect(site.logged().sort()).toEqual(["a sees b", "b sees a"]);
    expect((await site.destroy()).deleted).toHaveLength(2);
  });

  test("wait until the first instance is ready when they read it by its index", async () => {
    const site = new Site(`
      resource "terraform_data" "node" {
        count = 3
        ${exec('${count.index == 0 ? "sleep 0.5; touch seeded" : "test -e seeded"} # ${terraform_data.node[0].id}')}
      }`);
    expect((await site.apply()).stdout).not.toContain("not until it is ready");
  });

  test("do not excuse a cycle between arguments", async () => {
    const site = new Site(`
      resource "terraform_data" "a" { input = terraform_data.b.id }
      resource "terraform_data" "b" {
        input = terraform_data.a.id
        ${exec("echo ${terraform_data.a.id}")}
      }`);
    expect((await site.run("plan")).stderr).toContain("Error: Cycle");
  });

  const THREE = `
    resource "terraform_data" "node" {
      ${exec("echo one >> log")}
      ${exec(`echo under''way; ${awaitFile("go")}; test ! -e broken && echo two >> log`)}
      ${exec("echo three >> log")}
    }
    resource "terraform_data" "after" { input = terraform_data.node.id }`;

  test("go on from the one that failed with -resume, which the plan mentions", async () => {
    const site = new Site(THREE, { broken: "", go: "" });
    expect((await site.tryApply()).code).toBe(1);
    const { id } = site.stored("node")[0].attributes;
    expect((await site.plan()).text).toMatch(/is tainted[\s\S]*-resume/);
    expect((await site.tryApply({}, "-resume")).code).toBe(1);
    site.write({ broken: null });
    expect((await site.apply({}, "-resume")).deleted).toEqual([]);
    expect(site.logged()).toEqual(["one", "two", "three"]);
    expect(site.stored("node")[0]).toMatchObject({ attributes: { id } });
    expect((await site.plan()).empty).toBe(true);

    await site.ok("taint terraform_data.node");
    expect((await site.apply({}, "-resume")).deleted).toEqual(["terraform_data.node"]);
  });

  test("go on from the one that was killed", async () => {
    const site = new Site(THREE);
    const running = site.spawn("apply -auto-approve");
    await running.waitFor("underway");
    running.kill("SIGKILL");
    await running.result;
    site.edit(awaitFile("go"), "true");
    expect((await site.apply({}, "-resume")).deleted).toEqual([]);
    expect(site.logged()).toEqual(["one", "two", "three"]);
  });

  test("may read a named run on their own machine", async () => {
    const site = new Site(`
      resource "terraform_data" "node" {
        count = 2
        provisioner "local-exec" { command = "echo nested \${provisioner.mint[count.index].output.v} >> log" }
      }
      provisioner "local-exec" "mint" {
        resource = terraform_data.node
        command  = "echo t\${count.index} > $STEMFORM_OUTPUT/v"
      }`);
    await site.apply();
    expect(site.logged().sort()).toEqual(["nested t0", "nested t1"]);
    expect((await site.plan()).empty).toBe(true);
  });

  test("that failed hold back the named runs on their machine until -resume", async () => {
    const site = new Site(
      `
      resource "terraform_data" "node" {
        provisioner "local-exec" { command = "test ! -e broken" }
      }
      provisioner "local-exec" "step" {
        resource = terraform_data.node
        command  = "true"
      }`,
      { broken: "" },
    );
    expect(await site.tryApply()).toMatchObject({ code: 1, ran: [] });
    site.write({ broken: null });
    expect(await site.apply({}, "-resume")).toMatchObject({ deleted: [], ran: ["provisioner.step"] });
  });

  test("that never started are continued without the flag", async () => {
    const site = new Site(
      `
      resource "terraform_data" "node" {
        ${exec("echo ${terraform_data.ip.output} >> log")}
      }
      resource "terraform_data" "ip" {
        input      = "ip"
        depends_on = [terraform_data.node, provisioner.quota]
      }
      provisioner "local-exec" "quota" { command = "test ! -e broken" }`,
      { broken: "" },
    );
    expect((await site.tryApply()).code).toBe(1);
    expect(site.stored("node")[0].status).toBe("tainted");
    site.write({ broken: null });
    expect((await site.apply()).deleted).toEqual([]);
    expect(site.logged()).toEqual(["ip"]);
    expect((await site.plan()).empty).toBe(true);
  });
});

describe.concurrent("replace_triggered_by", () => {
  const sources = {
    variable: "var.v",
    local: "local.v",
    element: "local.list[count.index]",
    output: "module.m.v",
    data: "data.terraform_remote_state.other.outputs.v",
    run: "provisioner.step",
    result: "provisioner.step.output.v",
  };
  const resource = (name: string, body: string) => `\nresource "terraform_data" "${name}" {\ncount = 1\n${body}\n}`;
  const base = `
    variable "v" { sensitive = true }
    locals {
      v    = { nested = [var.v] }
      list = [var.v]
    }
    module "m" {
      source = "./inner"
      v      = var.v
    }
    data "terraform_remote_state" "other" {
      backend  = "local"
      config   = { path = "other.tfstate" }
      defaults = { v = nonsensitive(var.v) == "release-one" }
    }
    provisioner "local-exec" "step" { command = "echo \${var.v} | cksum > $STEMFORM_OUTPUT/v" }
    ${resource("ordered", "depends_on = [var.v]")}`;
  const files = {
    "inner/main.tf": 'variable "v" {}\noutput "v" {\nvalue = var.v\nsensitive = true\n}',
    "other.tfstate": JSON.stringify({ version: 4, serial: 1, lineage: "other", outputs: {}, resources: [] }),
  };

  test("takes any value, and replaces nothing until it has an earlier one", async () => {
    const names = Object.keys(sources);
    const site = new Site(base + names.map((name) => resource(name, "")).join(""), files);
    await site.apply({ v: "release-one" });
    const triggered = Object.entries(sources).map(([name, source]) =>
      resource(name, `lifecycle { replace_triggered_by = [${source}] }`),
    );
    site.write({ "main.tf": base + triggered.join("") });
    expect((await site.apply({ v: "release-one" })).deleted).toEqual([]);
    expect((await site.plan({ v: "release-one" })).empty).toBe(true);
    const { deleted } = await site.apply({ v: "release-two" });
    expect(deleted.sort()).toEqual(names.map((name) => `terraform_data.${name}[0]`).sort());
    expect((await site.plan({ v: "release-two" })).empty).toBe(true);
    expect(site.read("terraform.tfstate")).not.toContain("release-");
  });
});
