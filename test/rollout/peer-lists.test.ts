import { describe, expect, test } from "vitest";
import { logged } from "./fleet.ts";

/** Machines whose addresses, such as "a1", are not known until they are made. The cluster is a module of its own. */
function files({ lifecycle = "", service = "", rollout = "batch = 1", cluster = "", extra = "" } = {}) {
  return {
    "main.tf": `
      variable "names" {
        type    = list(string)
        default = ["a", "b", "c"]
      }
      variable "image" { default = 1 }
      module "node" {
        source   = "./machine"
        for_each = toset(var.names)
        name     = each.key
        image    = var.image
      }
      module "cluster" {
        source = "./cluster"
        nodes  = module.node
      }
      ${extra}`,
    "machine/main.tf": `
      variable "name" {}
      variable "image" {}
      resource "terraform_data" "vm" {
        input            = "\${var.name}\${var.image}"
        triggers_replace = var.image
        lifecycle {
          ${lifecycle}
        }
      }
      output "id" { value = terraform_data.vm.id }
      output "ip" { value = terraform_data.vm.output }`,
    "cluster/main.tf": `
      variable "nodes" { type = map(object({ id = string, ip = string })) }
      locals { peers = join(",", values(var.nodes)[*].ip) }
      provisioner "local-exec" "service" {
        resource = var.nodes
        command  = "echo start \${self.ip} \${local.peers} >> log; ! test -e break-\${self.ip}"
        destroy { command = "echo stop \${self.ip} >> log" }
        ${service}
        rollout {
          ${rollout}
        }
      }
      ${cluster}`,
  };
}

async function formed(shape) {
  const group = await logged(files(shape));
  await group.settle();
  return group;
}

const isEmpty = async (group, variables) => (await group.plan(variables)).text.includes("No changes");

describe.concurrent("a peer list whose addresses change", () => {
  test("each member sees the group as it is, and the earlier ones are told again at the end", async () => {
    const group = await formed();
    const plan = await group.plan({ image: 2 });
    expect(plan.text.replace(/\s+/g, " ")).toContain("After the last change it runs again, in batches");
    expect(plan.json.rollouts[0].batches.flat().filter((name) => name.endsWith("(again)"))).toHaveLength(2);
    await plan.apply();
    expect(group.drain()).toEqual([
      ...["stop a1", "start a2 a2,b1,c1", "stop b1", "start b2 a2,b2,c1", "stop c1", "start c2 a2,b2,c2"],
      ...["start a2 a2,b2,c2", "start b2 a2,b2,c2"],
    ]);
    expect(await isEmpty(group, { image: 2 })).toBe(true);
  });

  test("under create_before_destroy an old machine goes once its successor runs", async () => {
    const group = await formed({ lifecycle: "create_before_destroy = true" });
    await group.apply({ image: 2 });
    expect(group.drain().slice(0, 4)).toEqual(["start a2 a2,b1,c1", "stop a1", "start b2 a2,b2,c1", "stop b1"]);
    expect(await isEmpty(group, { image: 2 })).toBe(true);
  });

  test("the members of one batch see one another's new addresses", async () => {
    const group = await formed({ rollout: "batch = 2" });
    await group.apply({ image: 2 });
    const starts = group.drain().filter((line) => line.startsWith("start"));
    expect(starts.slice(0, 2).sort()).toEqual(["start a2 a2,b2,c1", "start b2 a2,b2,c1"]);
  });

  test("it lacks those yet to join, and has those yet to leave", async () => {
    const group = await formed();
    const next = { image: 2, names: ["a", "b", "d", "e"] };
    await group.apply(next);
    const log = group.drain();
    expect(log.slice(0, 2)).toEqual(["start d2 a1,b1,c1,d2", "start e2 a1,b1,c1,d2,e2"]);
    expect(log.slice(log.indexOf("stop c1") + 1)).toEqual(next.names.map((name) => `start ${name}2 a2,b2,d2,e2`));
    expect(await isEmpty(group, next)).toBe(true);
  });

  test("after a failure the next apply goes on, and all end with the same list", async () => {
    const group = await formed();
    group.write({ "break-b2": "" });
    expect((await group.run(["apply", "-auto-approve", "-var=image=2"])).code).toBe(1);
    expect(group.drain().at(-1)).toBe("start b2 a2,b2,c1");
    group.write({ "break-b2": null });
    await group.apply({ image: 2 });
    const log = group.drain();
    expect(log[0]).toBe("start b2 a2,b2,c1");
    for (const name of "abc") expect(log.findLast((line) => line.startsWith(`start ${name}`))).toContain("a2,b2,c2");
    expect(await isEmpty(group, { image: 2 })).toBe(true);
  });

  test("a run with when = once is not repeated", async () => {
    const group = await formed({ service: "when = once" });
    await group.apply({ image: 2 });
    expect(group.drain().filter((line) => line.startsWith("start"))).toHaveLength(3);
  });

  test("gates read it too", async () => {
    const group = await formed({
      rollout: "batch = 1\n gate = verify.quorum",
      cluster: `verify "quorum" { command = "echo quorum \${local.peers} >> log" }`,
    });
    await group.apply({ image: 2 });
    const seen = new Set(group.drain().filter((line) => line.startsWith("quorum")));
    expect([...seen]).toEqual(["a1,b1,c1", "a2,b1,c1", "a2,b2,c1", "a2,b2,c2"].map((list) => `quorum ${list}`));
  });

  test("a resource and a run that list the group follow each batch, before the runs that need them", async () => {
    const group = await formed({
      service: "depends_on = [provisioner.firewall]",
      cluster: `
        resource "terraform_data" "allowed" { input = local.peers }
        provisioner "local-exec" "firewall" { command = "echo allow \${terraform_data.allowed.output} >> log" }
        output "allowed" { value = terraform_data.allowed.output }`,
      extra: 'output "allowed" { value = module.cluster.allowed }',
    });
    const { stdout } = await group.apply({ image: 2 });
    expect(group.drain().slice(0, 9)).toEqual([
      ...["stop a1", "allow a2,b1,c1", "start a2 a2,b1,c1"],
      ...["stop b1", "allow a2,b2,c1", "start b2 a2,b2,c1"],
      ...["stop c1", "allow a2,b2,c2", "start c2 a2,b2,c2"],
    ]);
    expect(stdout).toContain('allowed = "a2,b2,c2"');
    expect(await isEmpty(group, { image: 2 })).toBe(true);
  });
});
