import { describe, expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { cluster, GATED } from "./cluster.ts";

const DERIVED = "{ for name, node in module.node : name => node }";

const MEMBER = `
  variable "image" {}
  resource "terraform_data" "vm" { triggers_replace = var.image }
  provisioner "local-exec" "service" {
    resource = terraform_data.vm
    command  = "true"
    rollout {
      ${GATED}
    }
  }
  verify "healthy" {
    resource = terraform_data.vm
    command  = "true"
  }`;

async function modules() {
  const folder = await project({
    "member/main.tf": MEMBER,
    "main.tf": `
      variable "image" { default = "a" }
      module "node" {
        source = "./member"
        count  = 3
        image  = var.image
      }`,
  });
  expect((await folder.apply()).stdout).not.toContain("Warning");
  return folder;
}

const MACHINE = `
  variable "name" {}
  variable "image" {}
  resource "terraform_data" "vm" { triggers_replace = var.image }
  output "id" { value = terraform_data.vm.id }
  output "name" { value = var.name }`;

/** Three machines a, b and c, and a rolled service over whatever \`resource\` names. */
async function over(resource: string, name: string, rollout = `rollout {\n${GATED}\n}`) {
  const folder = await project({
    "machine/main.tf": MACHINE,
    "main.tf": `
      variable "image" { default = "a" }
      variable "release" { default = 1 }
      module "node" {
        source   = "./machine"
        for_each = toset(["a", "b", "c"])
        name     = each.key
        image    = var.image
      }
      resource "terraform_data" "one" {
        input            = "a"
        triggers_replace = var.image
      }
      resource "terraform_data" "two" {
        for_each         = toset(["b", "c"])
        input            = each.key
        triggers_replace = var.image
      }
      provisioner "local-exec" "service" {
        resource = ${resource}
        command  = "echo start \${${name}} >> log # \${var.release}"
        destroy { command = "echo stop \${${name}} >> log" }
        ${rollout}
      }
      verify "healthy" {
        resource = ${resource}
        command  = "true"
      }`,
  });
  await folder.apply();
  const changes = async (variables: Record<string, unknown>, ...flags: string[]) => {
    folder.write({ log: "" });
    await folder.apply(variables, ...flags);
    return folder.read("log").trim().split("\n");
  };
  return Object.assign(folder, { changes });
}

describe.concurrent("one member of several", () => {
  test.for([
    [DERIVED, "self.name", '"b"', 'module.node["b"]'],
    ["module.node", "self.name", '"b"', 'module.node["b"]'],
    [
      "[terraform_data.one, terraform_data.two]",
      "self.input",
      '"terraform_data.two[\\"b\\"]"',
      'terraform_data.two["b"]',
    ],
  ])("over %s is targeted, excluded and destroyed alone", async ([resource, name, key, machine]) => {
    const folder = await over(resource, name);
    expect(await folder.changes({ release: 2 }, `-exclude=${machine}`)).toEqual(["start a", "start c"]);
    expect(await folder.changes({ image: "b" }, `-target=provisioner.service[${key}]`)).toEqual(["stop b", "start b"]);
    expect(await folder.changes({}, "-destroy", `-target=${machine}`)).toEqual(["stop b"]);
  });

  test("machines behind a module or a derived value cannot slip past their rollout", async () => {
    for (const resource of ["module.node", DERIVED]) {
      const folder = await over(resource, "self.name");
      const refused = await folder.tryApply({ image: "b" }, '-target=module.node["a"]', '-target=module.node["b"]');
      expect(refused).toMatchObject({ code: 1, deleted: [], stderr: expect.stringContaining("is left out") });
    }
  });

  test("a partial plan warns of a run that it undoes and leaves out", async () => {
    const folder = await over(DERIVED, "self.name", "");
    const warnings = async (...flags: string[]) => (await folder.ok(["plan", ...flags])).stdout;
    expect(await warnings("-var=image=b", '-target=module.node["b"]')).toMatch(
      /not repeated[\s\S]*service\["b"\]\s+Include/,
    );
    expect(await warnings("-var=image=b", '-target=provisioner.service["b"]')).not.toContain("not repeated");
    expect(await warnings("-destroy", '-target=module.node["b"]')).not.toContain("machines that stay");
  });
});

describe.concurrent("a part of a rollout", () => {
  test("one run, targeted, takes its own machine and gate and no other", async () => {
    const nodes = await cluster({ rollout: GATED });
    const one = { ran: ["provisioner.service[1]"], verified: ["verify.healthy[1]"] };
    expect(await nodes.apply({}, "-target=provisioner.service[1]")).toMatchObject({
      ...one,
      created: ["terraform_data.node[1]"],
    });
    await nodes.apply();
    expect(await nodes.apply({ release: "2" }, "-target=provisioner.service[1]")).toMatchObject(one);
    expect(await nodes.apply({ image: "b" }, "-target=provisioner.service[1]")).toMatchObject({
      ...one,
      deleted: ["terraform_data.node[1]"],
    });
  });

  test("one machine, targeted, takes no other through its gate", async () => {
    const nodes = await cluster({ lifecycle: `rollout {\n${GATED}\n}` });
    await nodes.apply();
    const applied = await nodes.apply({ size: "large" }, "-target=terraform_data.node[1]");
    expect(applied).toMatchObject({ updated: ["terraform_data.node[1]"], verified: ["verify.healthy[1]"] });
  });

  test("excluding a machine that is down rolls the others", async () => {
    const nodes = await cluster({ rollout: GATED });
    await nodes.apply();
    nodes.write({ "up-1": "bad", log: null });
    await nodes.apply({ image: "b" }, "-exclude=terraform_data.node[1]");
    expect(nodes.changes()).toEqual(["stop 0", "start 0", "stop 2", "start 2"]);
  });

  test("a run that reads the whole group may go alone, but may not drag the other machines along", async () => {
    const nodes = await cluster({
      rollout: GATED,
      service: 'environment = { PEERS = join(",", terraform_data.node[*].input.ip) }',
    });
    await nodes.apply();
    expect((await nodes.apply({ release: "2" }, "-target=provisioner.service[1]")).ran).toEqual([
      "provisioner.service[1]",
    ]);
    for (const [flag, advice] of [
      ["-target=provisioner.service[1]", "-target=provisioner.service."],
      ["-exclude=provisioner.service[1]", "Exclude the machines of those runs"],
    ]) {
      const refused = await nodes.tryApply({ image: "b" }, flag);
      expect(refused).toMatchObject({ code: 1, deleted: [] });
      expect(refused.stderr.replace(/\s+/g, " ")).toContain(advice);
    }
  });

  test("one instance of a module, targeted or excluded, leaves the others as they are", async () => {
    const folder = await modules();
    expect((await folder.apply({ image: "b" }, "-target=module.node[1]")).deleted).toEqual([
      "module.node[1].terraform_data.vm",
    ]);
    const rest = await folder.apply({ image: "b" }, "-exclude=module.node[0]");
    expect(rest.ran).toEqual(["module.node[2].provisioner.service"]);
  });

  test("a rollout in a module of one machine says that it paces nothing", async () => {
    const { stdout, stderr } = await (await modules()).ok("plan -var=image=b");
    expect((stdout + stderr).replace(/\s+/g, " ")).toContain("3 members change at once");
  });

  test("under a gate that asks for the new release, the member that halted the rollout is mended first", async () => {
    const nodes = await cluster({ rollout: GATED });
    const text = nodes.read("main.tf").replace("grep -qv bad", () => "grep -qx ${var.release}");
    nodes.write({
      "main.tf": text.replace(
        "echo ${var.release} >",
        () => "[ ${var.release}${count.index} = 21 ] || echo ${var.release} >",
      ),
    });
    await nodes.apply();
    expect((await nodes.tryApply({ release: "2" })).code).toBe(1);
    expect((await nodes.tryApply({ release: "2" })).ran).toEqual([]);
    nodes.drain();
    expect((await nodes.apply({ release: "3" })).stderr).toContain("cannot tell which members are down");
    expect(nodes.changes()).toEqual(["start 1", "start 0", "start 2"]);
    await nodes.apply({ release: "4" });
    expect(nodes.changes()).toEqual(["start 0", "start 1", "start 2"]);
  });
});
