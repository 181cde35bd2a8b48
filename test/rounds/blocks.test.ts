import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { apply } from "../../src/index.ts";
import { project } from "../rig/project.ts";
import { discovery, flowing, noting, planOf, roundsIn, stateList, takeLog } from "./parts.ts";

const DISKS = `${discovery()}
  resource "terraform_data" "disk" {
    for_each = local.names
    input    = each.key
  }
  provisioner "local-exec" "mount" {
    resource = terraform_data.disk
    ${noting("${each.key}")}
  }
  output "disks" { value = keys(terraform_data.disk) }`;

test("for_each over what a run discovers takes one apply, and no instance is touched until its keys are known", async () => {
  const folder = await project({ "main.tf": DISKS });
  const first = await planOf(folder);
  expect(first.text).toContain("terraform_data.disk Its for_each waits for provisioner.discover.output.");
  expect(first.json.complete).toBe(false);
  expect(first.deferred).toEqual({
    "terraform_data.disk[*]": "instance_count_unknown",
    "provisioner.mount[*]": "deferred_prereq",
  });
  const built = await folder.apply();
  expect(built.stdout.match(/Apply complete!.*\n.*/g)).toEqual([
    "Apply complete! Resources: 2 added, 0 changed, 0 destroyed.\nRuns: 3 passed.",
  ]);
  expect(takeLog(folder).sort()).toEqual(["discover", "run a", "run b"]);
  expect(await folder.outputs()).toEqual({ disks: ["a", "b"] });
  expect((await folder.run("plan -detailed-exitcode")).code).toBe(0);

  const again = await planOf(folder, { names: "b,c" });
  expect(again.text).toContain("terraform_data.disk (2 existing instances left alone)");
  expect(again.json.resource_changes).toBeUndefined();
  const saved = await folder.run("apply saved");
  expect(saved.code).toBe(3);
  expect(saved.stdout + saved.stderr).toContain("Work remains for another round");
  expect(takeLog(folder)).toEqual(["discover"]);
  expect(await folder.outputs()).toEqual({ disks: ["a", "b"] });

  const rest = await folder.apply({ names: "b,c" });
  expect([rest.created, rest.deleted]).toEqual([['terraform_data.disk["c"]'], ['terraform_data.disk["a"]']]);
  expect(takeLog(folder).sort()).toEqual(["run c", "undo a"]);
  await folder.destroy({ names: "x" });
  expect(takeLog(folder).sort()).toEqual(["undo b", "undo c"]);
  expect(await stateList(folder)).toEqual([]);
});

test("a computed attribute decides a module call, whose result decides the next block", async () => {
  const folder = await project({
    "main.tf": `
      variable "zones" {
        type    = list(string)
        default = ["x", "y"]
      }
      resource "terraform_data" "zones" { input = var.zones }
      module "zone" {
        source   = "./zone"
        for_each = toset(terraform_data.zones.output)
        name     = each.key
      }
      resource "terraform_data" "last" {
        lifecycle { enabled = alltrue([for zone in module.zone : zone.name != ""]) }
      }`,
    "zone/main.tf": `
      variable "name" {}
      resource "terraform_data" "net" { input = var.name }
      output "name" { value = terraform_data.net.output }`,
  });
  await folder.ok("init");
  const { text, deferred } = await planOf(folder);
  expect(text).toContain("The for_each of module.zone waits for terraform_data.zones.output.");
  expect(deferred["module.zone[*].terraform_data.net"]).toBe("instance_count_unknown");
  const built = await folder.apply();
  expect([roundsIn(built), built.created.at(-1)]).toEqual([3, "terraform_data.last"]);
  const changed = await folder.apply({ zones: ["y"] });
  expect([changed.created, changed.deleted]).toEqual([[], ['module.zone["x"].terraform_data.net']]);
});

test("what is due in every plan happens once in an apply, which has one record", async () => {
  const folder = await project({
    "main.tf": `${discovery("when = always")}
      resource "terraform_data" "each_time" { triggers_replace = timestamp() }
      resource "terraform_data" "asked" {}
      provisioner "local-exec" "stamp" { command = "echo stamp >> log # \${uuid()}" }
      provisioner "local-exec" "use" {
        for_each   = local.names
        depends_on = [verify.before]
        command    = "echo use \${each.key} | tee -a log"
      }
      verify "before" { command = "echo before >> log" }
      verify "result" { command = "echo result >> log" }`,
  });
  await folder.apply({ names: "a" });
  takeLog(folder);
  const flags = ["-replace=terraform_data.asked", '-replace=provisioner.use["a"]', "-report=report.html"];
  const applied = await folder.apply({ names: "a" }, ...flags);
  expect(applied.stdout + applied.stderr).not.toContain("Warning");
  expect(applied.created.sort()).toEqual(["terraform_data.asked", "terraform_data.each_time"]);
  const log = takeLog(folder);
  expect([log.slice(0, 3).sort(), log.slice(3)]).toEqual([
    ["before", "discover", "stamp"],
    ["use a", "result"],
  ]);
  expect(readdirSync(folder.path(".terraform/stemform/history/default"))).toHaveLength(2);
  for (const name of ["provisioner.discover", "provisioner.use"]) expect(folder.read("report.html")).toContain(name);
  expect((await folder.ok(["logs", 'provisioner.use["a"]'])).stdout).toContain("use a");
});

test("each round asks, under one lock, and a no keeps what came before", async () => {
  const folder = await project({ "main.tf": DISKS });
  const running = folder.spawn("apply");
  running.stdin.write("yes\n");
  await running.waitFor(/Round 2.*Only 'yes'/s);
  expect((await folder.run("plan")).stderr).toMatch(/lock/i);
  running.stdin.end("no\n");
  const { code, stdout } = await running.result;
  expect([code, flowing(stdout)]).toEqual([1, expect.stringContaining("What came before is on record.")]);
  expect(await stateList(folder)).toEqual(["provisioner.discover"]);

  const seen: unknown[] = [];
  const result = await apply({
    directory: folder.dir,
    variables: { names: "c" },
    approve: ({ plan }) => seen.push([plan?.round, plan?.deferred?.map(({ address }) => address)]) > 0,
  });
  expect(seen).toEqual([
    [1, ["provisioner.mount", "terraform_data.disk"]],
    [2, []],
  ]);
  expect([result.ok, result.complete, result.outputs.get("disks")?.plain]).toEqual([true, true, ["c"]]);
});

test("the stream names what is deferred, and ends in one summary", async () => {
  const folder = await project({ "main.tf": DISKS });
  const messages = (await folder.apply({}, "-json")).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const of = (wanted: string) => messages.filter(({ type }) => type === wanted);
  expect(of("deferred_change").map(({ deferred }) => deferred.waits_for)).toEqual([
    ["provisioner.discover.output"],
    ["provisioner.discover.output"],
  ]);
  expect(of("round_start").map(({ round }) => round)).toEqual([2]);
  expect(of("change_summary").map(({ changes }) => [changes.operation, changes.add])).toEqual([
    ["plan", 0],
    ["plan", 2],
    ["apply", 2],
  ]);
});

test("-defer=false refuses, and so does a round that cannot make the keys known", async () => {
  const folder = await project({ "main.tf": DISKS });
  const refused = await folder.tryApply({}, "-defer=false");
  expect([refused.code, takeLog(folder)]).toEqual([1, []]);
  expect(refused.stderr).toContain("Invalid for_each argument");

  folder.write({
    "main.tf": `
      resource "terraform_data" "seed" {}
      resource "terraform_data" "never" { count = length("\${terraform_data.seed.id}\${uuid()}") }`,
  });
  const stuck = await folder.tryApply();
  expect([stuck.code, stuck.created]).toEqual([1, ["terraform_data.seed"]]);
  expect(flowing(stuck.stderr)).toContain('${uuid()}") is still unknown');
  expect(stuck.stdout).toContain("Apply failed! Resources: 1 added");
});

test("replace_triggered_by reaches a deferred instance, also in the next apply", async () => {
  const folder = await project({
    "main.tf": `
      variable "release" { default = 1 }
      resource "terraform_data" "source" { input = { release = var.release, size = 1 } }
      resource "terraform_data" "node" {
        count = terraform_data.source.output.size
        lifecycle { replace_triggered_by = [terraform_data.source] }
      }`,
  });
  await folder.apply();
  expect((await folder.apply({ release: 2 })).created).toEqual(["terraform_data.node[0]"]);
  await planOf(folder, { release: 3 });
  expect((await folder.run("apply saved")).code).toBe(3);
  expect((await folder.apply({ release: 3 })).created).toEqual(["terraform_data.node[0]"]);
  expect((await folder.run("plan -detailed-exitcode -var=release=3")).code).toBe(0);
});

test("what deferred objects stand on is deleted after them", async () => {
  const folder = await project({
    "main.tf": `${discovery()}
      resource "terraform_data" "subnet" { for_each = toset(split(",", var.names)) }
      resource "terraform_data" "template" {
        triggers_replace = var.names
        lifecycle { create_before_destroy = true }
      }
      resource "terraform_data" "node" {
        for_each = terraform_data.template.id == "" ? toset([]) : local.names
        input    = terraform_data.subnet[each.key].id
      }`,
  });
  await folder.apply();
  const { text } = await planOf(folder, { names: "b" });
  expect(text).toMatch(/subnet\["a"\] \(its deletion\) .*It must outlast terraform_data.node/);
  const { deleted } = await folder.apply({ names: "b" });
  expect([deleted[0], deleted.slice(1).sort()]).toEqual([
    'terraform_data.node["a"]',
    ['terraform_data.subnet["a"]', "terraform_data.template"],
  ]);
});
