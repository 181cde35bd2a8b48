import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../rig/project.ts";

test("the build has left a code cache for each way to start", () => {
  const names = readdirSync(join(process.env.STEMFORM_TEST_FOLDER ?? "", "dist"));
  const caches = names.flatMap((name) => /^(.*)-[0-9a-f]{16}-.*\.v8cache$/.exec(name)?.[1] ?? []);
  expect(caches.sort()).toEqual(["cli", "cli-plan", "cli-plan-plugins"]);
});

test('a folder named "plan" is not taken for the command', async () => {
  const folder = await project({ "plan/main.tf": 'resource "terraform_data" "a" {}' });
  expect((await folder.ok("-chdir=plan plan")).stdout).toContain("1 to add");
  expect((await folder.ok("-chdir plan apply -auto-approve")).stdout).toContain("1 added");
  expect((await folder.ok("plan -help")).stdout).toContain("-out");
});
