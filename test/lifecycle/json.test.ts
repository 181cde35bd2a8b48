import { expect, test } from "vitest";
import { readDocument } from "../differential/harness-normalise.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";

const CLUSTER = `
  variable "greeting" { default = "hello" }
  resource "terraform_data" "node" {
    count = 2
    connection { type = "local" }
  }
  provisioner "remote-exec" "greet" {
    resource    = terraform_data.node
    environment = { TOKEN = sensitive("token-for-\${var.greeting}") }
    inline      = ["echo \${var.greeting} > $STEMFORM_OUTPUT/said"]
    rollout {
      batch = 1
      gate  = verify.up
    }
  }
  verify "up" {
    resource = terraform_data.node
    inline   = ["true"]
  }`;

test("named runs have keys of their own in JSON plans and states", async () => {
  const folder = await project({ "main.tf": CLUSTER });
  await folder.apply();
  const { root_module: stored } = JSON.parse((await folder.ok("show -json")).stdout).values;
  expect(stored.resources).toMatchObject([
    { address: "terraform_data.node[0]" },
    { address: "terraform_data.node[1]" },
  ]);
  expect(stored.runs[1]).toMatchObject({
    address: "provisioner.greet[1]",
    status: "done",
    object: "terraform_data.node[1]",
    values: { output: { said: "hello" } },
  });

  await folder.ok("plan -var=greeting=hi -out=saved");
  const { stdout } = await folder.ok("show -json saved");
  const plan = JSON.parse(stdout);
  expect(plan.resource_changes).toMatchObject([{ change: { actions: ["no-op"] } }, { change: { actions: ["no-op"] } }]);
  expect(plan.run_changes[0]).toMatchObject({
    address: "provisioner.greet[0]",
    action: "run",
    reason: "inputs-changed",
  });
  expect(plan.run_changes[0].inputs).toEqual(
    expect.arrayContaining([
      { name: "inline", before: expect.stringContaining("echo hello"), after: expect.stringContaining("echo hi") },
      { name: "environment.TOKEN", before_hidden: "sensitive", after_hidden: "sensitive" },
    ]),
  );
  expect(stdout).not.toContain("token-for-h");
  expect(plan.rollouts).toMatchObject([
    { gates: ["verify.up"], batches: [[expect.any(String)], [expect.any(String)]] },
  ]);
  expect(plan.verifications).toMatchObject([{ address: "verify.up[0]" }, { address: "verify.up[1]" }]);
  expect((await folder.ok("apply saved")).stdout).toContain("provisioner.greet[1]: Run complete");
});

needs("tofu", "plugins")("providers schema -json", () => {
  test("describes a plugin as OpenTofu does", async () => {
    const files = { "main.tf": 'resource "tls_private_key" "a" { algorithm = "RSA" }' };
    const [ours, stock] = await Promise.all([project(files), project(files)]);
    await Promise.all([ours.ok("init"), stock.stock("tofu", "init")]);
    const results = await Promise.all([
      ours.ok("providers schema -json"),
      stock.stock("tofu", "providers schema -json"),
    ]);
    const [actual, expected] = results.map(({ stdout }) => readDocument(stdout));
    expect(Object.keys(expected.provider_schemas)).toEqual(["registry.terraform.io/hashicorp/tls"]);
    expect(actual).toEqual(expected);
  });
});
