import { describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { applied, machines, readOn, sharedHosts } from "./site.ts";

const member = (over: string, name: string) => `provisioner "local-exec" "member" {
  resource = ${over}
  command  = "true"
  destroy {
    command  = "echo \${${name}} >> $LOG"
    teardown = false
  }
}`;

const CLUSTER = `variable "names" { type = set(string) }
  variable "image" { default = 1 }
  resource "terraform_data" "node" {
    for_each         = var.names
    triggers_replace = var.image
  }
  ${member("terraform_data.node", "each.key")}`;

describe.concurrent("teardown = false", () => {
  test("a shrink, a replacement, a swap and a partial destroy are undone; the end of the group is not", async () => {
    const site = await applied(CLUSTER, { names: ["a", "b", "c"] });
    await site.apply({ names: ["a", "b"] });
    expect(site.logged()).toEqual(["c"]);
    await site.apply({ names: ["a", "b"], image: 2 });
    expect(site.logged().sort()).toEqual(["a", "b"]);
    const swapped = { names: ["x", "y", "z"] };
    await site.apply(swapped);
    expect(site.logged().sort()).toEqual(["a", "b"]);
    await site.destroy(swapped, '-target=terraform_data.node["z"]');
    expect(site.logged()).toEqual(["z"]);

    await site.plan({ names: [] }, "-out=saved");
    const { run_changes } = JSON.parse((await site.ok("show -json saved")).stdout);
    expect(run_changes.map(({ spared, undoes }) => [spared, undoes])).toEqual(Array(2).fill(["teardown", undefined]));
    const { stdout } = await site.apply({ names: [] }, "-report=report.html");
    expect(stdout).toContain('member["x"] will be forgotten, and not undone: its whole group goes');
    expect(stdout).toContain('member["x"]: Not undone: its whole group goes');
    expect(stdout).toContain("Runs: 2 skipped in teardown.");
    expect(site.read("report.html")).toContain("skipped in teardown");
    expect(site.logged()).toEqual([]);
    expect(await site.addresses()).toEqual([]);
  });

  test("a cluster module is a group of its own, and the instances of a machine module are one together", async () => {
    const site = await applied(
      `variable "names" { type = set(string) }
      module "cluster" {
        source   = "./cluster"
        for_each = var.names
        names    = ["\${each.key}1", "\${each.key}2"]
      }
      module "node" {
        source   = "./cluster"
        for_each = var.names
        names    = [each.key]
      }`,
      { names: ["a", "b"] },
      { "cluster/main.tf": CLUSTER },
    );
    await site.apply({ names: ["a"] });
    expect(site.logged()).toEqual(["b"]);
    site.write({ "main.tf": "" });
    await site.apply();
    expect(site.logged()).toEqual([]);
  });
});

needs("sshd")("on hosts", () => {
  const hosts = sharedHosts(2);

  test("adding teardown = false gets past a destroy that has failed", async () => {
    const site = await applied(`${machines(hosts, "node")}
      provisioner "remote-exec" "member" {
        resource = terraform_data.node
        inline   = ["true"]
        destroy {
          inline = ["echo try >> removals", "false"]
        }
      }`);
    expect((await site.tryApply({}, "-destroy")).code).toBe(1);
    site.edit("destroy {", "destroy {\nteardown = false");
    await site.destroy();
    expect(readOn(hosts, 0, "removals")).toBe("try\n");
    expect(await site.addresses()).toEqual([]);
  });
});
