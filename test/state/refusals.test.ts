import { expect, test } from "vitest";
import { project } from "../rig/project.ts";

const RESOURCE = { "main.tf": 'resource "terraform_data" "a" {}' };

const STATE_COMMANDS = [
  "state list",
  "state pull",
  "state push -force terraform.tfstate",
  "state rm -state=terraform.tfstate terraform_data.a",
  "taint terraform_data.a",
  "output",
  "show",
  "workspace new other",
];

test("TF_ENCRYPTION is refused wherever a state or a plan is read or written", async () => {
  const folder = await project(RESOURCE);
  await folder.apply();
  await folder.ok("plan -out=saved");
  const before = folder.read("terraform.tfstate");
  const env = { TF_ENCRYPTION: "state { enforced = true }" };
  const others = ["init", "plan -out=new", "destroy -auto-approve", "apply saved", "show saved", "verify"];
  for (const command of [...STATE_COMMANDS, ...others]) {
    expect((await folder.run(command, { env })).stderr, command).toContain("Unsupported feature: TF_ENCRYPTION");
  }
  expect([folder.read("terraform.tfstate"), folder.exists("new")]).toEqual([before, false]);
  await folder.ok("validate", { env });
  await folder.ok("state list", { env: { TF_ENCRYPTION: "" } });
});

test.each([
  ["cloud", "cloud {}"],
  ["state_store", 'state_store "a" {}'],
  ["encryption", "encryption {}"],
])("a %s block is refused by the commands that need only the state", async (name, block) => {
  const folder = await project(RESOURCE);
  await folder.apply();
  folder.write({ "settings.tf": `terraform {\n${block}\n}` });
  for (const command of [...STATE_COMMANDS, "workspace show"]) {
    expect((await folder.run(command)).stderr, command).toContain(`Unsupported feature: the ${name} block`);
  }
});
