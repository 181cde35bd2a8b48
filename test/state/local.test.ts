import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { project, STEMFORM } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { folderFor, heldResource, hold, listed, shareWorkspaces, stockOk, takeTurns } from "./sharing.ts";

needs("tofu")("local state, with OpenTofu as the other party", () => {
  test("they exclude each other, and OpenTofu's waiter stops rather than write to a replaced file", async () => {
    expect((await takeTurns("")).code).toBe(1);
  });

  test("they share workspaces", () => shareWorkspaces(""));

  test("an apply by OpenTofu after our crash is noticed", async () => {
    const folder = await folderFor("", {}, heldResource("a") + heldResource("b"));
    await (await hold(folder, "stemform", "a")).kill();
    await stockOk(folder, "apply -auto-approve -target=terraform_data.b");
    expect((await folder.run("plan")).stderr).toContain("State changed since an interrupted apply");
    folder.write({ "terraform.tfstate.journal": null });
    expect(await listed(folder)).toEqual(["terraform_data.a", "terraform_data.b"]);
  });
});

test("after kill -9 the lock is free, and what was under way is named until an apply has run", async () => {
  const folder = await folderFor("");
  await (await hold(folder, "stemform", "a")).kill();
  const doubt = "terraform_data.a was being provisioned";
  expect((await folder.ok("plan")).stdout).toContain(doubt);
  expect((await folder.apply()).stdout).toContain(doubt);
  expect((await folder.ok("plan -detailed-exitcode")).stdout).not.toContain(doubt);
});

test("a reader that polls through a 1,000-instance apply always finds a whole state", async () => {
  const folder = await project({
    "main.tf": `
      resource "terraform_data" "wave" { count = 990 }
      resource "terraform_data" "step" {
        count = 10
        input = terraform_data.wave[count.index].id
        provisioner "local-exec" { command = "sleep 0.\${count.index}" }
      }`,
  });
  let running = true;
  const applied = folder.apply().finally(() => {
    running = false;
  });
  const serials: number[] = [];
  while (running) {
    const text = await readFile(folder.path("terraform.tfstate"), "utf8").catch(() => undefined);
    if (text !== undefined || serials.length > 0) serials.push(JSON.parse(text ?? "").serial);
  }
  expect((await applied).created).toHaveLength(1000);
  expect(new Set(serials).size).toBeGreaterThan(1);
  expect(serials).toEqual(serials.toSorted((left, right) => left - right));
});

test("when the disk takes no more, the apply stops and keeps all that it reported", async () => {
  const folder = await project({ "main.tf": 'resource "terraform_data" "many" { count = 400 }' });
  const limited = ["-c", 'ulimit -f 64; exec "$@"', "sh", process.execPath, STEMFORM, "apply", "-auto-approve"];
  const { code, stdout, stderr } = await folder.start("/bin/sh", limited).result;
  expect(code).toBe(1);
  expect(stderr).toMatch(/Failed to (write|save) state/);

  const reported = [...stdout.matchAll(/^(\S+): Creation complete/gm)].map((match) => match[1]);
  expect(reported.length).toBeGreaterThan(0);
  expect(reported.length).toBeLessThan(400);
  expect(await listed(folder)).toEqual(expect.arrayContaining(reported));
  await folder.apply();
  expect(await listed(folder)).toHaveLength(400);
});

test("-state and -state-out read one file and write another", async () => {
  const folder = await project({ "main.tf": 'variable "n" {}\nresource "terraform_data" "a" { count = var.n }' });
  await folder.apply({ n: 1 }, "-state=in.tfstate");
  const before = folder.read("in.tfstate");
  expect((await folder.apply({ n: 2 }, "-state=in.tfstate", "-state-out=out.tfstate")).created).toHaveLength(1);
  expect([folder.read("in.tfstate"), folder.exists("terraform.tfstate")]).toEqual([before, false]);
  expect(JSON.parse(folder.read("out.tfstate")).resources[0].instances).toHaveLength(2);
});
