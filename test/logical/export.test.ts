import { cpSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { providerFor } from "./rig.ts";

needs("sshd", "terraform")("export-provider", () => {
  test("what it writes works from anywhere, far from any node_modules, and exporting again keeps the lock file valid", async () => {
    const rig = await startHosts(1);
    onTestFinished(rig.stop);
    const [{ address, port }] = rig.hosts;
    const folder = await project({
      "main.tf": `${providerFor(rig)}
        data "logical_verify" "ssh" {
          hosts  = ["${address}"]
          inline = ["true"]
        }
        # Validating a pattern loads a library.
        data "logical_verify" "pattern" {
          count = 0
          http {
            url          = "http://${address}:${port}/"
            body_matches = "rea.y"
          }
        }`,
    });
    const far = mkdtempSync(join(tmpdir(), "mirror é "));
    onTestFinished(() => rmSync(far, { recursive: true }));
    folder.write({ "package.json": '{ "type": "module" }' });
    cpSync(folder.path("package.json"), join(far, "package.json"));

    expect((await folder.ok("export-provider mirror")).stdout).toContain(
      `filesystem_mirror { path = "${folder.path("mirror")}" }`,
    );
    cpSync(folder.path("mirror"), far, { recursive: true });
    expect((await folder.stock("terraform", ["init", `-plugin-dir=${far}`])).code).toBe(0);
    await folder.ok(["export-provider", far]);
    expect(await folder.stock("terraform", "plan -no-color")).toMatchObject({ code: 0, stderr: "" });
    expect(readdirSync(far).sort()).toEqual(["package.json", "terraform.local"]);
  });

  test("a folder that cannot be written gets a plain error", async () => {
    const { code, stderr } = await (await project({ taken: "" })).run("export-provider taken");
    expect(code).toBe(1);
    expect(stderr).toContain("Cannot export the provider");
  });
});
