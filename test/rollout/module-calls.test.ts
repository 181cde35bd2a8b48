import { describe, expect, test } from "vitest";
import { logged } from "./fleet.ts";

/** A machine module that knows nothing of Stemform. A machine is up while the file up-NAME holds anything but "bad". */
const MACHINE = `
  variable "name" {}
  variable "image" {}
  resource "terraform_data" "disk" { input = var.name }
  resource "terraform_data" "vm" {
    input            = terraform_data.disk.output
    triggers_replace = var.image
    provisioner "local-exec" { command = "echo boot \${self.input} >> log; echo \${var.image} > up-\${self.input}" }
    provisioner "local-exec" {
      when    = destroy
      command = "echo halt \${self.input} >> log; rm up-\${self.input}"
    }
  }
  resource "terraform_data" "attachment" {
    triggers_replace = terraform_data.vm.id
    provisioner "local-exec" { command = "echo attach \${var.name} >> log" }
  }
  output "name" { value = terraform_data.vm.output }`;

const FORMS = {
  "a check over the module": "resource = module.node",
  "a check with the same keys": "for_each = var.names",
};

async function formed(over = FORMS["a check over the module"], extra = "") {
  const group = await logged({
    "machine/main.tf": MACHINE,
    "main.tf": `
      variable "names" {
        type    = set(string)
        default = ["a", "b", "c"]
      }
      variable "image" { default = "one" }
      module "node" {
        source   = "./machine"
        for_each = var.names
        name     = each.key
        image    = var.image
        lifecycle {
          rollout {
            batch = 1
            gate  = verify.healthy
          }
        }
      }
      verify "healthy" {
        ${over}
        command = "grep -qv bad up-\${each.key}"
        timeout = "0s"
      }
      ${extra}`,
  });
  await group.settle();
  return group;
}

const turn = (name) => [`halt ${name}`, `boot ${name}`, `attach ${name}`];

describe.concurrent("a rollout on a module call", () => {
  test.for(Object.entries(FORMS))("replaces one instance at a time, gated by %s", async ([, over]) => {
    const group = await formed(over);
    const { stdout } = await group.apply({ image: "two" });
    expect(stdout).toContain("Rollout of module.node: 3 batches, gated by verify.healthy");
    expect(group.drain()).toEqual([..."abc"].flatMap(turn));
  });

  test("stops at a bad image, and mends that instance first", async () => {
    const group = await formed();
    await group.apply({ image: "two" }, '-target=module.node["c"]');
    expect(group.drain()).toEqual(turn("c"));
    expect((await group.run(["apply", "-auto-approve", "-var=image=bad", '-exclude=module.node["a"]'])).code).toBe(1);
    expect(group.drain()).toEqual(turn("b"));
    await group.apply({ image: "three" });
    expect(group.drain()).toEqual([..."bac"].flatMap(turn));
  });

  test("lets new instances join one by one before any leaves", async () => {
    const group = await formed();
    const plan = await group.plan({ names: ["c", "d", "e"] });
    expect(plan.json.rollouts[0].batches).toHaveLength(4);
    await plan.apply();
    expect(group.drain()).toEqual(["boot d", "attach d", "boot e", "attach e", "halt a", "halt b"]);
  });

  test("paces the runs on its instances too", async () => {
    const service = `provisioner "local-exec" "service" {
      resource = module.node
      triggers = var.image
      command  = "echo start \${self.name} >> log"
    }`;
    const group = await formed(undefined, service);
    await group.apply({ image: "two" });
    const log = group.drain().filter((line) => !line.startsWith("attach"));
    expect(log).toEqual([..."abc"].flatMap((name) => [`halt ${name}`, `boot ${name}`, `start ${name}`]));
  });
});
