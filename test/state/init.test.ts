import { afterAll, beforeAll, expect, test } from "vitest";
import { serialiseState } from "../../src/state/format.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { instance, stateOf } from "./samples.ts";
import { backendBlock, listed, stockOk } from "./sharing.ts";
import { type StateServer, startStateServer } from "./state-server.ts";

let server: StateServer;
beforeAll(async () => {
  server = await startStateServer();
});
afterAll(() => server.stop());

const holding = (name: string, lineage = "sample") =>
  serialiseState({ ...stateOf(instance(`terraform_data.${name}`)), lineage, serial: 7 });

test("state moves to a backend and back, with its lineage and serial", async () => {
  const folder = await project({
    "terraform.tfstate": holding("a"),
    "main.tf": backendBlock("http", server.settings("/moved")),
  });
  expect((await folder.run("state list")).stderr).toContain("Backend initialization required");
  expect((await folder.run("init -input=false")).stderr).toContain("-force-copy");
  await folder.ok("init", { input: "yes\n" });
  expect([server.states.get("/moved"), folder.read("terraform.tfstate.backup")]).toEqual([holding("a"), holding("a")]);
  expect(folder.exists("terraform.tfstate")).toBe(false);

  folder.write({ "main.tf": "locals {}" });
  expect((await folder.run("state list")).stderr).toContain("Backend initialization required");
  expect((await folder.run("init")).stderr).toContain("Backend configuration changed");
  await folder.ok("init -migrate-state -force-copy");
  expect(folder.read("terraform.tfstate")).toBe(holding("a"));
  expect(await listed(folder)).toEqual(["terraform_data.a"]);
});

test("every workspace moves, and a state that is replaced is announced and kept", async () => {
  const folder = await project({
    "terraform.tfstate": holding("a"),
    "terraform.tfstate.d/staging/terraform.tfstate": holding("b"),
    "new/default.tfstate": holding("theirs", "other"),
    "main.tf": backendBlock("local", 'path = "new/default.tfstate"\nworkspace_dir = "new"'),
  });
  const { stdout } = await folder.ok("init", { input: "yes\n" });
  expect(stdout).toContain("REPLACING");
  expect(folder.read(".terraform/stemform/replaced-default-7.tfstate")).toBe(holding("theirs", "other"));
  expect(["default.tfstate", "staging/terraform.tfstate"].map((name) => folder.read(`new/${name}`))).toEqual([
    holding("a"),
    holding("b"),
  ]);
});

test("without an answer the backend stays, and after a no the old state is pointed out", async () => {
  const folder = await project({
    "terraform.tfstate": holding("a"),
    "main.tf": backendBlock("local", 'path = "new.tfstate"'),
  });
  const ended = await folder.run("init");
  expect([ended.code, folder.exists(".terraform/terraform.tfstate")]).toEqual([1, false]);
  expect(ended.stderr).toContain("The input ended");
  const { stdout } = await folder.ok("init", { input: "no\n" });
  expect(stdout).toMatch(/"no" to start with an empty state.*left behind at terraform\.tfstate/s);
  expect([folder.read("terraform.tfstate"), folder.exists("new.tfstate")]).toEqual([holding("a"), false]);
});

test("a backend block that names the present place moves nothing", async () => {
  const folder = await project({ "terraform.tfstate": holding("a"), "main.tf": backendBlock("local") });
  await folder.ok("init -input=false");
  expect(await listed(folder)).toEqual(["terraform_data.a"]);
});

test("-backend-config is remembered, the later wins, and -reconfigure copies nothing", async () => {
  const folder = await project({
    "main.tf": backendBlock("local"),
    "one.tfstate": holding("one"),
    "two.tfstate": holding("two"),
    "two.hcl": '\uFEFFpath = "two.tfstate"\r\n',
  });
  await folder.ok("init -backend-config=two.hcl -backend-config=path=one.tfstate");
  await folder.ok("init");
  expect(await listed(folder)).toEqual(["terraform_data.one"]);
  expect((await folder.run("init -backend-config=two.hcl")).stderr).toContain("Backend configuration changed");
  await folder.ok("init -reconfigure -backend-config=two.hcl");
  expect(await listed(folder)).toEqual(["terraform_data.two"]);
});

test.each([
  [backendBlock("consul", 'path = "b"'), /Unsupported backend.*main\.tf line 2.*"consul"/s],
  [backendBlock("local", 'paht = "x"'), /main\.tf line 3.*"paht".*Did you mean "path"/s],
  [
    backendBlock("s3", 'ec2_metadata_service_endpoint_mode = "IPv4"'),
    /does not take\s+"ec2_metadata_service_endpoint_mode"/,
  ],
  [backendBlock("s3", 'endpoints = { s4 = "x" }'), /"endpoints\.s4"/],
  [backendBlock("s3", 'key = "k"'), /needs "bucket"/],
  [backendBlock("http", 'address = "ftp://127.0.0.1"'), /http or https URL/],
  [backendBlock("local", "path = var.path"), /main\.tf line 3/],
])("%j is refused, and no local state takes its place", async (backend, message) => {
  const folder = await project({ "main.tf": `${backend}resource "terraform_data" "a" {}` });
  expect((await folder.run("init")).stderr).toMatch(message);
  expect([(await folder.tryApply()).code, folder.exists("terraform.tfstate")]).toEqual([1, false]);
});

needs("tofu", "terraform")("a folder that another tool initialised", () => {
  test.each(["tofu", "terraform"] as const)("%s: it just works, until the block changes", async (name) => {
    server.states.set(`/${name}`, holding("a"));
    const block = (settings: string) => backendBlock("http", `username = "team"\npassword = "pa55"\n${settings}`);
    const partial = `-backend-config=address=${server.origin}/${name}`;
    const folder = await project({ "main.tf": block("retry_max = 1") });
    await stockOk(folder, `init ${partial}`, name);
    expect(await listed(folder)).toEqual(["terraform_data.a"]);

    folder.write({ "main.tf": block("") });
    expect((await folder.run("state list")).stderr).toContain("Backend initialization required");

    folder.write({ ".terraform.lock.hcl": name === "tofu" ? "# registry.opentofu.org\n" : null });
    await folder.ok(`init -reconfigure ${partial}`);
    expect(await stockOk(folder, "state list", name)).toBe("terraform_data.a\n");
  });
});

test("validate warns of a backend that init would refuse", async () => {
  const folder = await project({ "main.tf": backendBlock("consul", 'path = "a"') });
  const report = JSON.parse((await folder.ok("validate -json")).stdout);
  expect(report).toMatchObject({ valid: true, diagnostics: [{ severity: "warning", summary: "Unsupported backend" }] });
  folder.write({ "main.tf": backendBlock("gcs") });
  expect(JSON.parse((await folder.ok("validate -json")).stdout).diagnostics).toEqual([]);
});
