import { expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { noting, sides, trigger } from "./sides.ts";

const provisioner = (line: string) => `provisioner "local-exec" { command = "echo ${line} >> log" }`;

needs("terraform", "plugins")("actions, beside Terraform", () => {
  test("events, conditions and the order of triggers", async () => {
    const both = await sides({
      "main.tf": `
        variable "size"  { default = 1 }
        variable "image" { default = "a" }
        variable "token" {
          default   = "hush-hush"
          sensitive = true
        }
        resource "terraform_data" "base" {
          input = "ready"
          ${provisioner("base")}
        }
        ${noting("first", "first ${terraform_data.base.output}", "", "; echo one; echo two")}
        ${noting("keyed", "keyed ${each.value}", 'for_each = { a = "A", b = "B" }')}
        action "local_command" "secret" {
          config {
            command   = "sh"
            arguments = ["-c", "wc -c >> log"]
            stdin     = var.token
          }
        }
        resource "terraform_data" "web" {
          input            = var.size
          triggers_replace = var.image
          ${provisioner("web")}
          lifecycle {
            ${trigger("after_create, after_update", 'keyed["b"] secret')}
            ${trigger("before_create, after_create", "first")}
            ${trigger("before_update", 'keyed["a"]', "condition = var.size > 2")}
          }
        }`,
    });
    expect((await both.step()).log).toEqual(["base", "first ready", "web", "keyed B", "9", "first ready"]);
    expect((await both.step(["-var=size=2"])).log).toEqual(["keyed B", "9"]);
    expect((await both.step(["-var=size=3"])).log).toEqual(["keyed A", "keyed B", "9"]);
    expect((await both.step(["-var=size=3"])).planned).toBe(0);
    expect((await both.step(["-var=image=b"])).log).toEqual(["first ready", "web", "keyed B", "9", "first ready"]);
  });

  test("modules, keys, an action that reads its resource, -target and -invoke", async () => {
    const both = await sides({
      "main.tf": `
        module "zone" {
          source   = "./zone"
          for_each = toset(["x", "y"])
          name     = each.key
        }
        resource "terraform_data" "other" {}`,
      "zone/main.tf": `
        variable "name" {}
        resource "terraform_data" "node" {
          count = 2
          input = "\${var.name}\${count.index}"
          lifecycle {
            ${trigger("after_create", "greet[count.index]")}
          }
        }
        ${noting("greet", "${terraform_data.name.output}${count.index}", "count = 2")}
        resource "terraform_data" "name" {
          input = var.name
          lifecycle {
            ${trigger("after_create", "own")}
          }
        }
        ${noting("own", "${terraform_data.name.output}")}`,
    });
    const loosely = { ordered: false };
    const greet = 'module.zone["y"].action.local_command.greet';
    expect((await both.step([`-invoke=${greet}[1]`])).planned).toBe(1);
    expect((await both.step(['-target=module.zone["x"]'], loosely)).log).toEqual(["x", "x0", "x1"]);
    expect((await both.step([], loosely)).log).toEqual(["y", "y0", "y1"]);
    expect((await both.step([`-invoke=${greet}[1]`])).log).toEqual(["y1"]);
    expect((await both.step([`-invoke=${greet}`, "-refresh=false"], loosely)).log).toEqual(["y0", "y1"]);
    expect((await both.step(["-invoke=action.local_command.absent"])).planned).toBe(1);
  });

  test("a failure before a change keeps it from being made, and one after it leaves the object untainted", async () => {
    const both = await sides({
      "main.tf": `
        variable "bad" {}
        ${noting("step", "${each.key}", 'for_each = toset(["before", "after", "last"])', "; test ${each.key} != ${var.bad}")}
        resource "terraform_data" "web" {
          lifecycle {
            ${trigger("before_create", 'step["before"]')}
            ${trigger("after_create", 'step["after"] step["last"]')}
          }
        }`,
    });
    expect(await both.step(["-var=bad=before"])).toMatchObject({ applied: 1, log: ["before"], state: [] });
    expect(await both.step(["-var=bad=after"])).toMatchObject({ applied: 1, log: ["before", "after"] });
    expect((await both.step(["-var=bad=none"])).planned).toBe(0);
  });

  test("JSON syntax and an override file", async () => {
    const config = (word: string) => ({ config: { command: "sh", arguments: ["-c", `echo ${word} >> log`] } });
    const lifecycle = { action_trigger: [{ events: ["after_create"], actions: ["action.local_command.a"] }] };
    const both = await sides({
      "main.tf.json": JSON.stringify({
        action: { local_command: { a: config("a"), b: config("b") } },
        resource: { terraform_data: { one: { lifecycle }, two: { lifecycle } } },
      }),
      "override.tf": `resource "terraform_data" "two" {
        lifecycle {
          ${trigger("before_create", "b")}
        }
      }`,
    });
    expect((await both.step([], { ordered: false })).log).toEqual(["a", "b"]);
  });

  test("mistakes are refused", async () => {
    const actions = noting("a", "a") + noting("many", "m", "count = 1");
    const both = await sides({ "main.tf": actions });
    const triggering = (...parts: Parameters<typeof trigger>) =>
      `${actions}\nresource "terraform_data" "x" {\nlifecycle {\n${trigger(...parts)}\n}\n}`;
    for (const [text, message] of [
      [triggering("after_create", "b"), 'Did you mean "action.local_command.a"'],
      [triggering("after_create", "many"), "Missing index"],
      [triggering("after_create", "many[1]"), "non-existent action instance"],
      [triggering("after_create", "a[0]"), "Invalid index"],
      [triggering("after_create, after_create", "a"), "Duplicate"],
      [triggering("on_create", "a"), "Invalid event"],
      [triggering("", "a"), "No events specified"],
      [triggering("before_create", "a", "condition = self.id != null"), "self in before_create"],
      [triggering("after_create", "a", 'condition = "perhaps"'), "bool"],
      [`${actions}\noutput "a" { value = action.local_command.a }`, "An action has no value"],
      ['action "local_command" "a" {}', '"command" is required'],
      ['action "local_comand" "a" {}', 'Did you mean "local_command"'],
    ])
      expect((await both.refused(text)).replace(/\s+/g, " ")).toContain(message);
  });
});
