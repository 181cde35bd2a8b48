import { describe, expect, test } from "vitest";
import { applied, awaitFile, Site } from "./site.ts";

/** A machine that logs its creation and its deletion. */
const node = (more = "") => `
  variable "image" { default = "v1" }
  resource "terraform_data" "node" {
    input            = var.image
    triggers_replace = var.image
    ${more}
    provisioner "local-exec" { command = "echo create \${self.output} >> log" }
    provisioner "local-exec" {
      when    = destroy
      command = "echo delete \${self.output} >> log"
    }
  }`;

const step = (name: string, more = "resource = terraform_data.node", what = "${self.output}") => `
  provisioner "local-exec" "${name}" {
    ${more}
    command = "echo ${name} ${what} >> log"
    destroy { command = "test ! -e stuck && echo undo ${name} ${what} >> log" }
  }`;

describe.concurrent("undoing", () => {
  test("comes before the object is replaced or destroyed, also when tainted, and not before a re-run", async () => {
    const site = await applied(node() + step("join"));
    await site.apply({}, "-replace=provisioner.join");
    expect(site.logged()).toEqual(["join v1"]);
    await site.apply({ image: "v2" });
    expect(site.logged()).toEqual(["undo join v1", "delete v1", "create v2", "join v2"]);
    await site.ok("taint terraform_data.node");
    await site.apply({ image: "v2" });
    expect(site.logged()).toEqual(["undo join v2", "create v2", "join v2"]);
    await site.ok("taint provisioner.join");
    await site.destroy({ image: "v2" });
    expect(site.logged()).toEqual(["undo join v2", "delete v2"]);
  });

  test("of a create-before-destroy machine happens once, with the old values, after the new one exists", async () => {
    const site = await applied(node("lifecycle { create_before_destroy = true }") + step("join"));
    const { stdout } = await site.apply({ image: "v2" });
    const logged = site.logged();
    expect(logged[0]).toBe("create v2");
    expect(logged.slice(1).sort()).toEqual(["join v2", "undo join v1"]);
    expect(stdout.indexOf("Undo complete")).toBeLessThan(stdout.indexOf("Destruction complete"));
    expect((await site.plan({ image: "v2" })).empty).toBe(true);
  });

  test("of a deposed machine that failed is taken up by the next apply", async () => {
    const site = await applied(node("lifecycle { create_before_destroy = true }") + step("join"));
    site.write({ stuck: "" });
    expect(await site.tryApply({ image: "v2" })).toMatchObject({ code: 1, deleted: [] });
    site.write({ stuck: null });
    expect((await site.apply({ image: "v2" })).deleted).toEqual(["terraform_data.node"]);
    expect(site.logged().sort()).toEqual(["create v2", "join v2", "undo join v1"]);
    expect((await site.plan({ image: "v2" })).empty).toBe(true);
  });

  test("does not happen while the new machine cannot be made ready", async () => {
    const more = 'lifecycle { create_before_destroy = true }\nprovisioner "local-exec" { command = "test ! -e bad" }';
    const site = await applied(node(more) + step("join"));
    site.write({ bad: "" });
    expect(await site.tryApply({ image: "v2" })).toMatchObject({ code: 1, undone: [], deleted: [] });
    site.write({ bad: null });
    await site.apply({ image: "v2" });
    const logged = site.logged();
    expect(logged[0]).toBe("create v2");
    expect(logged.slice(1).sort()).toEqual(["join v2", "undo join v1"]);
    expect((await site.plan({ image: "v2" })).empty).toBe(true);
  });

  test("that fails keeps the machine and the record, and names the way out", async () => {
    const site = await applied(node() + step("join"));
    site.write({ stuck: "" });
    const failed = await site.tryApply({}, "-destroy");
    expect(failed).toMatchObject({ code: 1, deleted: [] });
    expect(failed.stderr).toMatch(/state rm[\s\S]*destroy = false/);
    expect(await site.addresses()).toHaveLength(2);
    site.write({ stuck: null });
    await site.destroy();
    expect(site.logged()).toEqual(["undo join v1", "delete v1"]);
  });

  test("may be cut short by its timeout, and let fail", async () => {
    const site = await applied(`
      provisioner "local-exec" "step" {
        command = "true"
        destroy {
          command    = "sleep 100"
          timeout    = "200ms"
          on_failure = continue
        }
      }`);
    const { stdout, stderr } = await site.destroy();
    expect(stdout + stderr).toMatch(/Warning[\s\S]*timed out/);
    expect(await site.addresses()).toEqual([]);
  });

  test("uses what the last apply rendered, which may refer to anything", async () => {
    const site = await applied(`
      variable "word" { default = "first" }
      resource "terraform_data" "registry" { input = "registry" }
      provisioner "local-exec" "other" { command = "echo token > $STEMFORM_OUTPUT/v" }
      provisioner "local-exec" "step" {
        command = "true"
        destroy { command = "echo \${var.word} \${terraform_data.registry.output} \${provisioner.other.output.v} >> log" }
      }`);
    expect((await site.apply({ word: "second" })).ran).toEqual([]);
    site.write({ "main.tf": "" });
    expect((await site.plan()).runs["provisioner.step"]).toBe("will be undone");
    await site.apply();
    expect(site.logged()).toEqual(["second registry token"]);
    expect(await site.addresses()).toEqual([]);
  });

  test("keeps a secret masked after its variable is gone, and refuses an ephemeral one", async () => {
    const site = await applied(
      `variable "secret" { sensitive = true }
      provisioner "local-exec" "step" {
        command = "true"
        destroy { command = "echo \${var.secret} | tee log" }
      }`,
      { secret: "hunter2!" },
    );
    site.edit("sensitive", "ephemeral");
    expect((await site.run("plan -var=secret=x")).stderr).toMatch(/Ephemeral value[\s\S]*main\.tf line 4/);
    site.write({ "main.tf": "" });
    const { stdout } = await site.apply();
    expect(site.logged()).toEqual(["hunter2!"]);
    expect(stdout).not.toContain("hunter2");
  });

  test("goes in reverse order, instance by instance", async () => {
    const site = await applied(`
      ${step("base", "", "all")}
      provisioner "local-exec" "install" {
        count      = 2
        depends_on = [provisioner.base]
        command    = "true"
        destroy { command = "echo undo install \${count.index} >> log; touch removed\${count.index}" }
      }
      provisioner "local-exec" "between" {
        count      = 2
        depends_on = [provisioner.install[count.index]]
        command    = "true"
      }
      provisioner "local-exec" "start" {
        count      = 2
        depends_on = [provisioner.between[count.index]]
        command    = "true"
        destroy { command = "\${count.index == 1 ? "${awaitFile("removed0")}" : "sleep 0.3"}; echo undo start \${count.index} >> log" }
      }`);
    site.write({ "main.tf": "" });
    await site.apply();
    expect(site.logged()).toEqual([
      "undo start 0",
      "undo install 0",
      "undo start 1",
      "undo install 1",
      "undo base all",
    ]);
  });

  test("keeps its order through resources, in both directions", async () => {
    const site = await applied(`
      ${step("below", "", "run")}
      ${node("depends_on = [provisioner.below]")}
      ${step("above", "depends_on = [terraform_data.node]", "run").replace("test !", "sleep 0.3; test !")}`);
    await site.destroy();
    expect(site.logged()).toEqual(["undo above run", "delete v1", "undo below run"]);
  });

  test("of a run that reaches its machine through a module output comes before that is deleted", async () => {
    const site = new Site(
      `variable "image" { default = "v1" }
      module "m" {
        source = "./inner"
        image  = var.image
      }
      ${step("join", "resource = module.m.node").replace("test !", "sleep 0.3; test !")}`,
      { "inner/main.tf": `${node()}\noutput "node" { value = terraform_data.node }` },
    );
    await site.apply();
    site.logged();
    await site.apply({ image: "v2" });
    expect(site.logged()).toEqual(["undo join v1", "delete v1", "create v2", "join v2"]);
    site.edit("triggers_replace", "lifecycle { create_before_destroy = true }\ntriggers_replace", "inner/main.tf");
    const { stdout } = await site.apply({ image: "v3" });
    const logged = site.logged();
    expect(logged[0]).toBe("create v3");
    expect(logged.slice(1).sort()).toEqual(["join v3", "undo join v2"]);
    expect(stdout.indexOf("Undo complete")).toBeLessThan(stdout.indexOf("Destruction complete"));
  });

  test("has nothing to do for a run that never passed", async () => {
    const site = new Site(step("never", "", "run").replace('command = "echo', 'command = "false; echo'));
    expect((await site.tryApply()).code).toBe(1);
    await site.destroy();
    expect(site.logged()).toEqual([]);
    expect(await site.addresses()).toEqual([]);
  });
});
