import { expect, test } from "vitest";
import { project } from "../../rig/project.ts";
import { differential, main } from "../harness.ts";

const EMPTY_STATE = '{"version":4,"terraform_version":"1.11.0","serial":1,"lineage":"x","outputs":{},"resources":[]}';

function reader(name: string, rest = "") {
  return `
    data "terraform_remote_state" "${name}" {
      backend = "local"
      config  = { path = "other.tfstate" }
      ${rest}
    }`;
}

function call(dependsOn: string) {
  return `
    module "inner" {
      source     = "./inner"
      depends_on = [${dependsOn}]
    }`;
}

const BESIDE = { "other.tfstate": EMPTY_STATE, "inner/main.tf": reader("late") };
const DEFERRED = "module.inner.data.terraform_remote_state.late will be read during apply";

differential("when a data source is read", {
  "after all that lies behind its module's depends_on": [
    {
      files: {
        ...BESIDE,
        ...main(`
          resource "terraform_data" "far" {}
          ${reader("near", "depends_on = [terraform_data.far]")}
          ${call("data.terraform_remote_state.near")}`),
      },
      says: [DEFERRED],
    },
  ],
  "after a depends_on with a key, as in Terraform": {
    oracle: "terraform",
    steps: [
      {
        files: { ...BESIDE, ...main(`resource "terraform_data" "a" { count = 1 }\n${call("terraform_data.a[0]")}`) },
        says: [DEFERRED],
      },
    ],
  },
  "after the end of a resource that a module no longer has": [
    {
      files: {
        ...BESIDE,
        "old/main.tf": 'resource "terraform_data" "gone" {}',
        ...main(`module "old" { source = "./old" }\n${call("module.old")}`),
      },
    },
    { files: { "old/main.tf": "" }, says: [DEFERRED] },
  ],
});

const COUNTED = `
  variable "size" {}
  resource "terraform_data" "node" { count = var.size }
  output "size" { value = length(terraform_data.node) }`;

differential("pending edits", {
  "a refresh counts the instances that exist": [
    { files: main(COUNTED), vars: { size: 2 } },
    { vars: { size: 0 }, flags: ["-refresh-only"], empty: true },
    { vars: { size: 3 }, flags: ["-refresh-only"], empty: true },
    {
      files: { "moved.tf": "moved {\n  from = terraform_data.node[1]\n  to = terraform_data.node[2]\n}" },
      vars: { size: 3 },
      flags: ["-refresh-only"],
      fails: "plan",
      says: ["Moved object still exists"],
    },
  ],
  "a destroy without a refresh does not need the count": [
    { files: main(COUNTED), vars: { size: 2 } },
    { vars: { size: -1 }, flags: ["-destroy", "-refresh=false"], mode: "direct", says: ["2 destroyed"] },
  ],
  "a refresh sees no instance that has vanished": [
    {
      files: main(`
        resource "local_file" "note" {
          for_each = toset(["a", "b"])
          filename = each.key
          content  = each.key
        }
        output "names" { value = keys(local_file.note) }`),
    },
    { files: { a: null }, flags: ["-refresh-only"], mode: "direct" },
  ],
  "a destroy does not stumble over an attribute that the object does not have yet": [
    { files: main('resource "terraform_data" "a" { input = { old = 1 } }') },
    {
      files: main('resource "terraform_data" "a" { input = { new = 1 } }\nlocals { new = terraform_data.a.input.new }'),
      flags: ["-destroy"],
      mode: "direct",
      says: ["1 destroyed"],
    },
  ],
});

test("a refresh keeps an output that needs an instance which is not yet created", async () => {
  const nodes = await project(main(`${COUNTED}\noutput "last" { value = terraform_data.node[var.size - 1].id }`));
  await nodes.apply({ size: 1 });
  const { last } = await nodes.outputs();
  expect((await nodes.apply({ size: 2 }, "-refresh-only")).created).toEqual([]);
  expect((await nodes.outputs()).last).toBe(last);
});

test("a refresh keeps an output that needs a run which has failed or is edited", async () => {
  const text = (command: string, key: string) =>
    main(
      `provisioner "local-exec" "init" { command = "${command}" }\noutput "token" { value = provisioner.init.output.${key} }`,
    );
  const cluster = await project(text("exit 1", "old"));
  expect((await cluster.tryApply()).code).toBe(1);
  expect((await cluster.run("refresh")).code).toBe(0);
  cluster.write(text("echo one > $STEMFORM_OUTPUT/old", "old"));
  await cluster.apply();
  cluster.write(text("echo two > $STEMFORM_OUTPUT/new", "new"));
  expect((await cluster.run("refresh")).code).toBe(0);
  expect(await cluster.outputs()).toEqual({ token: "one" });
});
