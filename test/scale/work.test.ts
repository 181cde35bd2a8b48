import { describe, expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { SHAPES } from "./shapes.ts";
import { workOf } from "./work.ts";

const SMALL = 100;
const LARGE = 400;
/** Sorting makes linear work grow a little faster than the input. Quadratic work would grow 16 times. */
const MOST_GROWTH = 1.15 * (LARGE / SMALL);

async function growth(shape: (n: number) => Record<string, string>, commands: readonly string[]) {
  const [small, large] = [await project(shape(SMALL)), await project(shape(LARGE))];
  const factors: Record<string, number> = {};
  for (const command of commands)
    factors[command] = (await workOf(large, command)).work / (await workOf(small, command)).work;
  return factors;
}

const provisioned = (n: number) => ({
  "main.tf": `
    variable "image" { default = "a" }
    resource "terraform_data" "node" {
      count            = ${n / 4}
      input            = count.index
      triggers_replace = var.image
    }
    provisioner "local-exec" "install" {
      resource = terraform_data.node
      command  = "echo \${self.id} > $STEMFORM_OUTPUT/id"
      destroy { command = "true" }
    }
    provisioner "local-exec" "start" {
      resource = terraform_data.node
      command  = "echo \${provisioner.install[count.index].output.id} of \${length(terraform_data.node[*].input)}"
      rollout {
        batch = "25%"
        gate  = verify.up
      }
    }
    verify "up" {
      resource = terraform_data.node
      command  = "true"
    }`,
});

describe.concurrent("four times the instances take no more than four times the work", () => {
  const life = ["apply -auto-approve", "plan", "destroy -auto-approve"];

  test.for(Object.entries(SHAPES))("$0", async ([, shape]) => {
    for (const [command, factor] of Object.entries(await growth(shape, life)))
      expect(factor, command).toBeLessThan(MOST_GROWTH);
  });

  test("adopting runs, and trying their expect blocks", async () => {
    const probed = (n: number) => ({
      "main.tf": `
        provisioner "local-exec" "install" {
          count   = ${n / 4}
          command = "false"
          expect {
            command = "echo $$ > $STEMFORM_OUTPUT/changes"
            adopt   = true
          }
        }`,
    });
    for (const [command, factor] of Object.entries(await growth(probed, ["apply -auto-approve", "plan"])))
      expect(factor, command).toBeLessThan(MOST_GROWTH);
  });

  test("named runs, checks and a rolling replacement", async () => {
    const factors = await growth(provisioned, life.toSpliced(2, 0, "apply -auto-approve -var=image=b"));
    for (const [command, factor] of Object.entries(factors)) expect(factor, command).toBeLessThan(MOST_GROWTH);
  });

  test("and the count does show a configuration that is quadratic itself", async () => {
    const search = (n: number) => ({
      "main.tf": `
        resource "terraform_data" "a" {
          count = ${n}
          input = [for other in range(${n}) : other if other == count.index]
        }`,
    });
    expect((await growth(search, ["plan"])).plan).toBeGreaterThan(2 * MOST_GROWTH);
  });
});
