import { differential, main } from "../harness.ts";

const SERVED = `
  variable "release" {}
  resource "terraform_data" "server" {
    triggers_replace = var.release
    lifecycle { create_before_destroy = true }
  }
  resource "terraform_data" "client" {
    count = 2
    input = terraform_data.server.id
  }`;

const LOOPED = `
  variable "release" {}
  resource "terraform_data" "a" {}
  resource "terraform_data" "b" {
    triggers_replace = var.release
    depends_on       = [terraform_data.a]
  }`;

differential("deposed objects", {
  "a targeted destroy spares an object whose predecessor depended on the target": [
    { files: main('resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}'), mode: "direct" },
    {
      tamper({ resources: [{ instances }] }) {
        instances.push({ ...instances[0], deposed: "00000001", dependencies: ["terraform_data.b"] });
      },
      flags: ["-destroy", "-target=terraform_data.b"],
      mode: "direct",
      says: ["1 destroyed"],
    },
  ],
  "an old object stays while an excluded instance may use it": [
    { files: main(SERVED), vars: { release: 1 } },
    { vars: { release: 2 }, flags: ["-exclude=terraform_data.client[1]"] },
    { vars: { release: 2 }, says: ["deposed"] },
  ],
  "a deposed object's old dependencies do not close a cycle": [
    { files: main(LOOPED), vars: { release: 1 } },
    {
      tamper({ resources: [{ instances }] }) {
        instances.push({ ...instances[0], deposed: "00000001", dependencies: ["terraform_data.b"] });
      },
      vars: { release: 2 },
      says: ["1 added, 0 changed, 2 destroyed"],
    },
  ],
});
