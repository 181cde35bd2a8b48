import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project } from "../rig/project.ts";

const SECRET = "s3cr3t-t0ken";

const CLUSTER = {
  "main.tf": `
    variable "release" { default = "1" }
    variable "nodes" { default = 3 }
    variable "token" {
      default   = "${SECRET}"
      sensitive = true
    }
    resource "terraform_data" "node" {
      count = var.nodes
      connection { type = "local" }
    }
    provisioner "remote-exec" "install" {
      resource    = terraform_data.node
      environment = { TOKEN = var.token, RELEASE = var.release }
      inline      = ["echo installing $RELEASE with $TOKEN on \${count.index}", "true"]
      destroy { inline = ["echo leaving"] }
      rollout {
        batch = 2
        gate  = verify.healthy
      }
    }
    verify "healthy" {
      resource = terraform_data.node
      inline   = ["echo '<sick> & tired'; test ! -e sick\${count.index}"]
      timeout  = fileexists("sick\${count.index}") ? "0s" : "1m"
    }
    provisioner "local-exec" "announce" {
      command    = "true"
      depends_on = [provisioner.install]
    }`,
};

function stream({ stdout }) {
  return stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test("a plan gives each run's reason and diff, the undos and the batches", async () => {
  const here = await project(CLUSTER);
  await here.apply();
  const { stdout } = await here.ok("plan -var release=2 -var nodes=2 -var token=another-secret");
  expect(stdout).toMatch(
    /install\[0\] will run again\n.*install\[1\] will run again\n {2}# \(because its inputs changed\)/,
  );
  expect(stdout).toMatch(/~ environment\.RELEASE += "1" -> "2"/);
  expect(stdout).toMatch(/~ environment\.TOKEN += \(sensitive value\) -> \(sensitive value\)/);
  expect(stdout).toContain("provisioner.install[2] will be undone");
  expect(stdout).toContain("Runs: 2 to run, 1 to undo.");
  expect(stdout).toMatch(/gated by verify\.healthy\n {2}batch 1: terraform_data\.node\[0\], terraform_data\.node\[1\]/);
  expect(stdout).not.toMatch(/s3cr3t|another-secret/);
});

test("the -json stream tells of runs, checks and batches", async () => {
  const here = await project(CLUSTER);
  const result = await here.ok("apply -auto-approve -json");
  const messages = stream(result);
  const count = (wanted) => messages.filter(({ type }) => type === wanted).length;
  expect(["planned_run", "run_start", "run_complete", "verify_complete", "batch_start"].map(count)).toEqual([
    4, 4, 4, 3, 2,
  ]);
  expect(messages.find(({ type }) => type === "run_output").hook.output).toContain("with (sensitive value) on");
  expect(messages.findLast(({ type }) => type === "change_summary").runs).toEqual({ run: 4, undo: 0, verify: 3 });
  expect(result.stdout).not.toContain(SECRET);
  expect(stream(await here.run("apply -json")).at(-1)).toMatchObject({ "@level": "error", type: "diagnostic" });
});

test("verify reports as text, JSON and JUnit", async () => {
  const here = await project(CLUSTER);
  await here.apply();
  expect((await here.ok("verify")).stdout).toContain("Verify complete! Checks: 3 passed.");
  here.write({ sick1: "" });
  await here.ok(["verify", "-target=verify.healthy[0]"]);
  const result = await here.run("verify -json -junit-xml=checks.xml");
  expect(result.code).toBe(1);
  expect(stream(result).at(-1).verify).toMatchObject({ ok: false, passed: 2, failed: 1 });
  const xml = here.read("checks.xml");
  expect(xml).toContain('<testsuite name="verify.healthy" tests="3" failures="1"');
  expect(xml).toMatch(/<testcase name="verify\.healthy\[1\]"[^>]*><failure [^>]*>&#60;sick&#62; &#38; tired/);
  here.write({ "main.tf": "broken {" });
  await here.run("verify -junit-xml=checks.xml");
  expect(here.read("checks.xml")).toContain('<error message="Unclosed configuration block">');
});

test("graph marks the barrier, in DOT and in Mermaid", async () => {
  const here = await project(CLUSTER);
  const arrows = (await here.ok("graph")).stdout.match(/".*" -> .*/g).sort();
  expect(arrows).toEqual([
    '"provisioner.announce" -> "provisioner.install" [label="all", penwidth = 2.5];',
    '"provisioner.install" -> "terraform_data.node";',
    '"verify.healthy" -> "provisioner.install";',
  ]);
  expect((await here.ok("graph -format=mermaid")).stdout).toMatch(
    /^flowchart RL\n[\s\S]*\{\{"verify\.healthy"\}\}[\s\S]*==>\|all\|/,
  );
});

describe("logs", () => {
  test("are private and masked, outlast later checks, and are not kept for ever", async () => {
    const here = await project(CLUSTER);
    await here.apply();
    await here.apply({ release: 2 });
    for (let times = 0; times < 11; times++) await here.ok(["verify", "-target=verify.healthy[0]"]);
    const { stdout } = await here.ok(["logs", "provisioner.install[1]"]);
    expect(stdout).toMatch(
      /^==> provisioner\.install\[1\], .* passed after .*\ninstalling 2 with \(sensitive value\) on 1\n$/,
    );
    expect((await here.ok("logs -all provisioner.install")).stdout.match(/^installing/gm)).toHaveLength(6);
    expect((await here.run("logs provisioner.instal")).stderr).toContain('Did you mean "provisioner.install"?');

    const history = here.path(".terraform/stemform/history/default");
    expect(readdirSync(history)).toHaveLength(2 + 10);
    for (const name of readdirSync(history, { recursive: true, encoding: "utf8" })) {
      const stats = statSync(join(history, name));
      expect(stats.mode & 0o077).toBe(0);
      if (stats.isFile()) expect(here.read(join(".terraform/stemform/history/default", name))).not.toContain(SECRET);
    }
  });

  test("keep the head and the tail of a flood", async () => {
    const here = await project({ "main.tf": 'provisioner "local-exec" "flood" { command = "seq -f %040g 50000" }' });
    await here.apply();
    const { stdout } = await here.ok("logs provisioner.flood");
    expect(stdout).toMatch(/^.*\n0+1\n0+2\n[\s\S]*\n\[\d+ characters left out\]\n[\s\S]*\n0+50000\n$/);
    expect(stdout.length).toBeLessThan(1.5e6);
  });

  test("that cannot be written do not stop the apply", async () => {
    const here = await project({
      "main.tf": 'provisioner "local-exec" "a" { command = "echo a" }',
      ".terraform/stemform/history": "",
    });
    expect((await here.apply()).stdout).toMatch(/Warning: The run logs could not be kept[\s\S]*Runs: 1 passed/);
  });
});
