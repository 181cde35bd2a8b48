import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";

const ONE = {
  "main.tf": `
    variable "name" {
      description = "What to call it"
      type        = string
    }
    resource "terraform_data" "a" { input = var.name }
    output "name" { value = terraform_data.a.output }`,
};

describe("apply", () => {
  test("asks for missing variables and for approval, and takes only yes", async () => {
    const here = await project(ONE);
    const declined = await here.run("apply", { input: "web\ny\n" });
    expect(declined).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/var\.name\n {2}What to call it[\s\S]*Apply cancelled/),
    });
    const { stdout } = await here.ok("apply", { input: "web\r\nyes\r\n" });
    expect(stdout).toContain(
      'Apply complete! Resources: 1 added, 0 changed, 0 destroyed.\n\nOutputs:\n\nname = "web"\n',
    );
    expect((await here.ok("destroy -var name=web", { input: "yes\n" })).stdout).toContain(
      "Destroy complete! Resources: 1 destroyed.",
    );
  });

  test("never waits for an answer that cannot come", async () => {
    const here = await project(ONE);
    const missing = await here.spawn("plan", { env: { TF_INPUT: "0" } }).result;
    expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining("No value for required variable") });
    for (const line of ["apply -var name=a -input=false", "apply -var name=a"]) {
      expect(await here.run(line)).toMatchObject({ code: 1, stderr: expect.stringContaining("-auto-approve") });
    }
  });

  test("with no changes asks nothing, and still runs the checks", async () => {
    const here = await project({
      "main.tf": 'verify "up" {\n command = "test -e up"\n timeout = fileexists("up") ? "1m" : "0s"\n}',
      up: "",
    });
    expect((await here.ok("apply")).stdout).toMatch(/No changes[\s\S]*Checks: 1 passed/);
    here.write({ up: null });
    expect(await here.run("apply")).toMatchObject({ code: 1, stdout: expect.stringContaining("Checks: 1 failed") });
  });

  test("does not take an empty folder for a wish to destroy", async () => {
    const here = await project(ONE);
    await here.apply({ name: "a" });
    here.write({ "main.tf": null });
    expect((await here.tryApply()).stderr).toContain("No configuration files");
    expect((await here.destroy()).deleted).toEqual(["terraform_data.a"]);
  });

  test("groups identical failures, and says what is left", async () => {
    const here = await project({
      "main.tf": `
        provisioner "local-exec" "join" {
          count   = 6
          command = "exit \${[0, 7, 7, 3, 7, 0][count.index]}"
        }
        provisioner "local-exec" "after" {
          command    = "true"
          depends_on = [provisioner.join]
        }`,
    });
    const { code, stdout, stderr } = await here.tryApply();
    expect(code).toBe(1);
    expect(stderr.match(/^Error:/gm)).toHaveLength(2);
    expect(stdout).toContain("Runs: 2 passed, 4 failed, 1 not started.");
    expect(stdout).toMatch(
      /3 × provisioner\.join run failed: .*status 7.*\n +provisioner\.join\[1\]\n +provisioner\.join\[2\]\n +provisioner\.join\[4\]\n/,
    );
    expect(stdout).toContain("stemform logs 'provisioner.join[1]'");
  });

  test("finishes when its reader goes away", async () => {
    const here = await project({ "main.tf": 'provisioner "local-exec" "loud" { command = "seq 200000; touch done" }' });
    const running = here.spawn("apply -auto-approve");
    await running.waitFor("Running");
    running.stdout.destroy();
    expect(await running.result).toMatchObject({ code: 0, stderr: "" });
    expect(here.exists("done")).toBe(true);
  });

  test("loses no output to a slow reader", async () => {
    const here = await project({ "main.tf": 'provisioner "local-exec" "loud" { command = "seq 50000" }' });
    const script = "stemform apply -auto-approve | (sleep 1; grep -c '^provisioner.loud.*: [0-9]*$')";
    expect((await here.start("sh", ["-c", script], { input: "" }).result).stdout).toBe("50000\n");
  });
});

describe("a saved plan", () => {
  test("is private, applies as it was made, and then is stale", async () => {
    const here = await project({ ...ONE, saved: "an older, public file" });
    expect((await here.run("plan -var name=a -out=saved -detailed-exitcode")).code).toBe(2);
    expect(statSync(here.path("saved")).mode & 0o777).toBe(0o600);
    here.write({ "main.tf": "broken {" });
    expect((await here.ok("show saved")).stdout).toContain('+ input  = "a"');
    expect((await here.run("apply -var name=b saved")).stderr).toContain("Can't change variable");
    await here.ok("apply -var name=a saved");
    expect(await here.outputs()).toEqual({ name: "a" });
    here.write(ONE);
    expect(await here.run("apply saved")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Saved plan is stale"),
    });
    expect((await here.run("plan -var name=a -detailed-exitcode")).code).toBe(0);
  });

  test("is refused in another workspace, and so is a file that is no plan", async () => {
    const here = await project(ONE);
    await here.ok("plan -var name=a -out=saved");
    await here.ok("workspace new other");
    expect((await here.run("apply saved")).stderr).toContain('made for the workspace "default"');
    for (const name of ["main.tf", "absent", "."]) {
      expect(await here.run(["apply", name])).toMatchObject({
        code: 1,
        stderr: expect.not.stringContaining("Internal"),
      });
    }
  });
});

describe("an interrupt", () => {
  const SLOW = {
    "main.tf": `
      resource "terraform_data" "first" {}
      provisioner "local-exec" "slow" {
        command    = "echo waiting; for i in $(seq 1800); do test -e go && break; sleep 0.1; done"
        depends_on = [terraform_data.first]
      }
      resource "terraform_data" "last" { depends_on = [provisioner.slow] }`,
  };

  test("starts nothing new, and keeps what finished", async () => {
    const here = await project(SLOW);
    const running = here.spawn("apply -auto-approve");
    await running.waitFor("): waiting");
    running.kill("SIGINT");
    await running.waitFor("Interrupted");
    here.write({ go: "" });
    expect((await running.result).code).toBe(1);
    expect((await here.apply()).created).toEqual(["terraform_data.last"]);
  });

  test("leaves at once the second time, and the next plan names what was in flight", async () => {
    const here = await project(SLOW);
    const running = here.spawn("apply -auto-approve");
    await running.waitFor("): waiting");
    running.kill("SIGTERM");
    await running.waitFor("Interrupted");
    running.kill("SIGINT");
    expect(await running.result).toMatchObject({ code: 1, stderr: expect.stringContaining("leaving now") });
    here.write({ go: "" });
    expect((await here.ok("plan")).stdout).toMatch(/Warning:[\s\S]*provisioner\.slow/);
    expect((await here.ok("logs provisioner.slow")).stdout).toMatch(/unfinished\nwaiting\n/);
  });

  test("at the prompt cancels", async () => {
    const here = await project(ONE);
    const running = here.spawn("apply -var name=a");
    await running.waitFor("Enter a value");
    running.kill("SIGINT");
    expect(await running.result).toMatchObject({ code: 1, stdout: expect.stringContaining("Apply cancelled") });
  });
});

test("import takes over an object, and refresh records new outputs", async () => {
  const here = await project({
    "main.tf": 'resource "terraform_data" "a" {}\noutput "id" { value = terraform_data.a.id }',
  });
  expect((await here.ok("import terraform_data.a abc")).stdout).toContain("Import successful!");
  expect((await here.ok("refresh")).stdout).toContain('id = "abc"');
  expect((await here.run("plan -detailed-exitcode")).code).toBe(0);
});

test("the console evaluates expressions of several lines, and stops at an error", async () => {
  const here = await project(ONE);
  await here.apply({ name: "web" });
  const input = 'upper(terraform_data.a.output)\n[\n  "(",\n][0]\ntype(toset([1]))\nvar.name\nvar.nmae\n1\n';
  const { code, stdout, stderr } = await here.run("console", { input });
  expect(stdout).toBe('"WEB"\n"("\nset(number)\n(known after apply)\n');
  expect([code, stderr]).toEqual([1, expect.stringContaining("var.nmae is not declared")]);
});

test("the console knows no instances before the first apply, and takes type() only whole", async () => {
  const here = await project({ "main.tf": 'resource "terraform_data" "a" { count = 2 }' });
  const { stdout, stderr } = await here.run("console", { input: "terraform_data.a[*].id\n[type(1)]\n" });
  expect([stdout, stderr]).toEqual(["(known after apply)\n", expect.stringContaining("must be the whole expression")]);
});

test("a saved plan that does not read its ephemeral variable applies without it, with a warning", async () => {
  const here = await project({
    "main.tf": `variable "token" { ephemeral = true }
      resource "terraform_data" "a" {
        provisioner "local-exec" { command = "true \${var.token}" }
      }`,
  });
  await here.apply({ token: "one" });
  here.write({ "more.tf": 'resource "terraform_data" "b" {}' });
  await here.ok("plan -out=saved -var=token=two");
  expect((await here.ok("apply -input=false saved")).stdout).toContain("refuse to apply without it");
});

test("an ephemeral root output is neither shown nor stored", async () => {
  const here = await project({
    "main.tf": 'variable "token" { ephemeral = true }\noutput "o" {\nvalue = var.token\nephemeral = true\n}',
    "more.tf": 'resource "terraform_data" "a" {}',
  });
  const { stdout } = await here.apply({ token: "hunter2" });
  expect(stdout).toContain("Ephemeral output in the root module");
  expect(stdout + here.read("terraform.tfstate")).not.toContain("hunter2");
  expect(await here.outputs()).toEqual({});
});

test("a plan tells of moves, imports, removals and drift", async () => {
  const here = await project({ "main.tf": 'resource "terraform_data" "old" {}\nresource "terraform_data" "kept" {}' });
  const fake = await withFakeProvider(here);
  here.write({ "thing.tf": 'resource "fake_thing" "a" { name = "a" }\noutput "thing" { value = fake_thing.a.id }' });
  await here.apply();
  expect(fake.objects()).toEqual(["a"]);
  here.write({
    ".fake/objects": null,
    "main.tf": `
      resource "terraform_data" "new" {}
      resource "terraform_data" "found" {}
      moved {
        from = terraform_data.old
        to   = terraform_data.new
      }
      import {
        to = terraform_data.found
        id = "abc"
      }
      removed {
        from = terraform_data.kept
        lifecycle { destroy = false }
      }`,
  });
  const { stdout } = await here.apply();
  expect(stdout).toMatch(/changed outside of Stemform\n\n {2}# fake_thing\.a has been deleted/);
  expect(stdout).toContain("# terraform_data.old has moved to terraform_data.new");
  expect(stdout).toMatch(/found will be imported\n.*\n +id = "abc"/);
  expect(stdout).toContain("Plan: 1 to import, 1 to add, 0 to change, 0 to destroy, 1 to forget.");
  expect(stdout).toContain("Apply complete! Resources: 1 imported, 1 added, 0 changed, 0 destroyed, 1 forgotten.");
});
