import { describe, expect, test } from "vitest";
import { awaitFile, Site } from "./site.ts";

describe.concurrent("when a run happens", () => {
  test("what it executes is a reason; how it gets there, and an update in place, are none", async () => {
    const site = new Site(
      `
      resource "terraform_data" "node" {
        input = "small"
        connection {
          type    = "local"
          timeout = "1m"
        }
      }
      provisioner "remote-exec" "step" {
        resource    = terraform_data.node
        inline      = ["echo ran >> log"]
        environment = { COLOUR = "red" }
        triggers    = { sizes = [1, 2] }
        timeout     = "70s"
        retries     = 1
        retry_delay = "2s"
        file {
          source      = "app.conf"
          destination = "copy.conf"
        }
        destroy { inline = ["echo old >> log"] }
        rollout { batch = 1 }
      }`,
      { "app.conf": "workers=1\n" },
    );
    await site.apply();
    site.logged();
    site.edit("small", "large");
    site.edit('"1m"', '"2m"');
    site.edit("70s", "80s");
    site.edit("retries     = 1", "retries = 2");
    site.edit('"2s"', '"3s"');
    site.edit("echo old", "echo new");
    site.edit("batch = 1", "batch = 2");
    site.edit("[1, 2]", "tolist([1, 2])");
    expect(await site.apply()).toMatchObject({ updated: ["terraform_data.node"], ran: [], undone: [] });

    for (const [from, to, diff, file] of [
      ["red", "blue", /environment\.COLOUR += "red" -> "blue"/],
      ["[1, 2]", "[1, 3]", /triggers += .*1, 2.* -> .*1, 3/],
      ["workers=1", "workers=2", /- workers=1\n\s+\+ workers=2/, "app.conf"],
    ] as const) {
      site.edit(from, to, file);
      const { ran, stdout } = await site.apply();
      expect(ran).toEqual(["provisioner.step"]);
      expect(stdout).toContain("its inputs changed");
      expect(stdout).toMatch(diff);
    }
    expect(site.logged()).toEqual(["ran", "ran", "ran"]);

    site.edit("retries = 2", "sudo = false");
    expect((await site.plan()).empty).toBe(true);
    site.edit("sudo = false", "sudo = true");
    expect((await site.plan()).runs).toEqual({ "provisioner.step": "will run again" });
  });

  test("an unknown input makes it a maybe, which apply settles", async () => {
    const site = new Site(`
      variable "size" {}
      resource "terraform_data" "disk" { input = var.size }
      provisioner "local-exec" "same" { command = "echo \${length(terraform_data.disk.output) > 0}" }
      provisioner "local-exec" "other" { command = "echo \${terraform_data.disk.output}" }
      provisioner "local-exec" "after_same" {
        triggers = provisioner.same.id
        command  = "true"
      }
      provisioner "local-exec" "after_other" {
        triggers = provisioner.other.id
        command  = "true"
      }
      output "same" { value = provisioner.same.id }`);
    await site.apply({ size: "small" });
    const before = await site.outputs();
    const { runs } = await site.plan({ size: "large" }, "-out=saved");
    expect(Object.values(runs)).toEqual(Array(4).fill("may run"));
    expect((await site.apply({}, "saved")).ran).toEqual(["provisioner.other", "provisioner.after_other"]);
    expect(await site.outputs()).toEqual(before);
    expect((await site.plan({ size: "large" })).empty).toBe(true);
  });

  test("when = always runs every time, and an id passes a run on to its followers", async () => {
    const site = new Site(`
      provisioner "local-exec" "poll" {
        when    = always
        command = "echo steady > $STEMFORM_OUTPUT/v"
      }
      provisioner "local-exec" "by_value" { command = "echo \${provisioner.poll.output.v}" }
      provisioner "local-exec" "config" {
        count   = 2
        command = "true"
      }
      provisioner "local-exec" "restart" {
        count    = 2
        triggers = provisioner.config[count.index].id
        command  = "true"
      }`);
    await site.apply();
    const again = await site.apply();
    expect(again.ran).toEqual(["provisioner.poll"]);
    expect(again.stdout).toContain("when = always");
    expect((await site.apply({}, "-replace=provisioner.config[1]")).ran.sort()).toEqual([
      "provisioner.config[1]",
      "provisioner.poll",
      "provisioner.restart[1]",
    ]);
  });

  test("a follower that a failure held back still runs after its leader has", async () => {
    const site = new Site(`
      variable "v" {}
      provisioner "local-exec" "config" { command = "echo \${var.v}" }
      provisioner "local-exec" "gate" { command = "test ! -e broken # \${var.v}" }
      provisioner "local-exec" "restart" {
        triggers   = provisioner.config.id
        depends_on = [provisioner.gate]
        command    = "true"
      }`);
    await site.apply({ v: 1 });
    site.write({ broken: "" });
    expect(await site.tryApply({ v: 2 })).toMatchObject({ code: 1, ran: ["provisioner.config"] });
    site.write({ broken: null });
    expect((await site.apply({ v: 2 })).ran).toEqual(["provisioner.gate", "provisioner.restart"]);
  });

  test("a run that failed is repeated even when the edit that broke it is taken back", async () => {
    const site = new Site(`
      variable "command" {}
      provisioner "local-exec" "step" { command = var.command }`);
    await site.apply({ command: "true" });
    expect((await site.tryApply({ command: "false" })).code).toBe(1);
    expect((await site.apply({ command: "true" })).ran).toEqual(["provisioner.step"]);
  });

  test("a run that was killed is repeated, and those that had passed are not", async () => {
    const site = new Site(`
      provisioner "local-exec" "first" { command = "true" }
      provisioner "local-exec" "second" {
        depends_on = [provisioner.first]
        command    = "echo under''way; ${awaitFile("go")}"
      }`);
    const running = site.spawn("apply -auto-approve");
    await running.waitFor("underway");
    running.kill("SIGKILL");
    await running.result;
    site.write({ go: "" });
    const again = await site.apply();
    expect(again.ran).toEqual(["provisioner.second"]);
    expect(again.stdout).toContain("it was interrupted last time");
  });

  const OVER_OBJECTS = `
    variable "nodes" {}
    provisioner "local-exec" "step" {
      resource = jsondecode(var.nodes)
      command  = "echo run \${self.name} >> log"
      destroy { command = "echo undo \${self.name} >> log" }
      connection {
        type = "local"
        host = self.host
      }
    }`;

  test("an object that is no resource is known by its id, through a shift in a list too", async () => {
    const site = new Site(OVER_OBJECTS);
    const node = (name: string, id = name, host = name) => ({ name, id, host });
    await site.apply({ nodes: [node("a"), node("b"), node("c")] });
    site.logged();
    await site.apply({ nodes: [node("c", "c", "moved"), node("b")] });
    expect(site.logged()).toEqual(["undo a"]);
    await site.apply({ nodes: [node("c", "rebuilt"), node("b")] });
    expect(site.logged()).toEqual(["undo c", "run c"]);
    await site.apply({ nodes: [node("d"), node("c", "rebuilt"), node("b")] });
    expect(site.logged()).toEqual(["run d"]);
    expect(await site.addresses()).toEqual([0, 1, 2].map((index) => `provisioner.step[${index}]`));
  });

  test("with no id it is known by its host", async () => {
    const site = new Site(OVER_OBJECTS);
    const node = (name: string, host = name) => ({ name, host });
    await site.apply({ nodes: [node("a"), node("b")] });
    site.logged();
    await site.apply({ nodes: [node("b")] });
    expect(site.logged()).toEqual(["undo a"]);
    await site.apply({ nodes: [node("b", "other")] });
    expect(site.logged()).toEqual(["undo b", "run b"]);
  });

  test("of several objects on one host, a new key does not take over the record of one that goes", async () => {
    const site = new Site(OVER_OBJECTS);
    const users = (...names: string[]) => Object.fromEntries(names.map((name) => [name, { name, host: "shared" }]));
    await site.apply({ nodes: users("a", "b") });
    site.logged();
    await site.apply({ nodes: users("b", "c") });
    expect(site.logged().sort()).toEqual(["run c", "undo a"]);
  });

  test("with no object it is known by its host", async () => {
    const site = new Site(`
      variable "hosts" { type = list(string) }
      provisioner "local-exec" "step" {
        count   = length(var.hosts)
        command = "echo run >> log"
        destroy { command = "echo undo \${var.hosts[count.index]} >> log" }
        connection {
        type = "local"
        host = var.hosts[count.index]
      }
      }`);
    await site.apply({ hosts: ["a", "b"] });
    site.logged();
    await site.apply({ hosts: ["b"] });
    expect(site.logged()).toEqual(["undo a"]);
    await site.apply({ hosts: ["c"] });
    expect(site.logged()).toEqual(["undo b", "run"]);
  });

  test("a source that an earlier run writes is read when its turn comes", async () => {
    const site = new Site(`
      variable "v" {}
      provisioner "local-exec" "build" { command = "echo \${var.v} > built" }
      provisioner "file" "ship" {
        depends_on  = [provisioner.build]
        source      = "built"
        destination = "shipped"
        connection { type = "local" }
      }`);
    await site.apply({ v: 1 });
    await site.apply({ v: 2 });
    expect(site.read("shipped")).toBe("2\n");
    expect((await site.plan({ v: 2 })).empty).toBe(true);
  });

  test("machines that arrive through a function keep their runs through updates, shifts and replacements", async () => {
    const site = new Site(`
      variable "size" {}
      variable "nodes" {
        type    = list(string)
        default = ["a", "b", "c"]
      }
      resource "terraform_data" "node" {
        for_each = toset(var.nodes)
        input    = "\${each.key} \${var.size}"
      }
      provisioner "local-exec" "step" {
        resource = values(terraform_data.node)
        command  = "echo run >> log"
        destroy { command = "echo undo \${self.input} >> log" }
      }`);
    await site.apply({ size: 1 });
    site.logged();
    expect((await site.apply({ size: 2 })).ran).toEqual([]);
    await site.apply({ size: 2, nodes: ["0", "a", "c"] });
    expect(site.logged().sort()).toEqual(["run", "undo b 2"]);
    await site.apply({ size: 2, nodes: ["a", "c", "d"] }, '-replace=terraform_data.node["a"]');
    expect(site.logged().sort()).toEqual(["run", "run", "undo 0 2", "undo a 2"]);
    expect((await site.plan({ size: 2, nodes: ["a", "c", "d"] })).empty).toBe(true);
  });

  test("a run that has no object follows the machine whose address it connects to", async () => {
    const site = new Site(`
      resource "terraform_data" "node" { count = 2 }
      provisioner "local-exec" "step" {
        count   = 2
        command = "echo run \${count.index} >> log"
        destroy { command = "echo undo \${count.index} >> log" }
        connection {
          type = "local"
          host = terraform_data.node[count.index].id
        }
      }`);
    await site.apply();
    site.logged();
    const { stdout } = await site.apply({}, "-replace=terraform_data.node[1]");
    expect(site.logged()).toEqual(["undo 1", "run 1"]);
    expect(stdout.indexOf("Undo complete")).toBeLessThan(stdout.indexOf("Destruction complete"));
  });

  test("a machine that was replaced while its runs were left out gets them at the next apply", async () => {
    const site = new Site(`
      resource "terraform_data" "node" {}
      provisioner "local-exec" "step" {
        resource = terraform_data.node
        command  = "echo run >> log"
        destroy { command = "echo undo >> log" }
      }`);
    await site.apply();
    await site.apply({}, "-replace=terraform_data.node", "-target=terraform_data.node");
    expect(site.logged()).toEqual(["run", "undo"]);
    await site.apply();
    expect(site.logged()).toEqual(["run"]);
  });
});
