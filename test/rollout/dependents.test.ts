import { describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { logged, login, overSsh } from "./fleet.ts";

/** Machines named by their generation and index, with a gated service on each. */
const fleet = (more: string, lifecycle = "") =>
  logged({
    "main.tf": `
      variable "generation" { default = "a" }
      variable "size" { default = 3 }
      resource "terraform_data" "web" {
        count            = var.size
        input            = "\${var.generation}\${count.index}"
        triggers_replace = var.generation
        lifecycle { ${lifecycle} }
      }
      provisioner "local-exec" "service" {
        resource = terraform_data.web
        command  = "echo start \${self.output} >> log"
        destroy { command = "echo stop \${self.output} >> log" }
        rollout {
          batch = 1
          gate  = verify.healthy
        }
      }
      verify "healthy" {
        resource = terraform_data.web
        command  = "sleep 0.\${count.index}; touch passed-\${self.output}"
      }
      ${more}`,
  });

describe.concurrent("a run that lists all machines", () => {
  const BALANCER = `
    provisioner "local-exec" "balancer" {
      command = "echo list \${join(" ", terraform_data.web[*].output)} >> log"
    }`;

  test("follows the last new machine, and precedes the leaving of the old ones", async () => {
    const web = await fleet(BALANCER, "create_before_destroy = true");
    await web.settle();
    await web.apply({ generation: "b" });
    expect(web.drain()).toEqual(["start b0", "start b1", "start b2", "list b0 b1 b2", "stop a0", "stop a1", "stop a2"]);
  });

  test("drops members before they leave", async () => {
    const web = await fleet(BALANCER.replace("echo list", "sleep 0.5; echo list"));
    await web.settle();
    await web.apply({ size: 1 });
    expect(web.drain()).toEqual(["list a0", "stop a1", "stop a2"]);
  });
});

describe.concurrent("what depends on the whole gate", () => {
  test.for(["verify.healthy", "provisioner.service"])(
    "is redone within each batch if each machine has one (%s)",
    async (block) => {
      const web = await fleet(`
      resource "terraform_data" "attachment" {
        count            = 3
        triggers_replace = terraform_data.web[count.index].id
        depends_on       = [${block}]
        provisioner "local-exec" { command = "echo attach \${count.index} >> log" }
        provisioner "local-exec" {
          when    = destroy
          command = "echo detach \${count.index} >> log"
        }
      }`);
      await web.settle();
      await web.apply({ generation: "b" });
      expect(web.drain()).toEqual(
        [0, 1, 2].flatMap((at) => [`detach ${at}`, `stop a${at}`, `start b${at}`, `attach ${at}`]),
      );
    },
  );

  test("waits for every member if it is a single step on one of them", async () => {
    const web = await fleet(`
      provisioner "local-exec" "seed" {
        resource   = terraform_data.web[0]
        depends_on = [verify.healthy]
        command    = "ls passed-\${var.generation}* >> log"
      }
      provisioner "local-exec" "read" {
        resource = terraform_data.web[1]
        triggers = provisioner.seed.id
        command  = "echo read >> log"
      }`);
    for (const generation of ["a", "b"]) {
      await web.apply({ generation });
      expect(web.drain().slice(-4)).toEqual([...[0, 1, 2].map((at) => `passed-${generation}${at}`), "read"]);
    }
    await web.apply({ generation: "b" }, "-replace=terraform_data.web[0]");
    expect(web.drain().filter((line) => !line.startsWith("passed"))).toEqual(["stop b0", "start b0", "read"]);
  });
});

needs("sshd")("a run with a connection of its own", () => {
  const machines = `
    variable "image" { default = 1 }
    resource "terraform_data" "vm" {
      for_each         = toset(["a", "b"])
      input            = var.address[each.key]
      triggers_replace = var.image
    }`;

  test.concurrent("is not repeated when the resource that names its host is replaced", async (context) => {
    const connection = login('"a"').replace('var.address["a"]', 'terraform_data.vm["a"].output');
    const site = await overSsh(context, ["a", "b"], {
      "main.tf": `${machines}
        provisioner "remote-exec" "seed" {
          inline = ["note seed"]
          connection { ${connection}
          }
        }`,
    });
    await site.settle();
    await site.apply({ image: 2 });
    expect(site.drain()).toEqual([]);
  });

  test.concurrent("is undone with the login of the block that replaces it", async (context) => {
    const named = (name: string) => ({
      "main.tf": `${machines}
        provisioner "remote-exec" "${name}" {
          resource = { for key, vm in terraform_data.vm : key => { id = vm.id } }
          inline   = ["note start"]
          destroy { inline = ["note stop"] }
          rollout { batch = 1 }
          connection { ${login("each.key")}
          }
        }`,
    });
    const site = await overSsh(context, ["a", "b"], named("daemon"));
    await site.settle();
    site.write(named("service"));
    await site.apply();
    expect(site.drain()).toEqual(["stop a", "start a", "stop b", "start b"]);
  });
});
