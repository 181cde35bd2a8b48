import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { type Project, project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { messagesOf } from "./suites.ts";

const assertion = (condition: string, message = "wrong") =>
  `assert {\n condition = ${condition}\n error_message = "${message}"\n}`;
const statesKept = (folder: Project) => readdirSync(folder.path(".terraform/stemform/tests"));

describe.concurrent("stemform test", () => {
  test("shows verdicts, both sides of a comparison and the counts, and leaves the real state alone", async () => {
    const folder = await project({
      "main.tf": `resource "terraform_data" "a" { input = tolist(["x"]) }
        output "a" { value = terraform_data.a.output }`,
      "tests/one.tftest.hcl": `\ufeffrun "passes" {}\r\nrun "échoue" {\r\n${assertion('output.a == ["x"]')}\r\n}\r\n`,
      "tests/two.tftest.hcl": 'run "replaced" {}',
      "tests/two.tofutest.hcl": 'run "plans" { command = plan }',
    });
    await folder.apply();
    const state = folder.read("terraform.tfstate");
    const { code, stdout, stderr } = await folder.run("test -verbose");
    expect(code).toBe(1);
    expect(stdout.split("\n").filter((line) => /\.\.\. |passed/.test(line))).toEqual([
      "tests/one.tftest.hcl... in progress",
      '  run "passes"... pass',
      '  run "échoue"... fail',
      "tests/one.tftest.hcl... tearing down",
      "tests/one.tftest.hcl... fail",
      "tests/two.tofutest.hcl... in progress",
      '  run "plans"... pass',
      "tests/two.tofutest.hcl... tearing down",
      "tests/two.tofutest.hcl... pass",
      "Failure! 2 passed, 1 failed.",
    ]);
    expect(stdout).toMatch(/# terraform_data.a:[\s\S]*# terraform_data.a will be created/);
    expect(stderr).toMatch(/the left side is tolist\(\[ "x", \]\)\n.*the right side is \[ "x", \]/);
    expect(folder.read("terraform.tfstate")).toBe(state);
    expect(statesKept(folder)).toEqual([]);
  });

  test("never opens the backend", async () => {
    const folder = await project({
      "main.tf": 'terraform {\n backend "http" {}\n}\nresource "terraform_data" "a" {}',
      "main.tftest.hcl": 'run "a" {}',
    });
    expect((await folder.ok("test")).stdout).toContain("Success! 1 passed, 0 failed.");
  });

  test("reports each mistake in a test file with its line, runs nothing, and says so in JUnit", async () => {
    const mistakes = {
      'run "a" { command = destroy }': "Write apply or plan",
      'run "a" {}\nrun "a" {}': "Duplicate run block",
      'run "a" { skip_cleanup = true }': "experiment",
      'run "two words" {}': "Invalid run block name",
      "override_data { target = terraform_data.a }": "address of a data source",
      "override_provisioner { output = {} }": "target",
      'mock_provider "null" { source = "./absent" }': "does not exist",
      'run "a" {\n plan_options { replace = [module.m] }\n}': "can be replaced",
      'run "a" {': "{",
    };
    const files = Object.keys(mistakes).map((text, index) => [`tests/${index}.tftest.hcl`, text]);
    const folder = await project({ "main.tf": "", ...Object.fromEntries(files) });
    const result = await folder.run("test -json -junit-xml=out/report.xml");
    const [, ...found] = messagesOf(result).map(({ diagnostic }) => diagnostic);
    expect(result.code).toBe(1);
    expect(found.map(({ range }) => range.filename)).toEqual(files.map(([name]) => name));
    for (const [index, text] of Object.values(mistakes).entries())
      expect(`${found[index].summary} ${found[index].detail}`).toContain(text);
    expect(folder.read("out/report.xml")).toContain(`errors="${files.length}"`);

    expect((await folder.ok("init")).stdout).toContain('Only "stemform test" is affected');
    await folder.ok("validate");
    expect((await folder.run("validate -test-directory=tests")).stderr).toContain("Duplicate run block");
  });

  test("refuses a filter or a folder that names nothing", async () => {
    const folder = await project({ "main.tf": "", "tests/main.tftest.hcl": 'run "a" {}' });
    const lines = ["-filter=tests/mian.tftest.hcl", "-test-directory=absent", "-test-directory=.."];
    const results = await Promise.all(lines.map((line) => folder.run(`test ${line}`)));
    expect(results.map(({ code }) => code)).toEqual([1, 1, 1]);
    expect(results[0].stderr).toContain('"tests/main.tftest.hcl"?');
    expect(results[1].stderr).toContain("not a folder");
    expect(results[2].stderr).toContain("within the root module");
    await folder.ok("test -filter=./tests/main.tftest.hcl");
  });

  test("shows no secret, in a message, a comparison or the report", async () => {
    const folder = await project({
      "main.tf": `variable "key" { sensitive = true }
        resource "terraform_data" "a" { input = var.key }`,
      "main.tftest.hcl": `run "a" {
        ${assertion('var.key == "other"', "It is ${var.key}.")}
        ${assertion('terraform_data.a.output == "other"', "It is ${terraform_data.a.output}.")}
      }`,
    });
    const { stdout, stderr } = await folder.run("test -junit-xml=report.xml -var=key=opensesame");
    expect(stderr.match(/Test assertion failed/g)).toHaveLength(2);
    expect(stdout + stderr + folder.read("report.xml")).not.toContain("opensesame");
  });
});

describe.concurrent("cleaning up", () => {
  const slow = {
    "main.tf": `variable "slow" { default = false }
      resource "terraform_data" "first" {
        provisioner "local-exec" {
          when    = destroy
          command = "test ! -e refuse && touch destroyed"
        }
      }
      provisioner "local-exec" "wait" {
        count      = var.slow ? 1 : 0
        depends_on = [terraform_data.first]
        command    = "touch waiting; until [ -e go ] || [ ! -e waiting ]; do sleep 0.1; done"
      }
      resource "terraform_data" "last" {
        count      = var.slow ? 1 : 0
        depends_on = [provisioner.wait]
      }`,
    "a.tftest.hcl": 'run "quick" {}\nrun "slow" {\n variables { slow = true }\n}\nrun "later" {}',
    "b.tftest.hcl": 'run "other" {}',
  };

  async function interrupted(folder: Project, line: string) {
    const running = folder.spawn(line);
    await expect.poll(() => folder.exists("waiting"), { timeout: 120_000 }).toBe(true);
    running.kill("SIGINT");
    await running.waitFor("Interrupt again");
    return running;
  }

  test("after an interrupt, nothing new starts and all is destroyed", async () => {
    const folder = await project(slow);
    const running = await interrupted(folder, "test");
    folder.write({ go: "" });
    const { code, stdout } = await running.result;
    expect(code).toBe(1);
    expect(stdout).toContain("Failure! 1 passed, 1 failed, 2 skipped.");
    expect(folder.exists("destroyed")).toBe(true);
    expect(statesKept(folder)).toEqual([]);
  });

  test("a second interrupt says what is left, and its state can be destroyed", async () => {
    const folder = await project(slow);
    const running = await interrupted(folder, "test -json");
    running.kill("SIGINT");
    await running.waitFor("test_interrupt");
    folder.write({ go: "" });
    const left = messagesOf(await running.result).at(-1).test_interrupt;
    expect(left.state).toEqual([{ instance: "terraform_data.first" }, { instance: "provisioner.wait[0]" }]);
    expect(left.planned).toEqual(["terraform_data.last[0]"]);
    expect((await folder.destroy({}, `-state=${left.state_files[0]}`)).deleted).toEqual(["terraform_data.first"]);
  });

  test("a failed destroy fails the tests, also in JUnit, and names a command that finishes it", async () => {
    const folder = await project({ ...slow, "a.tftest.hcl": null, refuse: "" });
    const { code, stderr } = await folder.run("test -junit-xml=report.xml");
    expect(code).toBe(1);
    expect(stderr).toContain("b.tftest.hcl/other has left these behind:\n  - terraform_data.first\n");
    expect(folder.read("report.xml")).toMatch(/errors="1"[\s\S]*has left these behind/);
    folder.write({ refuse: null });
    await folder.ok(`${/"stemform (destroy .*)"/.exec(stderr)[1]} -auto-approve`);
    expect(folder.exists("destroyed")).toBe(true);
  });

  test("a helper's state outlives what was built on it, also if a later block plans it again", async () => {
    const logged = (name: string) => `resource "terraform_data" "a" {
      provisioner "local-exec" {
        when    = destroy
        command = "echo ${name} >> order"
      }
    }`;
    const helper = 'module { source = "./helper" }';
    const folder = await project({
      "main.tf": logged("main"),
      "helper/main.tf": logged("helper"),
      "main.tftest.hcl": `run "a" {\n${helper}\n}\nrun "b" {}\nrun "c" {\ncommand = plan\n${helper}\n}`,
    });
    await folder.ok("test");
    expect(folder.read("order")).toBe("main\nhelper\n");
  });
});

needs("plugins", "terraform")("what only the tests need", () => {
  const files = (provider: string) => ({
    "main.tf": "",
    "tests/setup/main.tf": `module "inner" { source = "../inner" }`,
    "tests/inner/main.tf": `resource "${provider}_pet" "a" {}`,
    "tests/main.tftest.hcl": 'run "setup" {\n module { source = "./tests/setup" }\n}',
  });

  test("is installed by init, under the same names as by Terraform", async () => {
    const folder = await project(files("random"));
    expect((await folder.run("test")).stderr).toContain("stemform init");
    await folder.ok("init");
    await folder.ok("test");
    const keys = (each: Project) =>
      JSON.parse(each.read(".terraform/modules/modules.json"))
        .Modules.map(({ Key }) => Key)
        .sort();
    const stock = await project(files("random"));
    await stock.stock("terraform", "init");
    expect(keys(folder)).toEqual(keys(stock));
    expect((await folder.ok("providers -test-directory=tests")).stdout).toContain("hashicorp/random");
  });

  test("does not fail init when it cannot be had", async () => {
    const folder = await project(files("absent"));
    expect((await folder.ok("init")).stdout).toMatch(/Warning: Failed to query[\s\S]*Only "stemform test"/);
    await folder.ok("plan");
  });
});
