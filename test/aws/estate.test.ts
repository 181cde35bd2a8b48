import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { normalisePlan, readDocument } from "../differential/harness-normalise.ts";
import { startMoto } from "../rig/moto.ts";
import type { Project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { AMI, ec2, projectOn } from "./cloud.ts";

async function tofu(estate: Project, args: string) {
  const { code, stdout, stderr } = await estate.stock("tofu", args);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** Both tools plan in the same folder. Stemform's plan is left in `ours.tfplan`. */
async function samePlan(estate: Project, flags = "") {
  await tofu(estate, `plan -out=theirs.tfplan ${flags}`.trim());
  await estate.ok(`plan -out=ours.tfplan ${flags}`.trim());
  const theirs = normalisePlan(readDocument(await tofu(estate, "show -json theirs.tfplan")), "tofu");
  const ours = normalisePlan(readDocument((await estate.ok("show -json ours.tfplan")).stdout), "tofu");
  expect(ours).toEqual(theirs);
  const changes = theirs.resource_changes.filter(({ change }) => change.actions[0] !== "no-op");
  return changes.map(({ address, change }) => `${change.actions.join("+")} ${address}`);
}

needs(
  "tofu",
  "plugins",
  "moto_server",
)("the AWS provider", () => {
  test("a network, IAM, S3 and instances plan as in OpenTofu, apply and are destroyed", {
    timeout: 600_000,
  }, async () => {
    const moto = await startMoto();
    onTestFinished(() => moto.stop());
    const estate = await projectOn(moto, {
      "main.tf": readFileSync(new URL("estate.tf", import.meta.url), "utf8"),
      "terraform.tfvars": `ami = "${AMI}"`,
    });
    await tofu(estate, "init");
    expect(await samePlan(estate)).toContain("create aws_eip.web");
    await estate.ok("apply ours.tfplan");
    expect((await estate.ok("plan -detailed-exitcode")).stdout).toContain("No changes");

    const { vpc, instances } = (await estate.outputs()) as { vpc: string; instances: string[] };
    await ec2(moto, "CreateTags", { "ResourceId.1": vpc, "Tag.1.Key": "Name", "Tag.1.Value": "renamed" });
    await ec2(moto, "TerminateInstances", { "InstanceId.1": instances[1] });
    expect(await samePlan(estate, "-var=ports=[22,80]")).toEqual([
      'create aws_instance.web["us-east-1b"]',
      "update aws_security_group.web",
      "update aws_vpc.main",
    ]);

    await estate.destroy();
    expect(estate.state().resources).toEqual([]);
    expect(await ec2(moto, "DescribeVpcs")).not.toContain(vpc);
  });
});
