import { differential, main } from "../harness.ts";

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
});
