import { expect, test } from "vitest";
import { referencesInBody } from "../../src/config/references.ts";
import { parseConstraints, parseVersion, satisfies } from "../../src/config/version.ts";
import { textOf } from "../../src/diagnostics/range.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { JSON_SAMPLE, SAMPLE } from "../syntax/sample.ts";
import { load } from "./load-text.ts";

test.for([
  ["cloud", "terraform {\ncloud {}\n}"],
  ["encryption", "terraform {\nencryption {}\n}"],
  ["state_store", 'terraform {\nstate_store "a" {}\n}'],
  ["experiments", "terraform {\nexperiments = [a]\n}"],
  ["list", 'list "a" "b" {}'],
  ["puppet", 'provisioner "puppet" "b" {}'],
] as const)("%s is refused by name", ([name, text]) => {
  expect(load(text).errors.map(({ summary }) => summary)).toEqual([
    expect.stringMatching(`^Unsupported feature.* ${name}`),
  ]);
});

test.for([
  ["when = destroy", "destroy { }"],
  ["count = 1\nresource = a.b", "Keep one"],
  ["rollout {\nbatch = 1\ngate = verify.upp\n}", 'Did you mean "verify.up"'],
  ["rollout {\nbatch = 1\ngate = a.b\n}", "verify.NAME"],
  ["destroy {}\ndestroy {}", "already declared"],
] as const)("a named provisioner with %j is told the way forward", ([body, advice]) => {
  const { errors } = load(`provisioner "local-exec" "p" {\n${body}\n}\nverify "up" {}`);
  expect(errors.map(({ detail }) => detail)).toEqual([expect.stringContaining(advice)]);
});

test("only a direct key narrows what a named provisioner waits for", () => {
  const entries = "provisioner.a[count.index], provisioner.b[0], provisioner.c[count.index + 1], provisioner.d[*]";
  const { module } = load(`provisioner "file" "p" {\ndepends_on = [${entries}]\n}`);
  const blocks = module.blocks.get("provisioner.p")?.dependsOn.filter((reference) => reference.kind === "block");
  expect(blocks?.map(({ key }) => key?.kind)).toEqual(["own", "literal", undefined, undefined]);
});

test("a dynamic block's iterator is no reference, in either syntax", () => {
  const found = [{ "a.tf": SAMPLE }, { "a.tf.json": JSON_SAMPLE }].map((files) => {
    const body = load(files).module.blocks.get("terraform_data.a")?.body;
    return body && referencesInBody(body).map(({ range }) => textOf(range));
  });
  expect(found).toEqual([["local.first", "var.nodes"], ["var.v"]]);
});

test("a module that calls itself is refused once", () => {
  const { errors } = load('module "a" { source = "./" }\nmodule "b" { source = "./" }');
  expect(errors.map(({ summary }) => summary)).toEqual(["Modules nested too deeply"]);
});

test("modules that multiply are refused", () => {
  const level = (depth: number) => ["a", "b"].map((name) => `module "${name}" { source = "./${depth}" }\n`).join("");
  const folders = Array.from({ length: 30 }, (_, depth) => Array.from({ length: depth }, (_, at) => `${at}/`).join(""));
  const files = Object.fromEntries(folders.map((folder, depth) => [`${folder}main.tf`, level(depth)]));
  expect(load(files).errors.map(({ summary }) => summary)).toEqual(["Too many module calls"]);
});

test.for([
  ["1.2.9", "~> 1.2.3", true],
  ["1.3.0", "~> 1.2.3", false],
  ["1.10.0", "~> 1.2", true],
  ["2.0.0", "~> 1", false],
  ["1.2.0", ">= 1, != 1.2, < 2", false],
  ["2.0.0-rc.1", ">= 1", false],
  ["2.0.0-rc.1", "2.0.0-rc.1", true],
  ["2.0.0", "> 2.0.0-rc.1", true],
] as const)("%s against %s is %s", ([text, constraints, expected]) => {
  const version = parseVersion(text);
  expect(version && satisfies(version, parseConstraints(constraints) ?? [])).toBe(expected);
});

test("variables choose a module's source and the backend's path, also for a saved plan", async () => {
  const folder = await project({
    "main.tf": `variable "kind" {}
      terraform {
        backend "local" { path = "\${var.kind}.tfstate" }
      }
      module "outer" {
        source = "./outer"
        kind   = upper(var.kind)
      }
      output "o" { value = module.outer.o }`,
    "outer/main.tf": `variable "kind" {}
      locals { folder = "../\${lower(var.kind)}" }
      module "inner" { source = local.folder }
      output "o" { value = module.inner.o }`,
    "blue/main.tf": 'output "o" { value = path.module }',
  });
  expect((await folder.run("init")).stderr).toContain("var.kind has no value");
  await folder.ok("init -var=kind=blue");
  await folder.ok("plan -var=kind=blue -out=saved");
  await folder.ok("apply saved");
  expect([await folder.outputs(), folder.exists("blue.tfstate")]).toEqual([{ o: "blue" }, true]);
});

test("a mistake in a secret's value does not show the value", async () => {
  const folder = await project({ "main.tf": 'variable "v" {\ntype = list(string)\nsensitive = true\n}' });
  const { code, stdout, stderr } = await folder.run(["plan", '-var=v=["hunter2"']);
  expect([code, stderr.includes('variable "v"'), (stdout + stderr).includes("hunter2")]).toEqual([1, true, false]);
});

test("an undeclared name is an error in -var, a warning in a file, and nothing in the environment", async () => {
  const folder = await project({ "main.tf": 'variable "port" { default = 1 }', "x.tfvars": "prot = 2" });
  expect((await folder.run("plan -var=prot=2")).stderr).toContain('Did you mean "port"');
  expect((await folder.ok("plan -var-file=x.tfvars")).stdout).toContain("x.tfvars:1");
  expect((await folder.ok("plan", { env: { TF_VAR_prot: "2" } })).stdout).not.toContain("prot");
  expect((await folder.run("plan -var-file=none.tfvars")).stderr).toContain("does not exist");
});

needs("tofu")("compared with OpenTofu", () => {
  async function expectSameState(files: Record<string, string>, flags: string[] = [], env = {}) {
    const [ours, theirs] = [await project(files), await project(files)];
    const args = ["apply", "-auto-approve", ...flags];
    await ours.ok(args, { env });
    expect((await theirs.stock("tofu", args, { env })).stderr).toBe("");
    expect(ours.state().outputs).toEqual(theirs.state().outputs);
    return [ours, theirs];
  }

  test("the sources of variables take precedence alike", async () => {
    const names = [..."abcdefg"];
    const set = (from: number, value: string) => names.slice(from).map((name) => [name, value]);
    const text = (from: number, value: string) =>
      set(from, value)
        .map(([name]) => `${name} = "${value}"\n`)
        .join("");
    const types = { untyped: "", any: "type = any", list: "type = list(number)", string: "type = string" };
    const all = [...names, ...Object.keys(types)];
    await expectSameState(
      {
        "main.tf": [
          ...names.map((name) => `variable "${name}" {}`),
          ...Object.entries(types).map(([name, type]) => `variable "${name}" { ${type} }`),
          ...all.map((name) => `output "${name}" { value = var.${name} }`),
        ].join("\n"),
        "terraform.tfvars": text(1, "tfvars"),
        "terraform.tfvars.json": JSON.stringify(Object.fromEntries(set(2, "${json}"))),
        "B.auto.tfvars": text(3, "upper"),
        "a.auto.tfvars": text(4, "lower"),
        "given.tfvars": text(5, "file"),
      },
      [
        "-var=f=early",
        "-var-file=given.tfvars",
        "-var=g=la=te",
        ...Object.keys(types).map((name) => `-var=${name}=[1]`),
      ],
      { ...Object.fromEntries(names.map((name) => [`TF_VAR_${name}`, "env"])), TF_VAR_list: "[broken" },
    );
  });

  test("override files merge alike, across both syntaxes", async () => {
    const [ours, theirs] = await expectSameState({
      "main.tf": `variable "v" { default = "1" }
        locals { a = "base" }
        resource "terraform_data" "a" {
          input            = "base"
          triggers_replace = "kept"
          lifecycle { create_before_destroy = true }
          provisioner "local-exec" { command = "echo base >> log" }
        }
        output "o" { value = [var.v, local.a, terraform_data.a.input, terraform_data.a.triggers_replace] }`,
      "a_override.tf": 'variable "v" { type = number }\nlocals { a = "first" }',
      "override.tf.json": JSON.stringify({
        locals: { a: "last" },
        resource: {
          terraform_data: {
            a: {
              input: "${local.a}",
              lifecycle: { ignore_changes: "all" },
              provisioner: { "local-exec": { command: "echo override >> log" } },
            },
          },
        },
      }),
    });
    const facts = [ours, theirs].map((side) => [
      side?.read("log"),
      side?.state().resources[0].instances[0].create_before_destroy,
    ]);
    expect(facts[0]).toEqual(facts[1]);
  });
});
