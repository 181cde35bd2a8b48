import { expect, test } from "vitest";
import { Project } from "../../rig/project.ts";
import { needs, tool } from "../../rig/tools.ts";
import { differential, main } from "../harness.ts";

const READ_BACK = `
  variable "name" { default = "first" }
  variable "ready" { default = "true" }
  resource "terraform_data" "gate" {
    provisioner "local-exec" { command = var.ready }
  }
  resource "local_file" "note" {
    filename   = var.name
    content    = "text"
    depends_on = [terraform_data.gate]
  }
  data "local_file" "back" {
    filename   = var.name
    depends_on = [local_file.note]
  }`;

const NOTED_READ = `
  variable "release" { default = 1 }
  resource "terraform_data" "service" { input = var.release }
  data "external" "probe" {
    program    = ["sh", "-c", "echo read >> effects.log; echo {}"]
    depends_on = [terraform_data.service]
  }`;

const destroy = { flags: ["-destroy"], mode: "direct" };

differential("a destroy reads no data source that waits for a change", {
  "a second time": [{ files: main(READ_BACK) }, destroy, { ...destroy, says: ["0 destroyed"] }],
  "after a failed apply": [
    { files: main(READ_BACK), vars: { ready: "false" }, fails: "apply" },
    { ...destroy, says: ["1 destroyed"] },
  ],
  "without a refresh": [
    { files: main(READ_BACK), vars: { ready: "false" }, fails: "apply" },
    { ...destroy, flags: ["-destroy", "-refresh=false"], says: ["1 destroyed"] },
  ],
  "after its file was deleted": [
    { files: main(READ_BACK) },
    { ...destroy, files: { first: null }, says: ["1 destroyed"] },
  ],
  "with a pending replacement": [
    { files: main(READ_BACK) },
    { ...destroy, vars: { name: "second" }, says: ["2 destroyed"] },
  ],
  "but reads one that does not": [{ files: main(NOTED_READ) }, destroy],
  "nor runs its program": [{ files: main(NOTED_READ) }, { ...destroy, vars: { release: 2 } }],
});

needs("plugins")("a destroy", () => {
  test("goes on where a plain plan would fail, and reads what a provider needs", async () => {
    const project = new Project();
    project.write({
      "main.tf": `
        variable "size" { default = "1" }
        resource "terraform_data" "service" { input = tonumber(var.size) }
        data "external" "login" {
          program    = ["sh", "-c", "echo read >> reads.log; echo {}"]
          depends_on = [terraform_data.service]
        }
        provider "tls" {
          proxy { from_env = length(data.external.login.result) > 0 }
        }
        resource "tls_private_key" "key" { algorithm = "ED25519" }`,
    });
    await project.ok(["init", `-plugin-dir=${tool("plugins")}`]);
    await project.apply();
    expect((await project.run("plan -var=size=large")).code).toBe(1);
    const { deleted } = await project.destroy({ size: "large" });
    expect(deleted).toEqual(["tls_private_key.key", "terraform_data.service"]);
    expect(project.read("reads.log")).toBe("read\nread\n");
  });
});
