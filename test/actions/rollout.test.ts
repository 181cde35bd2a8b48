import { expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { initialised, noting, takeLog, trigger } from "./sides.ts";

const COMMON = `
  variable "size"  { default = "small" }
  variable "image" { default = "a" }
  variable "bad"   { default = "none" }`;

const indexes = [0, 1, 2];

needs("plugins")("actions in a rollout", () => {
  test("each member's actions go with its batch, before its gate", async () => {
    const folder = await initialised({
      "main.tf": `${COMMON}
        ${noting("drain", "drain ${caller.input.n}")}
        ${noting("restart", "restart ${terraform_data.node[count.index].output.n}", "count = 3")}
        ${noting("admit", "admit ${caller.output.n}")}
        resource "terraform_data" "node" {
          count            = 3
          input            = { n = count.index, size = var.size }
          triggers_replace = var.image
          lifecycle {
            ${trigger("before_update, before_destroy", "drain")}
            ${trigger("after_update", "restart[count.index]")}
            ${trigger("after_create, after_update", "admit")}
            rollout {
              batch = 1
              gate  = verify.healthy
            }
          }
        }
        verify "healthy" {
          resource = terraform_data.node
          command  = "echo check \${count.index} >> log"
        }`,
    });
    await folder.apply();
    const during = () => {
      const log = takeLog(folder);
      // Gates are also tried before the rollout and after later batches.
      return log.filter((line, at) => !line.startsWith("check") || log[at - 1] === line.replace("check", "admit"));
    };
    takeLog(folder);
    const updated = await folder.apply({ size: "large" });
    expect(updated.stdout).toContain("batch 3 of 3");
    expect(during()).toEqual(indexes.flatMap((n) => [`drain ${n}`, `restart ${n}`, `admit ${n}`, `check ${n}`]));
    await folder.apply({ size: "large", image: "b" });
    expect(during()).toEqual(indexes.flatMap((n) => [`drain ${n}`, `admit ${n}`, `check ${n}`]));
  });

  test("a failed action stops a rollout that has no gate, also through modules, and -invoke takes turns", async () => {
    const folder = await initialised({
      "main.tf": `${COMMON}
        module "node" {
          source = "./node"
          count  = 3
          n      = count.index
          size   = var.size
          bad    = var.bad
        }
        provisioner "local-exec" "service" {
          resource = module.node
          command  = "echo start \${count.index} \${var.size} >> log"
          rollout { batch = 1 }
        }
        ${noting("bounce", "down ${caller.input}", "", "; sleep 0.1; echo up ${caller.input} >> log")}
        resource "terraform_data" "proxy" {
          count = 2
          input = count.index
          lifecycle {
            ${trigger("after_update", "bounce")}
            rollout { batch = 1 }
          }
        }`,
      "node/main.tf": `
        variable "n" {}
        variable "size" {}
        variable "bad" {}
        ${noting("restart", "restart ${var.n}", "", "; test ${var.n} != ${var.bad}")}
        resource "terraform_data" "machine" {
          input = var.size
          lifecycle {
            ${trigger("after_update", "restart")}
          }
        }
        output "id" { value = terraform_data.machine.id }`,
    });
    await folder.apply();
    takeLog(folder);
    const stopped = await folder.tryApply({ size: "large", bad: "1" });
    expect(stopped.stderr).toContain("stopped before batch 3 of 3");
    expect(stopped.stdout + stopped.stderr).toContain("is not tried again");
    expect(takeLog(folder)).toEqual(["restart 0", "start 0 large", "restart 1"]);
    await folder.apply({ size: "large" });
    expect(takeLog(folder)).toEqual(["start 1 large", "restart 2", "start 2 large"]);
    await folder.apply({ size: "large" }, "-invoke=action.local_command.bounce");
    expect(takeLog(folder)).toEqual(["down 0", "up 0", "down 1", "up 1"]);
  });
});
