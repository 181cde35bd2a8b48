import { expect, test } from "vitest";
import { project } from "../rig/project.ts";

test("a gate's first tries are neither unfinished nor failures, and one batch is singular", async () => {
  const here = await project({
    "main.tf": `
      variable "release" {}
      resource "terraform_data" "node" {
        count = 2
        connection { type = "local" }
      }
      provisioner "remote-exec" "service" {
        resource = terraform_data.node
        inline   = ["touch up\${count.index} # \${var.release}"]
        rollout {
          batch = 2
          gate  = verify.up
        }
      }
      verify "up" {
        resource = terraform_data.node
        inline   = ["test -e up\${count.index}"]
      }`,
  });
  expect((await here.ok("plan -json -var release=1")).stdout).toContain(': 1 batch"');
  await here.apply({ release: 1 });
  here.write({ up1: null });
  expect((await here.apply({ release: 2 })).verified).toHaveLength(2);
  expect((await here.ok("logs -failed")).stdout).toBe("");
  const { stdout } = await here.ok("logs");
  expect(stdout).toMatch(/verify\.up\[1\].*not passing yet/);
  expect(stdout).not.toContain("unfinished");
});

test("a run or an undo that is allowed to fail is not told as a success", async () => {
  const here = await project({
    "main.tf": `
      provisioner "local-exec" "step" {
        command    = "exit 3"
        on_failure = continue
        destroy {
          command    = "exit 4"
          on_failure = continue
        }
      }`,
  });
  const applied = await here.apply();
  expect(applied.ran).toEqual([]);
  expect(applied.stdout).toMatch(/Run failed after \w+, continuing: .*3.*Runs: 1 allowed to fail\./s);
  expect((await here.ok("logs -failed")).stdout).toContain("allowed to fail");
  const destroyed = await here.destroy({}, "-target=provisioner.step");
  expect(destroyed.undone).toEqual([]);
  expect(destroyed.stdout).toMatch(/Undo given up after .*Runs: 1 not undone\./s);
  expect(destroyed.stdout).not.toContain("everything is being destroyed");
});

test("the advice after a failure names the command that goes on", async () => {
  const here = await project({
    "main.tf": `
      resource "terraform_data" "node" {
        provisioner "local-exec" { command = "false" }
      }
      provisioner "local-exec" "step" {
        command = "true"
        destroy { command = "false" }
      }`,
  });
  const { stdout } = await here.tryApply();
  expect(stdout).toMatch(/the next apply replaces it.*-resume/);
  expect(stdout).not.toContain("to repeat");
  expect((await here.run("destroy -auto-approve")).stdout).toContain("Destroy again to repeat 1 failed step");
});

test("a report's folder is made, and a path that cannot be written stops the work before it begins", async () => {
  const here = await project({ "main.tf": 'resource "terraform_data" "a" {}' });
  for (const path of ["main.tf/run.html", "."]) {
    const refused = await here.tryApply({}, `-report=${path}`);
    expect([refused.created, refused.stderr]).toEqual([[], expect.stringContaining("Cannot write the report")]);
  }
  await here.apply({}, "-report=a/b/run.html");
  await here.ok("verify -junit-xml=c/checks.xml");
  await here.ok("report -out=d/run.html");
  expect(["a/b/run.html", "c/checks.xml", "d/run.html"].filter((name) => !here.exists(name))).toEqual([]);
});
