import { describe, expect, test } from "vitest";
import { cluster, GATED } from "./cluster.ts";
import { logged, login, overSsh } from "./fleet.ts";

const hooks = (name = "${count.index}") => `
  before { command = "echo drain ${name} >> log; ! test -e stuck" }
  after { command = "echo enable ${name} >> log; ! test -e closed" }`;
const HOOKED = { rollout: `${GATED}\n${hooks()}` };
const turn = (key, ...changes) => [`drain ${key}`, ...changes.map((change) => `${change} ${key}`), `enable ${key}`];

async function formed(shape = HOOKED) {
  const group = await cluster(shape);
  await group.apply();
  return Object.assign(group, { first: group.changes() });
}

describe.concurrent("before and after", () => {
  test.for([
    ["a provisioner", HOOKED],
    ["a lifecycle", { lifecycle: `rollout {\n${HOOKED.rollout}\n}` }],
  ])("in %s, they surround every kind of change", async ([, shape]) => {
    const group = await formed(shape);
    expect(group.first).toEqual([0, 1, 2].flatMap((key) => [`start ${key}`, `enable ${key}`]));
    const { stdout } = await group.apply({ release: 2 });
    expect(group.changes()).toEqual([0, 1, 2].flatMap((key) => turn(key, "start")));
    expect(stdout).toContain("Hooks: 3 before, 3 after.");
    await group.apply({ release: 2, size: "large" });
    expect(group.changes()).toEqual([0, 1, 2].flatMap((key) => turn(key)));
    await group.apply({ release: 2, size: "large", image: "b", nodes: 2 });
    expect(group.changes()).toEqual([...[0, 1].flatMap((key) => turn(key, "stop", "start")), "drain 2", "stop 2"]);
    expect(
      (await group.ok("plan -detailed-exitcode -var=release=2 -var=size=large -var=image=b -var=nodes=2")).code,
    ).toBe(0);
    await group.ok("destroy -auto-approve");
    expect(group.changes().sort()).toEqual(["stop 0", "stop 1"]);
  });

  test("they count in the apply that adds them", async () => {
    const group = await formed({ rollout: GATED });
    group.write({ "main.tf": (await cluster(HOOKED)).read("main.tf") });
    const { stdout, stderr } = await group.apply({ release: 2, nodes: 2 });
    expect(group.changes()).toEqual([...[0, 1].flatMap((key) => turn(key, "start")), "stop 2"]);
    expect((stdout + stderr).replace(/\s+/g, " ")).toContain("no longer describes terraform_data.node[2]");
  });

  test("a failed before changes nothing, and its after is still owed", async () => {
    const group = await formed();
    group.write({ stuck: "" });
    const { code, stderr } = await group.tryApply({ release: 2 });
    expect([code, group.changes()]).toEqual([1, ["drain 0"]]);
    expect(stderr).toContain("The before block of terraform_data.node[0] failed");
    const plan = await group.run("plan -detailed-exitcode");
    expect([plan.code, plan.stdout]).toEqual([2, expect.stringContaining("owed its after: terraform_data.node[0]")]);
    await group.apply();
    expect(group.changes()).toEqual(["enable 0"]);
    expect((await group.run("plan -detailed-exitcode")).code).toBe(0);
  });

  test("a member is not drained while its change waits for something else", async () => {
    const group = await formed();
    const prepared = `
      provisioner "local-exec" "prepare" { command = "echo prepare \${var.release} >> log; false" }`;
    group.write({
      "main.tf": group.read("main.tf").replace("rollout {", "depends_on = [provisioner.prepare]\nrollout {") + prepared,
    });
    expect([(await group.tryApply({ release: 2 })).code, group.changes()]).toEqual([1, ["prepare 2"]]);
  });

  test("a bad release stays out of service, and is put back when it is taken back", async () => {
    const group = await formed();
    expect((await group.tryApply({ release: "bad" })).code).toBe(1);
    expect(group.changes()).toEqual(["drain 0", "start 0"]);
    expect((await group.tryApply({ release: "bad" })).code).toBe(1);
    expect(group.changes()).toEqual([]);
    // A hook need not succeed on a member that it has taken out already.
    group.write({ stuck: "" });
    await group.apply();
    expect(group.changes()).toEqual(turn(0, "start"));
  });

  test("a member that is owed its after gets it before another is taken out", async () => {
    const group = await formed();
    group.write({ closed: "" });
    expect((await group.tryApply({ release: 2 })).code).toBe(1);
    expect(group.changes()).toEqual(turn(0, "start"));
    expect((await group.tryApply({ release: 2 })).code).toBe(1);
    expect(group.changes()).toEqual(["enable 0"]);
    group.write({ closed: null });
    await group.apply({ release: 2 });
    expect(group.changes()).toEqual(["enable 0", ...turn(1, "start"), ...turn(2, "start")]);
  });

  test("-target of a machine puts it back after its gate, and -rollout=false leaves the after to the next apply", async () => {
    const group = await formed();
    await group.apply({ size: "large" }, "-target=terraform_data.node[1]");
    expect(group.drain().slice(-3)).toEqual(["drain 1", "check 1", "enable 1"]);
    await group.apply({ size: "large", nodes: 4 }, "-rollout=false");
    expect(group.changes()).toEqual(["start 3"]);
    await group.apply({ size: "large", nodes: 4 });
    expect(group.changes()).toEqual(["enable 3"]);
  });

  test.for([
    ["is drained once its successor is in service", "${self.input}", ["start b", "enable b", "drain a", "stop a"]],
    ["is drained sooner if its successor takes its name", "web", ["start b", "drain web", "enable web", "stop a"]],
  ])("under create_before_destroy, the old machine %s", async ([, name, expected]) => {
    const group = await logged({
      "main.tf": `
        variable "image" { default = "a" }
        resource "terraform_data" "node" {
          input            = var.image
          triggers_replace = var.image
          lifecycle { create_before_destroy = true }
        }
        provisioner "local-exec" "service" {
          resource = terraform_data.node
          command  = "echo start \${self.input} >> log"
          destroy { command = "echo stop \${self.input} >> log" }
          rollout {
            batch = 1
            ${hooks(name)}
          }
        }`,
    });
    await group.settle();
    await group.apply({ image: "b" });
    expect(group.drain()).toEqual(expected);
  });

  test("a balancer's list has a member before it is enabled, and until it is drained", async () => {
    const group = await formed({
      ...HOOKED,
      extra: `provisioner "local-exec" "balancer" {
        command = "echo list \${join(",", [for node in terraform_data.node : trimprefix(node.output.ip, "10.0.0.")])} >> log"
      }`,
    });
    await group.apply({ nodes: 4 });
    expect(group.changes().filter((line) => line !== "start 3")).toEqual(["list 0,1,2,3", "enable 3"]);
    await group.apply({ nodes: 2 });
    const log = group.changes();
    expect(log.slice(0, 2)).toEqual(["drain 3", "list 0,1,2"]);
    expect(log.slice(2)).toEqual(["stop 3", "drain 2", "list 0,1", "stop 2"]);
  });

  test("in a module call, self is the module's outputs", async () => {
    const group = await logged({
      "machine/main.tf": `
        variable "image" {}
        resource "terraform_data" "vm" {
          input            = var.image
          triggers_replace = var.image
        }
        output "image" { value = terraform_data.vm.output }`,
      "main.tf": `
        variable "image" { default = "a" }
        variable "nodes" { default = 2 }
        module "node" {
          source = "./machine"
          count  = var.nodes
          image  = var.image
          lifecycle {
            rollout {
              batch = 1
              ${hooks("${self.image}${count.index}")}
            }
          }
        }`,
    });
    await group.apply();
    expect(group.drain()).toEqual(["enable a0", "enable a1"]);
    await group.apply({ image: "b", nodes: 1 });
    expect(group.drain()).toEqual(["drain a0", "enable b0", "drain a1"]);
  });

  test.for([
    ['before { inline = ["drain"] }', "This before block has no host to run on."],
    ['after { command = "enable ${self.nmae}" }', '"nmae"'],
    ["last {}", '"inline", "script"'],
  ])("%s is refused while planning", async ([hook, message]) => {
    const { code, stderr } = await (await cluster({ rollout: `batch = 1\n${hook}` })).run("plan");
    expect([code, stderr.replace(/\s+/g, " ")]).toEqual([1, expect.stringContaining(message)]);
  });
});

describe.concurrent("last", () => {
  const LED = { rollout: 'batch = 2\n last { command = "grep -qx ${count.index} leader" }' };

  test("the member that it picks goes last, in a batch of its own", async () => {
    const group = await formed(LED);
    group.write({ leader: "0" });
    const { stdout, stderr } = await group.apply({ release: 2 });
    expect(group.changes().at(-1)).toBe("start 0");
    expect(stdout).toContain("batch 2 of 2: terraform_data.node[0]");
    expect(stdout + stderr).toContain("terraform_data.node[0] goes last");
  });

  test("the apply says so if it picks nobody", async () => {
    const { stdout, stderr } = await (await formed(LED)).apply({ release: 2 });
    expect(stdout + stderr).toContain("succeeds on none of the members");
  });

  test("it is asked of members that leave, too", async () => {
    const group = await formed(LED);
    group.write({ leader: "1" });
    await group.apply({ nodes: 0 });
    expect(group.changes().at(-1)).toBe("stop 1");
  });
});

describe.concurrent("hooks over SSH", () => {
  const files = (on) => ({
    "main.tf": `
      variable "hosts" { type = set(string) }
      variable "release" { default = 1 }
      resource "terraform_data" "balancer" {
        connection { ${login('"lb"')}
        }
      }
      resource "terraform_data" "node" {
        for_each = var.hosts
        connection { ${login("each.key")}
        }
      }
      provisioner "remote-exec" "service" {
        resource = terraform_data.node
        inline   = ["note start-\${var.release}"]
        rollout {
          batch = 1
          before {
            ${on}
            inline = ["set -eu", "note drain-\${each.key}"]
          }
          after {
            ${on}
            inline = ["note enable-\${each.key}"]
          }
        }
      }`,
  });

  test("on sends them to the balancer, also for a member that is dead and gone", async (context) => {
    const fleet = await overSsh(context, ["a", "b", "lb"], files("on = terraform_data.balancer"));
    await fleet.settle({ hosts: ["a", "b"] });
    await fleet.hosts.b.stop();
    await fleet.apply({ hosts: ["a"], release: 2, ssh: fleet.impatient });
    expect(fleet.drain()).toEqual(["drain-b lb", "drain-a lb", "start-2 a", "enable-a lb"]);
  });

  test("on its own host, before is skipped with a warning if the machine is dead and being deleted", async (context) => {
    const fleet = await overSsh(context, ["a", "b", "c", "lb"], files(""));
    await fleet.settle({ hosts: ["a", "b", "c"] });
    await fleet.hosts.b.stop();
    const { stdout, stderr } = await fleet.apply({ hosts: ["a"], ssh: fleet.impatient });
    expect(fleet.drain()).toEqual(["drain-c c"]);
    expect(stdout + stderr).toContain('The before block of terraform_data.node["b"] was skipped');
  });
});
