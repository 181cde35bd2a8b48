import { expect, test } from "vitest";
import { FAKE_REQUIREMENT, fakePlugin, withFakeProvider } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

const flat = (text: string) => text.replace(/[│\s]+/g, " ");

test("a create whose plugin is killed is in doubt, until an apply has said so", async () => {
  const folder = await project({ "main.tf": 'resource "fake_thing" "a" { name = "a" }' });
  const fake = await withFakeProvider(folder, { faults: { answer: "hang" } });
  const applying = folder.tryApply();
  await expect.poll(fake.objects, { timeout: 60_000 }).toEqual(["a"]);
  process.kill(fake.processes().at(-1), "SIGKILL");
  const { code, stdout } = await applying;
  expect(code).toBe(1);
  expect(flat(stdout)).toContain("The outcome for fake_thing.a is in doubt");
  expect(stdout).not.toContain("Apply again");

  fake.set({});
  const doubt = "fake_thing.a was being created, and may exist without being in the state";
  for (const command of ["plan", "plan", "apply -auto-approve"])
    expect((await folder.ok(command)).stdout).toContain(doubt);
  expect((await folder.ok("plan")).stdout).not.toContain("in doubt");
});

test("so is a delete, but not a change that the provider says has failed", async () => {
  const folder = await project({ "main.tf": 'resource "fake_thing" "a" { name = "a" }' });
  const fake = await withFakeProvider(folder, { faults: { create: "fail" } });
  expect((await folder.tryApply()).stdout).toContain("Apply again");
  fake.set({ faults: { delete: "crash" } });
  expect((await folder.apply()).stdout).not.toContain("in doubt");
  expect((await folder.tryApply({}, "-destroy")).code).toBe(1);
  expect((await folder.ok("plan")).stdout).toContain("fake_thing.a was being destroyed");
});

needs(
  "terraform",
  "tofu",
  "plugins",
)("beside the stock tools", () => {
  test.each(["terraform", "tofu"])(
    "an ephemeral secret in a write-only argument changes nothing on %s's state",
    async (name) => {
      const folder = await project({
        "main.tf": `${FAKE_REQUIREMENT}
        variable "value" { default = "1" }
        ephemeral "random_password" "a" { length = 9 }
        resource "fake_thing" "a" {
          name     = "a"
          value    = var.value
          password = ephemeral.random_password.a.result
        }`,
      });
      await folder.stock(name, ["init", `-plugin-dir=${fakePlugin().mirror}`, `-plugin-dir=${tool("plugins")}`]);
      expect(await folder.stock(name, "apply -auto-approve")).toMatchObject({ code: 0 });
      await folder.ok("plan -detailed-exitcode");
      expect((await folder.apply({ value: "2" })).updated).toEqual(["fake_thing.a"]);
      expect(await folder.stock(name, "plan -detailed-exitcode -var=value=2")).toMatchObject({ code: 0 });
    },
  );

  test("a plan that changes only outputs closes with the sentence that Terratest reads", async () => {
    const sentence = /You can apply this plan[\s\S]+without changing any real infrastructure/;
    const folder = await project({ "main.tf": 'output "a" { value = 1 }' });
    expect((await folder.stock("tofu", "plan")).stdout).toMatch(sentence);
    expect((await folder.ok("plan")).stdout).toMatch(sentence);
    for (const block of ['resource "terraform_data" "a" {}', 'provisioner "local-exec" "a" { command = "true" }']) {
      folder.write({ "more.tf": block });
      expect((await folder.ok("plan")).stdout).not.toMatch(sentence);
    }
  });
});

needs("terraform", "helm-plugin")("the real helm provider", () => {
  test("an updated release shows its metadata as known after apply, as in Terraform", async () => {
    const metadata = { chart: "app", name: "a", namespace: "default", notes: "Hello", revision: 1, values: '{"a":1}' };
    const attributes = { id: "a", name: "a", chart: "./chart", version: "0.1.0", status: "deployed", metadata };
    const resource = {
      mode: "managed",
      type: "helm_release",
      name: "a",
      provider: 'provider["registry.terraform.io/hashicorp/helm"]',
      instances: [{ schema_version: 2, attributes }],
    };
    const folder = await project({
      "main.tf": `
        provider "helm" { kubernetes = { host = "http://127.0.0.1:1" } }
        resource "helm_release" "a" {
          name  = "a"
          chart = "./chart"
          set   = [{ name = "a", value = "2" }]
        }`,
      "chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 0.1.0\n",
      "terraform.tfstate": JSON.stringify({
        version: 4,
        terraform_version: "1.15.5",
        serial: 1,
        lineage: "x",
        resources: [resource],
      }),
    });
    folder.env.HOME = folder.dir;
    await folder.stock("terraform", ["init", `-plugin-dir=${tool("helm-plugin")}`]);
    const shown = ({ stdout }) => /~ metadata +=([\s\S]*?\n {8}\} -> \(known after apply\))/.exec(stdout)?.[1];
    const ours = shown(await folder.ok("plan -refresh=false"));
    expect(ours).toContain("~ revision       = 1 -> (known after apply)");
    expect(ours).toBe(shown(await folder.stock("terraform", "plan -refresh=false -no-color")));
  });
});
