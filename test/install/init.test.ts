import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { PLATFORM } from "../../src/install/place.ts";
import { FAKE_REQUIREMENT, fakePlugin } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

const LOCK = ".terraform.lock.hcl";
const flat = (text: string) => text.replace(/[│\s]+/g, " ");

needs(
  "plugins",
  "tofu",
  "terraform",
)("init with real plugins", () => {
  const files = {
    "main.tf": 'resource "random_id" "a" { byte_length = 2 }\nresource "null_resource" "b" {}',
  };
  const init = ["init", `-plugin-dir=${tool("plugins")}`];

  test.each(["tofu", "terraform"])("a folder that %s initialised is used as it is", async (name) => {
    const folder = await project(files);
    expect(await folder.stock(name, "init")).toMatchObject({ code: 0 });
    const lock = folder.read(LOCK);
    expect(lock).toContain("hashicorp/null");
    expect((await folder.ok("providers schema -json")).stdout).toContain("random_id");
    expect((await folder.ok(init)).stdout).toContain("Using previously-installed hashicorp/random");
    expect(folder.read(LOCK)).toBe(lock);

    folder.write({ "more.tf": 'resource "time_static" "c" {}' });
    await folder.ok(init);
    expect(folder.read(LOCK).startsWith(lock.slice(0, lock.indexOf("provider ")))).toBe(true);
    expect(folder.read(LOCK)).toMatch(/hashicorp\/null/);
    expect(await folder.stock(name, "init")).toMatchObject({ code: 0 });
  });

  test("Terraform plans in a folder that Stemform initialised", async () => {
    const folder = await project({
      "main.tf": 'module "a" { source = "./a/" }',
      "a/main.tf": 'resource "time_static" "c" {}',
    });
    await folder.ok(init);
    expect((await folder.stock("terraform", "plan -no-color")).stdout).toContain("1 to add");
  });

  test("-lockfile=readonly refuses to add or drop a provider; a plain init drops it", async () => {
    const folder = await project(files);
    expect((await folder.run([...init, "-lockfile=readonly"])).stderr).toContain("dependency changes detected");
    await folder.ok(init);
    await folder.ok([...init, "-lockfile=readonly"]);
    folder.write({ "main.tf": "locals {}" });
    expect((await folder.run([...init, "-lockfile=readonly"])).code).toBe(1);
    await folder.ok([...init, "-backend=false"]);
    expect(folder.read(LOCK)).toContain("random");
    await folder.ok(init);
    expect(folder.read(LOCK)).not.toContain("random");
  });

  test("a provider that only the state needs is installed, and `providers` lists it as Terraform does", async () => {
    const folder = await project({ "main.tf": 'resource "random_id" "a" { byte_length = 2 }' });
    await folder.stock("terraform", "init");
    await folder.stock("terraform", "apply -auto-approve");
    folder.write({
      ".terraform": null,
      [LOCK]: null,
      "main.tf": 'module "a" { source = "./a" }\nresource "time_static" "c" {}',
      "a/main.tf": 'terraform {\n required_providers {\n tls = { version = "~> 4" }\n }\n}',
    });
    expect((await folder.ok(init)).stdout).toContain("Installed hashicorp/random");
    const theirs = await folder.stock("terraform", "providers -no-color");
    expect((await folder.ok("providers")).stdout.trim()).toBe(theirs.stdout.trim());
  });
});

test("a plugin that was altered after init is never run, until init mends it", async () => {
  const folder = await project({ "main.tf": FAKE_REQUIREMENT });
  expect(flat((await folder.run("providers schema -json")).stderr)).toContain('Run "stemform init"');
  const init = ["init", `-plugin-dir=${fakePlugin().mirror}`];
  await folder.ok(init);
  const installed = `.terraform/providers/example.com/test/fake/1.0.0/${PLATFORM}`;
  folder.write({ [installed]: null, [`${installed}/terraform-provider-fake_v1.0.0`]: "#!/bin/sh\ntouch ran\n" });
  expect(flat((await folder.run("providers schema -json")).stderr)).toContain("matches none of the checksums");
  expect(folder.exists("ran")).toBe(false);
  await folder.ok(init);
  await folder.ok("providers schema -json");
});

test("terraform.d/plugins is searched without being named, and ~/.terraformrc can override a provider", async () => {
  const home = await project({
    ".terraformrc": '\uFEFFplugin_cache_dir = "${HOME}/cache"\r\ndisable_checkpoint = true\r\n',
  });
  const folder = await project({ "main.tf": FAKE_REQUIREMENT });
  Object.assign(folder.env, { HOME: home.dir, TF_CLI_CONFIG_FILE: undefined, HTTPS_PROXY: "unusable://" });
  cpSync(fakePlugin().mirror, folder.path("terraform.d/plugins"), { recursive: true });
  expect((await folder.ok("init")).stdout).toContain("Installed test/fake v1.0.0");

  const build = `${fakePlugin().mirror}/example.com/test/fake/1.0.0/${PLATFORM}`;
  home.write({
    ".terraformrc": `provider_installation {\n  dev_overrides {\n    "example.com/test/fake" = "${build}"\n  }\n}`,
  });
  folder.write({ ".terraform": null, [LOCK]: null });
  expect((await folder.ok("init")).stdout).toContain("development overrides");
  expect((await folder.ok("providers schema -json")).stdout).toContain("fake_thing");
});

test("mistakes in the lock file and the CLI configuration are located, and no token is shown", async () => {
  const folder = await project({
    "main.tf": FAKE_REQUIREMENT,
    [LOCK]: 'provider "example.com/test/fake" {\n  version = "../../x"\n}\n',
    "cli.tfrc": 'credentials "example.com" {\n  token = "sesame" oops\n}\n',
  });
  expect((await folder.run("init")).stderr).toContain(".terraform.lock.hcl line 2");
  const { stderr } = await folder.run("init", { env: { TF_CLI_CONFIG_FILE: "cli.tfrc" } });
  expect(stderr).toContain("cli.tfrc:2");
  expect(stderr).not.toContain("sesame");
});
