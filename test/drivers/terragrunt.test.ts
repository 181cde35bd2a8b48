import { CreateBucketCommand, ListObjectsV2Command, S3Client } from "@aws-sdk/client-s3";
import { expect, onTestFinished, test } from "vitest";
import { startMoto } from "../rig/moto.ts";
import { project, STEMFORM } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

const root = (url: string) => `
terraform_version_constraint = ">= 1.5"

remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config = {
    bucket         = "estate"
    key            = "\${path_relative_to_include()}/terraform.tfstate"
    region         = "us-east-1"
    use_lockfile   = true
    use_path_style = true
    endpoints      = { s3 = "${url}" }
  }
}`;

const stack = (name: string, below?: string) => `
include "root" {
  path = find_in_parent_folders("root.hcl")
}
terraform {
  source = "../../modules//layer"
}
${
  below
    ? `dependency "below" {
  config_path  = "../${below}"
  mock_outputs = { path = "mock" }
}`
    : ""
}
inputs = {
  name    = "${name}"
  journal = "\${get_terragrunt_dir()}/../journal"
  below   = ${below ? "dependency.below.outputs.path" : '""'}
}`;

const LAYER = `
terraform {
  required_version = "~> 1.5.0"
}
variable "name" {}
variable "below" {}
variable "journal" {}
resource "terraform_data" "layer" {
  input = "\${var.below}/\${var.name}"
}
provisioner "local-exec" "start" {
  resource = terraform_data.layer
  command  = "echo up \${self.output} >>\${var.journal}"
  destroy {
    command = "echo down \${self.output} >>\${var.journal}"
  }
}
output "path" { value = terraform_data.layer.output }`;

needs("terragrunt", "moto_server")("Terragrunt, with TG_TF_PATH", () => {
  test("plans, applies and destroys three dependent stacks that keep their state in S3", async () => {
    const moto = await startMoto();
    onTestFinished(moto.stop);
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
    const s3 = new S3Client(moto.clientConfig);
    await s3.send(new CreateBucketCommand({ Bucket: "estate" }));
    const folder = await project({
      "modules/layer/main.tf": LAYER,
      "live/root.hcl": root(moto.url),
      "live/network/terragrunt.hcl": stack("network"),
      "live/database/terragrunt.hcl": stack("database", "network"),
      "live/app/terragrunt.hcl": stack("app", "database"),
    });
    Object.assign(folder.env, moto.env, { TG_TF_PATH: STEMFORM });
    const runAll = async (...args: string[]) => {
      const options = ["--all", "--non-interactive", "--no-color", "--working-dir=live"];
      const result = await folder.start(tool("terragrunt"), ["run", ...options, "--", ...args], { input: "" }).result;
      expect(result.code, result.stdout + result.stderr).toBe(0);
      return result.stdout + result.stderr;
    };

    expect((await runAll("plan")).match(/1 to add/g)).toHaveLength(3);
    await runAll("apply");
    const up = "up /network\nup /network/database\nup /network/database/app\n";
    expect(folder.read("live/journal")).toBe(up);
    const { Contents } = await s3.send(new ListObjectsV2Command({ Bucket: "estate" }));
    expect(Contents.map(({ Key }) => Key)).toEqual(
      ["app", "database", "network"].map((name) => `${name}/terraform.tfstate`),
    );
    await runAll("plan", "-detailed-exitcode");
    await runAll("destroy");
    expect(folder.read("live/journal")).toBe(
      `${up}down /network/database/app\ndown /network/database\ndown /network\n`,
    );
  });
});
