import { describe, expect, test } from "vitest";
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
});
