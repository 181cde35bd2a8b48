import { expect, test } from "vitest";
import { ALIASES, COMMANDS, REFUSED_COMMANDS } from "../../src/cli/commands.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";

const EVERYWHERE = ["no-color", "compact-warnings"];

needs("tofu", "terraform")("what a stock tool's help lists is supported or refused by name", () => {
  test.each(["tofu", "terraform"] as const)("%s", async (tool) => {
    const here = await project();
    const known = [...COMMANDS.map(({ name }) => name), ...ALIASES.keys(), ...REFUSED_COMMANDS.keys()];
    const unknown: string[] = [];
    for (const { name, load } of COMMANDS) {
      const { stdout, stderr } = await here.stock(tool, ["-help", ...name.split(" ")]);
      const [own = "", subcommands = ""] = (stdout + stderr).split("Subcommands:");
      // For a command of ours alone, the tool prints its general help, or that of the command above it.
      if (own.includes("Main commands:") || (subcommands && name.includes(" "))) continue;
      const flags = [...EVERYWHERE, ...Object.keys((await load?.())?.flags ?? {})];
      for (const [, flag = ""] of own.matchAll(/^ {1,4}-([a-z][\w-]*)/gm)) {
        if (!flags.includes(flag)) unknown.push(`${name} -${flag}`);
      }
      for (const [, word] of subcommands.matchAll(/^ +(\S+)/gm)) {
        if (!known.includes(`${name} ${word}`)) unknown.push(`${name} ${word}`);
      }
    }
    expect(unknown).toEqual([]);
  });
});

test("show takes -state or -plan", async () => {
  const here = await project({ "main.tf": 'resource "terraform_data" "a" {}' });
  await here.ok("plan -out=saved");
  await here.apply();
  expect((await here.ok("show -plan=saved")).stdout).toContain("will be created");
  expect((await here.ok("show -state")).stdout).toContain("# terraform_data.a:");
  expect((await here.run("show -plan=terraform.tfstate")).stderr).toContain("Not a saved plan");
  expect((await here.run("show -state saved")).stderr).toContain("Conflicting options");
});

test("graph and providers take the variables that a module's source needs", async () => {
  const here = await project({
    "main.tf": 'variable "from" {}\nmodule "m" { source = var.from }',
    "inner/main.tf": 'resource "terraform_data" "a" {}',
  });
  expect((await here.ok("graph -var from=./inner")).stdout).toContain("module.m.terraform_data.a");
  expect((await here.ok("providers -var from=./inner")).stdout).toContain("module.m");
});
