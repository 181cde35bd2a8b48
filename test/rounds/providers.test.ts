import { expect, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";
import { discovery, flowing, planOf, roundsIn, stateList, takeLog } from "./parts.ts";

/** The fake provider works again once this has been created. It may read its settings meanwhile, hence the rename. */
const MENDING = `
  resource "terraform_data" "server" {
    input = "there"
    provisioner "local-exec" { command = "echo {} > .fake/mended && mv .fake/mended .fake/settings.json" }
  }`;

test("a provider that can plan with an unknown configuration does, and one that cannot is deferred", async () => {
  const folder = await project({
    "main.tf": `${MENDING}
      provider "fake" { label = terraform_data.server.output }
      resource "fake_thing" "easy" { name = "easy" }
      resource "fake_thing" "hard" { name = "hard" }`,
  });
  const fake = await withFakeProvider(folder);
  expect((await planOf(folder)).json.complete).toBe(true);
  for (const step of ["configure", "plan hard"]) {
    fake.set({ faults: { [step]: "fail" } });
    const { text, deferred } = await planOf(folder);
    expect(deferred).toEqual({
      "fake_thing.easy": "provider_config_unknown",
      "fake_thing.hard": "provider_config_unknown",
    });
    expect(text).toContain("waits for terraform_data.server.output. The provider says: Injected");
  }
  expect((await folder.run("plan -defer=false")).stderr).toContain("Injected plan failure");
  fake.set({ faults: { plan: "crash" } });
  expect(roundsIn(await folder.apply())).toBe(2);
  expect(fake.objects()).toEqual(["easy", "hard"]);
});

test("a provider with objects is not configured from a run that is due, and its objects go before that run", async () => {
  const folder = await project({
    "main.tf": `${discovery('destroy { command = "ls .fake/objects | wc -l >> log" }')}
      provider "fake" { label = provisioner.discover.output["names"] }
      resource "fake_thing" "app" { name = "app" }`,
    "old.tf": 'resource "fake_thing" "old" { name = "old" }',
  });
  const fake = await withFakeProvider(folder);
  expect(roundsIn(await folder.apply())).toBe(1);
  folder.write({ "old.tf": null });
  fake.forgetCalls();
  expect((await planOf(folder, { names: "rotated" })).deferred).toEqual({
    "fake_thing.app": "provider_config_unknown",
    "fake_thing.old": "provider_config_unknown",
  });
  expect(fake.calls()).not.toContain("configure");
  expect(roundsIn(await folder.apply({ names: "rotated" }))).toBe(2);
  expect(fake.objects()).toEqual(["app"]);
  const state = folder.read("terraform.tfstate");
  await folder.ok("state rm provisioner.discover");
  expect(flowing((await folder.run("plan -destroy")).stderr)).toContain("fake_thing.app are out of reach");
  folder.write({ "terraform.tfstate": state });
  takeLog(folder);
  await folder.destroy({ names: "due again" });
  expect([takeLog(folder), await stateList(folder)]).toEqual([["0"], []]);
});

test("a destroy needs no output of a run that never succeeded", async () => {
  const folder = await project({
    "main.tf": `
      resource "terraform_data" "host" {}
      provisioner "local-exec" "cluster" {
        resource = terraform_data.host
        command  = "false"
      }
      provider "fake" { label = provisioner.cluster.output["token"] }
      data "fake_echo" "version" { name = "version" }
      resource "fake_thing" "app" { name = "app" }
      resource "terraform_data" "each" { for_each = toset(split(",", provisioner.cluster.output["names"])) }
      module "app" {
        source = "./app"
        count  = provisioner.cluster.output["size"]
      }`,
    "app/main.tf": 'resource "terraform_data" "inner" {}',
  });
  await withFakeProvider(folder);
  expect((await folder.tryApply()).code).toBe(1);
  await folder.destroy();
  expect(await stateList(folder)).toEqual([]);
});

test("a resource that cannot be planned waits for the changes in its depends_on", async () => {
  const text = (dependsOn: string) => `${MENDING}
    resource "fake_thing" "widget" {
      name       = "widget"
      depends_on = [${dependsOn}]
    }
    resource "fake_thing" "other" { name = "other" }`;
  const folder = await project({ "main.tf": text("") });
  const fake = await withFakeProvider(folder, { faults: { "plan widget": "fail" } });
  expect((await folder.run("plan")).stderr).toContain("Injected plan failure");
  folder.write({ "main.tf": text("terraform_data.server") });
  const planned = await planOf(folder);
  expect(planned.deferred).toEqual({ "fake_thing.widget": "absent_prereq" });
  expect(planned.text).toContain(
    "It waits for terraform_data.server. The provider says: Injected plan failure: widget",
  );

  fake.set({ faults: { "validate widget": "fail" } });
  expect(flowing((await folder.run("plan")).stderr)).toContain("Injected validate failure");
  fake.set({ faults: { "plan widget": "fail" } });
  expect((await folder.apply()).created.at(-1)).toBe("fake_thing.widget");
  fake.set({ faults: { "plan widget": "fail" } });
  expect((await folder.run("plan")).code).toBe(1);
});
