import { readdirSync, statSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { pressCtrlC } from "../rig/processes.ts";
import { type Project, project, STEMFORM } from "../rig/project.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { settled } from "./observation.ts";

const PATIENCE = { timeout: 60_000 };

const held = (name: string) =>
  `"echo begin ${name} >> log; until test -e go; do sleep 0.05; done; echo end ${name} >> log"`;

const BUSY = {
  log: "",
  "main.tf": `
    resource "fake_thing" "stoppable" { name = "stoppable" }
    resource "fake_thing" "stubborn" { name = "stubborn" }
    resource "terraform_data" "machine" {
      provisioner "local-exec" { command = "echo first >> log" }
      provisioner "local-exec" {
        command    = ${held("nested")}
        on_failure = continue
      }
      provisioner "local-exec" { command = "echo third >> log" }
    }
    provisioner "local-exec" "named" { command = ${held("named")} }
    provisioner "local-exec" "later" {
      command    = "echo later >> log"
      depends_on = [provisioner.named]
    }
    verify "patient" { command = "test -e go" }`,
};

const logOf = (here: Project) => here.read("log").split("\n").slice(0, -1).sort();

/** An apply with every kind of work under way. It leads a process group, as a shell's foreground job does. */
async function busyApply() {
  const here = await project(BUSY);
  const fake = await withFakeProvider(here, { faults: { "create stoppable": "wait", "create stubborn": "hang" } });
  const running = here.spawn("apply -auto-approve", { input: "", detached: true });
  const underWay = () => [...logOf(here), ...fake.calls().filter((call) => call.startsWith("create"))];
  await expect.poll(underWay, PATIENCE).toHaveLength(5);
  return { here, fake, running };
}

describe("an interrupt", () => {
  test.each(["Ctrl-C", "SIGTERM"])(
    "by %s stops providers and nested commands, and lets a named one end",
    async (how) => {
      const { here, fake, running } = await busyApply();
      if (how === "Ctrl-C") pressCtrlC(running);
      else running.kill("SIGTERM");
      await running.waitFor(/fake_thing.stoppable: .*(failed|errored)/i);
      await running.waitFor(/terraform_data.machine: .*(failed|errored)/i);
      fake.set({});
      here.write({ go: "" });
      expect((await running.result).code).toBe(1);
      await settled(here);
      expect(logOf(here)).toEqual(["begin named", "begin nested", "end named", "first"]);
      expect(fake.objects()).toEqual(["stubborn"]);

      here.write({ log: "" });
      const next = await here.apply({}, "-resume");
      expect(next.stdout).not.toContain("in doubt");
      expect(logOf(here)).toEqual(["begin nested", "end nested", "later", "third"]);
      expect(fake.objects()).toEqual(["stoppable", "stubborn"]);
    },
  );

  test("the second time leaves nothing running, and only what had not ended in doubt", async () => {
    const { here, fake, running } = await busyApply();
    pressCtrlC(running);
    await running.waitFor(/fake_thing.stoppable: .*(failed|errored)/i);
    await running.waitFor(/terraform_data.machine: .*(failed|errored)/i);
    pressCtrlC(running);
    expect((await running.result).code).toBe(1);
    await settled(here);
    expect(logOf(here)).toEqual(["begin named", "begin nested", "first"]);

    const files = readdirSync(here.dir, { recursive: true, encoding: "utf8" });
    const kept = files.filter((name) => /^terraform\.tfstate|history.*\.(log|jsonl)$/.test(name));
    expect(kept).toEqual(expect.arrayContaining(["terraform.tfstate", "terraform.tfstate.journal"]));
    expect(kept.filter((name) => (statSync(here.path(name)).mode & 0o777) !== 0o600)).toEqual([]);

    fake.set({});
    here.write({ go: "", log: "" });
    const { stdout } = await here.apply({}, "-resume");
    expect(stdout.match(/\w+\.\w+(?= was (being|running))/g)?.sort()).toEqual([
      "fake_thing.stubborn",
      "provisioner.named",
    ]);
    expect(logOf(here)).toEqual(["begin named", "begin nested", "end named", "end nested", "later", "third"]);
    expect(fake.objects()).toEqual(["stoppable", "stubborn"]);
  });

  test("while planning changes nothing, and frees the lock", async () => {
    const here = await project(BUSY);
    const fake = await withFakeProvider(here, { faults: { plan: "wait" } });
    const running = here.spawn("apply -auto-approve");
    await expect.poll(fake.calls, PATIENCE).toContain("plan");
    running.kill("SIGINT");
    expect((await running.result).code).toBe(1);
    expect([logOf(here), fake.objects()]).toEqual([[], []]);
    fake.set({});
    await here.ok("plan");
  });
});

needs("sshd")("Ctrl-C over SSH", () => {
  test("lets a run and an undo that have started finish, and records them", async () => {
    const rig = await startHosts(1);
    onTestFinished(rig.stop);
    const here = await project({ log: "" });
    const inline = (name: string) => `inline = ["cd ${here.dir}", ${held(name)}]`;
    here.write({
      "main.tf": `
        provisioner "remote-exec" "service" {
          connection {
            host        = "${rig.hosts[0].address}"
            port        = ${rig.hosts[0].port}
            user        = "${rig.user}"
            private_key = file("${rig.privateKeyPath}")
          }
          ${inline("run")}
          destroy { ${inline("undo")} }
        }`,
    });
    for (const [command, step, left] of [
      ["apply", "run", "provisioner.service\n"],
      ["destroy", "undo", ""],
    ]) {
      here.write({ go: null, log: "" });
      const running = here.spawn([command, "-auto-approve"], { input: "", detached: true });
      await expect.poll(() => logOf(here), PATIENCE).toEqual([`begin ${step}`]);
      pressCtrlC(running);
      await running.waitFor("Interrupted");
      here.write({ go: "" });
      expect((await running.result).stdout).toMatch(/(Run|Undo) complete/);
      expect(logOf(here)).toEqual([`begin ${step}`, `end ${step}`]);
      expect((await here.ok("state list")).stdout).toBe(left);
    }
  });
});

describe("a write that fails in mid-apply", () => {
  const WORK = `
    resource "fake_thing" "node" {
      count = 24
      name  = "node\${count.index}"
      value = format("%2000s", "")
    }
    provisioner "local-exec" "setup" {
      resource = fake_thing.node
      command  = "echo \${self.name} >> log"
    }`;

  test("for lack of room stops new work, and every object is on record or named", async () => {
    const here = await project({ "main.tf": WORK, log: "" });
    const fake = await withFakeProvider(here);
    const limited = ["-c", 'ulimit -f 64; exec "$@"', "sh", process.execPath, STEMFORM];
    const { code, stderr } = await here.start("/bin/sh", [...limited, "apply", "-auto-approve", "-parallelism=2"])
      .result;
    expect(code).toBe(1);
    expect(stderr.match(/Error: .*/g)).toEqual(["Error: Failed to write state", "Error: Failed to save state"]);
    expect(fake.objects().length).toBeGreaterThan(0);
    expect(fake.objects().length).toBeLessThan(24);

    const listed = (await here.ok("state list")).stdout;
    const plan = (await here.ok("plan")).stdout;
    const addresses = fake.objects().map((name) => `fake_thing.node[${name.slice(4)}]`);
    const unrecorded = addresses.filter((address) => !listed.includes(address));
    expect(unrecorded.filter((address) => !plan.includes(`${address} was being created`))).toEqual([]);
  });

  test("keeps the results of what was under way, and no step runs twice afterwards", async () => {
    // A folder in the state file's place refuses every snapshot, also to root.
    const sabotage = `
      provisioner "local-exec" "sabotage" {
        command = "mv terraform.tfstate kept && mkdir -p terraform.tfstate/in-the-way"
        depends_on = [terraform_data.first]
      }
      resource "terraform_data" "first" {}`;
    const here = await project({
      "main.tf": WORK.replace("count = 24", "count = 4\ndepends_on = [provisioner.sabotage]") + sabotage,
      log: "",
    });
    const fake = await withFakeProvider(here);
    const failed = await here.tryApply({}, "-parallelism=2");
    expect(failed.code).toBe(1);
    expect(failed.stderr).toContain("stemform state push errored.tfstate");
    expect(statSync(here.path("errored.tfstate")).mode & 0o777).toBe(0o600);
    expect(logOf(here)).toEqual([]);

    here.write({ "terraform.tfstate": null });
    here.write({ "terraform.tfstate": here.read("kept") });
    await here.ok("state push errored.tfstate");
    const next = await here.apply();
    expect(next.ran).not.toContain("provisioner.sabotage");
    expect(fake.objects()).toEqual(["node0", "node1", "node2", "node3"]);
    expect(logOf(here)).toEqual(fake.objects());
  });
});
