import { expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

// Written for Terraform's plans: it knows nothing of Stemform's blocks.
const POLICY = `package main

deny contains message if {
  walk(input.configuration, [_, block])
  some provisioner in block.provisioners
  provisioner.type == "local-exec"
  message := sprintf("%s", [block.address])
}`;

const NODE = `
resource "terraform_data" "node" {
  connection {
    host = "127.0.0.1"
  }
}
provisioner "remote-exec" "remote" {
  resource = terraform_data.node
  inline   = ["true"]
  destroy {
    inline = ["true"]
  }
}
verify "remote" {
  resource = terraform_data.node
  inline   = ["true"]
}`;

const LOCAL = `
variable "kind" { default = "local" }
resource "terraform_data" "here" {
  connection {
    type = "local"
  }
}
provisioner "local-exec" "named" {
  command = "true"
}
provisioner "file" "undone_locally" {
  resource    = terraform_data.node
  content     = "x"
  destination = "/tmp/x"
  destroy {
    command = "true"
  }
}
provisioner "remote-exec" "by_its_resource" {
  resource = [terraform_data.node, terraform_data.here]
  inline   = ["true"]
}
provisioner "remote-exec" "by_a_variable" {
  inline = ["true"]
  connection {
    type = var.kind
  }
}
verify "local" {
  command = "true"
}`;

needs("conftest")("a conftest rule against local-exec", () => {
  test("passes remote steps, and catches every named block that runs a command on this machine", async () => {
    const folder = await project({
      "main.tf": 'module "inner" { source = "./inner" }',
      "inner/main.tf": NODE,
      "policy/local.rego": POLICY,
    });
    const denied = async () => {
      await folder.ok("plan -out=saved");
      folder.write({ "plan.json": (await folder.ok("show -json saved")).stdout });
      const { code, stdout } = await folder.start(tool("conftest"), ["test", "-o", "json", "plan.json"]).result;
      return { code, blocks: (JSON.parse(stdout)[0].failures ?? []).map(({ msg }) => msg).sort() };
    };
    expect(await denied()).toEqual({ code: 0, blocks: [] });

    folder.write({ "inner/local.tf": LOCAL });
    expect(await denied()).toEqual({
      code: 1,
      blocks: [
        "provisioner.by_a_variable",
        "provisioner.by_its_resource",
        "provisioner.named",
        "provisioner.undone_locally",
        "verify.local",
      ],
    });
    const { runs } = JSON.parse(folder.read("plan.json")).configuration.root_module.module_calls.inner.module;
    expect(runs.find(({ name }) => name === "named").provisioners).toEqual([
      { type: "local-exec", expressions: { command: { constant_value: "true" } } },
    ]);
  });
});
