import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { startGitServer } from "../rig/registry.ts";
import { needs } from "../rig/tools.ts";

const messages = (stdout: string) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("the version line starts with the major and minor version of the Terraform that is matched", async () => {
  const { stdout } = await (await project()).ok("-version");
  expect(stdout).toMatch(/^Stemform v(\d+\.\d+)\.\d+, matching Terraform v\1\.\d+\non \w+\n$/);
});

test("required_version holds if any Terraform from 1.0 to the matched one satisfies it", async () => {
  const holding = [
    "1.0.0",
    "= 1.5.7",
    "~> 1.3.0",
    "> 1.2, < 1.3",
    "< 1.0.2, != 1.0.0",
    "~> 1",
    "1.15.5",
    "> 1.15.5",
    "~> 1.16",
    "1.17.3",
  ];
  const failing = ["< 1.0", "~> 0.15", ">= 1.18", "> 1.2.3, < 1.2.4", "1.4.0, != 1.4.0", ">= 2"];
  const files = [...holding, ...failing].map((text, n) => [`${n}.tf`, `terraform { required_version = "${text}" }`]);
  const { stdout } = await (await project(Object.fromEntries(files))).run("validate -json");
  const refused = JSON.parse(stdout).diagnostics.map(({ snippet }) => snippet.code.split('"')[1]);
  expect(refused.sort()).toEqual(failing.sort());
});

needs(
  "terraform",
  "tofu",
  "git",
)("what drivers call", () => {
  test("init -json prints only messages, with Terraform's types and codes, and its errors among them", async () => {
    const files = { "main.tf": 'module "m" { source = "./m" }', "m/main.tf": "" };
    const [ours, theirs] = [await project(files), await project(files)];
    const result = await ours.ok("init -json");
    const kinds = (stdout: string) => messages(stdout).map(({ type, message_code }) => `${type} ${message_code}`);
    const stock = kinds((await theirs.stock("terraform", "init -json")).stdout);
    const seen = kinds(result.stdout);
    expect(seen[0]).toBe(stock[0]);
    for (const code of [
      "initializing_modules_message",
      "initializing_backend_message",
      "output_init_success_message",
    ]) {
      for (const all of [seen, stock]) expect(all).toContain(`init_output ${code}`);
    }

    ours.write({ "main.tf": 'module "m" {\n  source = "nowhere"\n}' });
    for (const command of ["init -json", "get -json"]) {
      const failed = await ours.run(command);
      expect([failed.code, failed.stderr]).toEqual([1, ""]);
      expect(messages(failed.stdout).at(-1)).toMatchObject({
        "@level": "error",
        diagnostic: { range: { filename: "main.tf" } },
      });
    }
  });

  test("init -from-module copies what OpenTofu does, from git or a folder, and only into an empty folder", async () => {
    const git = await startGitServer();
    onTestFinished(git.stop);
    const files = {
      "stack/main.tf": 'module "m" { source = "./m" }\noutput "x" { value = module.m.x }',
      "stack/m/main.tf": 'output "x" { value = 1 }',
      "stack/m/.hidden": "",
      "stack/.gitignore": "",
      "other/main.tf": "",
    };
    git.commit("stacks", files, "v1");
    const local = await project(files);
    for (const source of [`git::${git.url}/stacks//stack?ref=v1`, `../${local.dir.split("/").at(-1)}/stack`]) {
      const [ours, theirs] = [await project(), await project()];
      await ours.ok(["init", `-from-module=${source}`]);
      expect(await theirs.stock("tofu", ["init", `-from-module=${source}`])).toMatchObject({ code: 0 });
      const listing = ({ dir }) =>
        readdirSync(dir, { recursive: true }).filter((name) => !name.startsWith(".terraform"));
      expect(listing(ours).sort()).toEqual(listing(theirs).sort());
      expect((await ours.apply()).stdout).toContain("x = 1");
      expect((await ours.run(["init", `-from-module=${source}`])).stderr).toContain("needs an empty folder");
    }
    const missing = await (await project()).run(["init", `-from-module=git::${git.url}/stacks//absent`]);
    expect(missing.stderr).toContain("Failed to copy module");
  });

  test("metadata functions gives the signatures of both stock tools", async () => {
    const folder = await project();
    const read = ({ stdout }) => JSON.parse(stdout).function_signatures;
    const command = "metadata functions -json";
    const ours = read(await folder.ok(command));
    const stock = { ...read(await folder.stock("terraform", command)), ...read(await folder.stock("tofu", command)) };
    // The assumptions came with OpenTofu 1.13.
    const older = Object.keys(ours).filter((name) => !/^(core::)?assume/.test(name));
    expect(older.sort()).toEqual(Object.keys(stock).sort());
    const inputs = ({ parameters = [], variadic_parameter }) =>
      [...parameters, variadic_parameter].map((each) => each && [each.type, each.is_nullable]);
    for (const [name, signature] of Object.entries(stock)) {
      // Terraform 1.16 and OpenTofu 1.13 let it look for a null.
      if (/^(core::)?contains$/.test(name)) signature.parameters[1].is_nullable = true;
      expect(inputs(ours[name]), name).toEqual(inputs(signature));
      if (signature.return_type !== "dynamic") expect(ours[name].return_type, name).toEqual(signature.return_type);
    }
  });
});
