import { describe, expect, test } from "vitest";
import { cluster } from "./cluster.ts";
import { logged, login, overSsh } from "./fleet.ts";

describe.concurrent("going on after trouble", () => {
  test.for([[["0", "1"]], [["0", "1", "2"]]])("expect brings back a quorum that %j have left", async ([stopped]) => {
    const group = await logged({
      "main.tf": `
        resource "terraform_data" "node" { count = 3 }
        provisioner "local-exec" "service" {
          resource = terraform_data.node
          command  = "touch up.\${count.index}; echo \${count.index} >> log"
          expect { command = "test -f up.\${count.index}" }
          rollout {
            batch    = 1
            gate     = verify.quorum
            pace_new = false
          }
        }
        verify "quorum" {
          resource = terraform_data.node
          timeout  = "20s"
          interval = "50ms"
          command  = "test -f up.\${count.index} && test $(ls up.* | wc -l) -ge 2"
        }`,
    });
    await group.settle();
    group.write(Object.fromEntries(stopped.map((key) => [`up.${key}`, null])));
    await group.apply();
    expect(group.drain()).toEqual(stopped);
  });

  test("a member that was left without its run goes first, although the others lack a run too", async () => {
    const group = await cluster({ lifecycle: "rollout { batch = 1 }" });
    await group.apply();
    group.write({
      "agent.tf": `
        provisioner "local-exec" "agent" {
          resource = terraform_data.node
          command  = "echo agent \${count.index} >> log"
        }`,
    });
    await group.apply({}, "-replace=terraform_data.node[2]", "-target=provisioner.agent[2]");
    expect(group.changes().slice(-2)).toEqual(["stop 2", "agent 2"]);
    await group.apply();
    expect(group.changes()).toEqual(["start 2", "agent 0", "agent 1"]);
  });

  test("-target does not take a second member down, and the plan says why the first is to run", async () => {
    const group = await cluster({ rollout: "batch = 1" });
    await group.apply();
    await group.apply({ image: "b" }, "-target=terraform_data.node[2]");
    group.drain();
    const second = await group.run("apply -auto-approve -var image=b -target=terraform_data.node[1]");
    expect(second.stderr).toContain("An earlier apply left terraform_data.node[2] down");
    expect(group.changes()).toEqual([]);
    const passedOver = await group.run("plan -var image=b -exclude=terraform_data.node[2]");
    expect(passedOver.code).toBe(0);
    expect(passedOver.stdout + passedOver.stderr).toContain("An earlier apply left terraform_data.node[2] down");
    expect((await group.run("plan -var image=b")).stdout).toContain("(because an earlier apply undid it");
  });

  test.for(["release", "image"])("nor does it after a new %s has failed its gate, until that passes", async (name) => {
    const group = await cluster({
      rollout: "batch = 1\n gate = verify.served",
      extra: `verify "served" {
        resource = terraform_data.node
        command  = "! test -e ailing"
        timeout  = "0s"
      }`,
    });
    await group.apply();
    const apply = (flag = "") => group.run(`apply -auto-approve -var ${name}=2 ${flag}`.trim());
    group.write({ ailing: "" });
    expect((await apply()).code).toBe(1);
    group.drain();
    const second = await apply("-target=provisioner.service[1]");
    expect([second.code, group.changes()]).toEqual([1, []]);
    expect(second.stderr).toContain("-target='provisioner.service[0]'");
    const passedOver = await group.run(`plan -var ${name}=2 -exclude=terraform_data.node[0]`);
    expect(passedOver.stdout + passedOver.stderr).toContain("An earlier apply left terraform_data.node[0] down");
    group.write({ ailing: null });
    expect((await apply("-target=provisioner.service[0]")).code).toBe(0);
    expect((await apply("-target=provisioner.service[1]")).code).toBe(0);
    expect(group.changes().at(-1)).toBe("start 1");
  });

  test("nor does it when the block was renamed in the change that failed, and it names the run that repairs", async () => {
    const group = await cluster({
      rollout: "batch = 1",
      service: "depends_on = [provisioner.install[count.index]]",
      extra: `
        provisioner "local-exec" "install" {
          resource = terraform_data.node
          command  = "test \${count.index} != 1 || test ! -e broken"
        }`,
    });
    await group.apply();
    group.write({ broken: "", "main.tf": group.read("main.tf").replace('"service"', '"server"') });
    expect((await group.tryApply({ image: "b" })).code).toBe(1);
    expect(group.changes().at(-1)).toBe("stop 1");
    const refused = await group.tryApply({ image: "b" }, "-target=provisioner.server[2]");
    expect(refused.stderr).toContain("-target='provisioner.server[1]'");
    expect(group.changes()).toEqual([]);
    group.write({ broken: null });
    await group.apply({ image: "b" }, "-target=provisioner.server[1]", "-target=provisioner.server[2]");
    expect(group.changes()).toEqual(["start 1", "stop 2", "start 2"]);
  });

  test("a run that was undone and not repeated is not undone again by destroy", async () => {
    const group = await cluster({ rollout: "batch = 1" });
    await group.apply();
    await group.apply({}, "-replace=terraform_data.node[2]", "-target=terraform_data.node[2]");
    expect(group.changes().at(-1)).toBe("stop 2");
    await group.destroy();
    expect(group.changes().sort()).toEqual(["stop 0", "stop 1"]);
    expect((await group.run("state list")).stdout).toBe("");
  });

  test("a shift that the plan could not see stops the apply before a renamed block is undone", async () => {
    const files = (name, hosts) => ({
      "main.tf": `
        locals { hosts = ${JSON.stringify(hosts)} }
        resource "terraform_data" "lookup" {
          input = local.hosts
          lifecycle { ignore_changes = [triggers_replace] }
        }
        resource "terraform_data" "node" {
          count = length(local.hosts)
          input = terraform_data.lookup.output[count.index]
          connection {
            type = "local"
            host = self.input
          }
        }
        provisioner "remote-exec" "base" {
          resource = terraform_data.node
          inline   = ["true"]
        }
        provisioner "remote-exec" "${name}" {
          resource = terraform_data.node
          inline   = ["echo start \${self.input} >> \${abspath("log")}"]
          destroy { inline = ["echo stop \${self.input} >> \${abspath("log")}"] }
        }`,
    });
    const group = await logged(files("old", ["a", "b"]));
    await group.settle();
    group.write(files("new", ["b"]));
    const stopped = await group.run("apply -auto-approve");
    expect(stopped.stderr).toContain("have shifted");
    expect(group.drain()).toEqual([]);
    await group.apply();
    expect(group.drain().filter((line) => line.endsWith("b"))).toEqual(["stop b", "start b"]);
  });

  test("a block that moves into a module while hosts shift undoes the host that left", async () => {
    const block = (nodes) => `
      provisioner "remote-exec" "service" {
        resource = ${nodes}
        inline   = ["echo start \${self.input} >> \${abspath("log")}"]
        destroy { inline = ["echo stop \${self.input} >> \${abspath("log")}"] }
      }`;
    const machines = (hosts) => `
      resource "terraform_data" "node" {
        count = ${hosts.length}
        input = ${JSON.stringify(hosts)}[count.index]
        connection {
          type = "local"
          host = self.input
        }
      }`;
    const group = await logged({ "main.tf": machines(["a", "b", "c"]) + block("terraform_data.node") });
    await group.settle();
    group.write({
      "main.tf": `${machines(["a", "c"])}
        module "cluster" {
          source = "./cluster"
          nodes  = terraform_data.node
        }`,
      "cluster/main.tf": `variable "nodes" {}${block("var.nodes")}`,
    });
    await group.apply();
    expect(group.drain()).toEqual(["stop b"]);
  });

  test("a module instance that goes is undone with the login of its own machine", async (context) => {
    const fleet = await overSsh(context, ["a", "b"], {
      "main.tf": `
        variable "names" { type = set(string) }
        module "node" {
          source   = "./node"
          for_each = var.names
          name     = each.key
          address  = var.address
          ssh      = var.ssh
        }`,
      "node/main.tf": `
        variable "name" {}
        variable "address" {}
        variable "ssh" {}
        resource "terraform_data" "machine" {
          connection { ${login("var.name")}
          }
        }
        provisioner "remote-exec" "service" {
          resource = { id = terraform_data.machine.id }
          inline   = ["note start"]
          destroy { inline = ["note stop"] }
        }`,
    });
    await fleet.settle({ names: ["a", "b"] });
    await fleet.apply({ names: ["a"] });
    expect(fleet.drain()).toEqual(["stop b"]);
  });

  test("a member that was undone and could not be deleted leaves before another joins", async () => {
    const group = await logged({
      "main.tf": `
        variable "names" { type = set(string) }
        resource "terraform_data" "node" {
          for_each = var.names
          provisioner "local-exec" {
            when    = destroy
            command = "test ! -e stuck && echo delete \${each.key} >> log"
          }
        }
        provisioner "local-exec" "service" {
          resource = terraform_data.node
          command  = "echo start \${each.key} >> log"
          destroy { command = "echo stop \${each.key} >> log" }
          rollout { batch = 1 }
        }`,
    });
    await group.settle({ names: ["old"] });
    group.write({ stuck: "" });
    expect((await group.run(["apply", "-auto-approve", "-var=names=[]"])).code).toBe(1);
    expect(group.drain()).toEqual(["stop old"]);
    group.write({ stuck: null });
    await group.apply({ names: ["new"] });
    expect(group.drain()).toEqual(["delete old", "start new"]);
    expect((await group.ok("state list")).stdout).not.toContain("old");
    await group.apply({ names: [] });
    expect((await group.ok("state list")).stdout).toBe("");
  });
});
