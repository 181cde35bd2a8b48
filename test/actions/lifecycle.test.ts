// What Terraform 1.16 added to actions. No binary of it is at hand, so the expectations follow its documented rules.
import { expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { initialised, messagesOf, noting, takeLog, trigger } from "./sides.ts";

needs("plugins")("actions", () => {
  test("destroy events get the old object as caller, and -invoke calls for each caller", async () => {
    const folder = await initialised({
      "main.tf": `
        variable "names" {
          type    = list(string)
          default = ["a", "b"]
        }
        variable "image" { default = 1 }
        ${noting("up", "up ${caller.output}")}
        ${noting("drain", "drain ${caller.output}")}
        ${noting("gone", "gone ${caller.output}")}
        resource "terraform_data" "node" {
          for_each         = toset(var.names)
          input            = "\${each.key}\${var.image}"
          triggers_replace = var.image
          provisioner "local-exec" {
            when    = destroy
            command = "echo destroy \${self.output} >> log"
          }
          lifecycle {
            ${trigger("after_create", "up")}
            ${trigger("before_destroy", "drain")}
            ${trigger("after_destroy", "gone")}
          }
        }`,
    });
    await folder.apply();
    expect(takeLog(folder).sort()).toEqual(["up a1", "up b1"]);
    await folder.apply({}, "-invoke=action.local_command.up");
    expect(takeLog(folder).sort()).toEqual(["up a1", "up b1"]);
    const one = await folder.apply({}, "-invoke=action.local_command.up", '-target=terraform_data.node["b"]');
    expect(one.stdout).toContain('action.local_command.up will be invoked for terraform_data.node["b"]');
    expect(takeLog(folder)).toEqual(["up b1"]);
    await folder.apply({ names: ["a"] });
    expect(takeLog(folder)).toEqual(["drain b1", "destroy b1", "gone b1"]);
    const replaced = await folder.apply({ names: ["a"], image: 2 });
    expect(replaced.stdout).toContain("# Actions to be invoked before the destroy in order:");
    expect(takeLog(folder)).toEqual(["drain a1", "destroy a1", "gone a1", "up a2"]);
    expect((await folder.destroy({ names: ["a"] })).stdout).toContain("1 destroyed. Actions: 2 invoked.");
    expect(takeLog(folder)).toEqual(["drain a2", "destroy a2", "gone a2"]);
  });

  test("on_failure halts, taints or continues, and nothing holds up a whole destroy", async () => {
    const resource = (name: string) => `
      resource "terraform_data" "${name}" {
        lifecycle {
          ${trigger("after_create, before_destroy", "fail", `on_failure = ${name}`)}
        }
      }
      resource "terraform_data" "after_${name}" { input = terraform_data.${name}.id }`;
    const folder = await initialised({
      "main.tf": noting("fail", "failing", "", "; exit 3") + ["halt", "taint", "continue"].map(resource).join(""),
    });
    const first = await folder.tryApply();
    expect(first.code).toBe(1);
    expect(first.created.sort()).toEqual(
      ["after_continue", "continue", "halt", "taint"].map((name) => `terraform_data.${name}`),
    );
    expect(first.stdout).toContain(
      "Action failed, continuing: action.local_command.fail (triggered by terraform_data.continue)",
    );
    const tainted = folder.state().resources.filter(({ instances }) => instances[0].status === "tainted");
    expect(tainted.map(({ name }) => name)).toEqual(["taint"]);
    // The replacement of the tainted object stops at its before_destroy action.
    expect(await folder.tryApply()).toMatchObject({ code: 1, deleted: [], created: ["terraform_data.after_halt"] });
    expect((await folder.destroy()).deleted).toHaveLength(5);
  });

  test("a condition that is unknown in the plan is decided at apply, and secrets stay masked", async () => {
    const folder = await initialised({
      "main.tf": `
        variable "token" {
          default   = "hush-hush"
          sensitive = true
        }
        ${noting("tell", "${caller.output}", "", "; echo it is ${var.token}")}
        resource "terraform_data" "node" {
          count = 2
          input = count.index
          lifecycle {
            ${trigger("after_create", "tell", "condition = self.output == 1")}
          }
        }`,
    });
    const applied = await folder.ok("apply -auto-approve -json");
    const summaries = messagesOf(applied).filter(({ type }) => type === "change_summary");
    expect(summaries.map(({ changes }) => changes.action_invocation)).toEqual([2, 1]);
    expect(takeLog(folder)).toEqual(["1"]);
    expect(applied.stdout).toContain("it is ");
    expect(applied.stdout + (await folder.ok("logs action.local_command.tell")).stdout).not.toContain("hush-hush");
  });

  test("-resume goes on to the actions that a failed provisioner kept from being invoked", async () => {
    const folder = await initialised({
      "main.tf": `${noting("up", "up")}
        resource "terraform_data" "node" {
          provisioner "local-exec" { command = "test -f mended" }
          lifecycle {
            ${trigger("after_create", "up")}
          }
        }`,
    });
    expect((await folder.tryApply()).code).toBe(1);
    expect(takeLog(folder)).toEqual([]);
    folder.write({ mended: "" });
    await folder.apply({}, "-resume");
    expect(takeLog(folder)).toEqual(["up"]);
  });

  test("a destroy action must be known in the plan, and have no condition", async () => {
    const files = (more: string) => ({
      "main.tf": `${noting("drain", "${timestamp()}")}
        resource "terraform_data" "node" {
          lifecycle {
            ${trigger("before_destroy", "drain", more)}
          }
        }`,
    });
    const folder = await initialised(files(""));
    await folder.apply();
    expect((await folder.run("plan -replace=terraform_data.node")).stderr).toContain(
      "Invalid configuration for a destroy action",
    );
    folder.write(files("condition = true"));
    expect((await folder.run("validate")).stderr).toContain("Condition on destroy action");
  });
});
