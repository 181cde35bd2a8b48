// Files that a run no longer uploads.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type TestContext, test } from "vitest";
import type { Files } from "../rig/project.ts";
import { CAN_ADD_USERS, type HostOptions } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { login, overSsh } from "./fleet.ts";

const CONNECTION = `connection {${login('"web"')}\n}`;

const SITES = `
  dynamic "file" {
    for_each = toset(var.sites)
    content {
      content     = "serve \${file.key}"
      destination = "sites/\${file.key}"
    }
  }`;

/** The reload fails while the host has a file "faulty". Otherwise it writes down the sites that it finds. */
const configuration = (body: string, extra = "") => `
  variable "sites" {
    type    = list(string)
    default = ["blog", "shop"]
  }
  provisioner "remote-exec" "reload" {
    inline = ["set -eu", "test ! -e faulty", "find sites -type f > loaded"]
    ${body}
    ${CONNECTION}
  }
  ${extra}`;

async function web(t: TestContext, files: Files, options?: HostOptions) {
  const fleet = await overSsh(t, ["web"], files, options);
  const at = (path: string) => join(fleet.hosts.web.home, path);
  const loaded = () => readFileSync(at("loaded"), "utf8").split("\n").filter(Boolean).sort();
  return Object.assign(fleet, { at, loaded });
}

const stays = (path: string) => `# file "${path}" is no longer uploaded, and stays on the host`;
const goes = (path: string) => `- file "${path}" # is deleted before the commands`;

needs("sshd")("a file that is no longer uploaded", () => {
  test.concurrent("stays, and the plan says so", async (t) => {
    const host = await web(t, { "main.tf": configuration(SITES) });
    await host.apply({ sites: ["blog"] });
    await host.apply();
    const plan = await host.plan({ sites: ["blog"] });
    expect(plan.text).toContain(stays("sites/shop"));
    expect(plan.text).not.toMatch(/- file|-> null/);
    expect(plan.runs).toMatchObject([{ kept_files: ["sites/shop"] }]);
    expect(plan.runs[0]).not.toHaveProperty("pruned_files");
    await plan.apply();
    expect(host.loaded()).toEqual(["sites/blog", "sites/shop"]);
  });

  test.concurrent("is gone before the commands, with prune", async (t) => {
    const host = await web(t, { "main.tf": configuration(`prune = true\n${SITES}`) });
    await host.apply({ sites: ["blog"] });
    await host.apply();
    const plan = await host.plan({ sites: ["blog"] });
    expect(plan.text).toContain(goes("sites/shop"));
    expect(plan.text).not.toContain("stays");
    expect(plan.runs).toMatchObject([{ pruned_files: ["sites/shop"] }]);
    expect(plan.runs[0]).not.toHaveProperty("kept_files");
    await plan.apply();
    expect(host.loaded()).toEqual(["sites/blog"]);
    expect((await host.run(["plan", "-detailed-exitcode", '-var=sites=["blog"]'])).code).toBe(0);
  });

  test.concurrent("is not pruned if it was there before, or if another run uploads it too", async (t) => {
    const other = `
      provisioner "file" "wiki" {
        content     = "serve wiki"
        destination = "sites/wiki"
        depends_on  = [provisioner.reload]
        ${CONNECTION}
      }`;
    const host = await web(t, { "main.tf": configuration(`prune = true\n${SITES}`, other) });
    mkdirSync(host.at("sites"));
    for (const name of ["default", "unrelated"]) writeFileSync(host.at(`sites/${name}`), "from the package");
    await host.apply({ sites: ["blog", "default", "shop", "wiki"] });
    const plan = await host.plan({ sites: ["blog"] });
    for (const line of [goes("sites/shop"), stays("sites/default"), stays("sites/wiki")]) {
      expect(plan.text).toContain(line);
    }
    expect(plan.runs).toMatchObject([{ pruned_files: ["sites/shop"], kept_files: ["sites/default", "sites/wiki"] }]);
    await plan.apply();
    expect(host.loaded()).toEqual(["sites/blog", "sites/default", "sites/unrelated", "sites/wiki"]);
  });

  test.concurrent("is not pruned if an earlier run of the same apply has taken it over", async (t) => {
    const host = await web(t, { "main.tf": configuration(`prune = true\n${SITES}`) });
    await host.apply();
    const other = `
      provisioner "file" "shop" {
        content     = "serve shop"
        destination = "sites/shop"
        ${CONNECTION}
      }`;
    host.write({ "main.tf": configuration(`prune = true\ndepends_on = [provisioner.shop]\n${SITES}`, other) });
    await host.apply({ sites: ["blog"] });
    expect(host.loaded()).toEqual(["sites/blog", "sites/shop"]);
  });

  test.concurrent("is not pruned while another run is taking it over, nor does the plan say so", async (t) => {
    const host = await web(t, { "main.tf": configuration(`prune = true\n${SITES}`) });
    await host.apply();
    // The reload happens after the other run's upload, and before that run ends.
    const other = `
      provisioner "remote-exec" "shop" {
        inline = ["touch uploaded", "until test -e loaded; do sleep 0.1; done"]
        file {
          content     = "serve shop"
          destination = "sites/shop"
        }
        ${CONNECTION}
      }
      provisioner "remote-exec" "pause" {
        inline = ["until test -e uploaded; do sleep 0.1; done"]
        ${CONNECTION}
      }`;
    rmSync(host.at("loaded"));
    host.write({ "main.tf": configuration(`prune = true\ndepends_on = [provisioner.pause]\n${SITES}`, other) });
    const plan = await host.plan({ sites: ["blog"] });
    await plan.apply();
    expect.soft(existsSync(host.at("sites/shop"))).toBe(true);
    expect(plan.text).toContain(stays("sites/shop"));
    expect(plan.runs.flatMap((run) => run.pruned_files ?? [])).toEqual([]);
  });

  test.concurrent("is pruned from a folder's copy when it leaves the source folder", async (t) => {
    const folder = 'prune = true\nfile {\nsource = "sites/"\ndestination = "sites"\n}';
    const sources = { "sites/blog": "1", "sites/shop": "2", "sites/old/forum": "3" };
    const host = await web(t, { "main.tf": configuration(folder), ...sources });
    await host.apply();
    writeFileSync(host.at("sites/old/by-hand"), "");
    host.write({ "sites/shop": null, "sites/old": null });
    const plan = await host.plan();
    for (const path of ["sites/old/forum", "sites/shop"]) expect(plan.text).toContain(goes(path));
    expect(plan.runs[0].pruned_files.toSorted()).toEqual(["sites/old/forum", "sites/shop"]);
    await plan.apply();
    expect(host.loaded()).toEqual(["sites/blog", "sites/old/by-hand"]);
  });

  test.runIf(CAN_ADD_USERS).concurrent("is pruned with sudo from a folder that only root can write", async (t) => {
    const files = { "main.tf": configuration(`prune = true\nsudo = true\n${SITES}`) };
    const host = await web(t, files, { sudoUser: true });
    mkdirSync(host.at("sites"), { mode: 0o755 });
    await host.apply();
    expect(statSync(host.at("sites/shop")).uid).toBe(0);
    await host.apply({ sites: ["blog"] });
    expect(readdirSync(host.at("sites"))).toEqual(["blog"]);
  });

  test.concurrent("is pruned by the next apply when the run could not reach its host", async (t) => {
    const host = await web(t, { "main.tf": configuration(`prune = true\n${SITES}`) });
    await host.apply();
    await host.hosts.web.stop();
    expect((await host.tryApply({ sites: ["blog"], ssh: host.impatient }, "-refresh=false")).code).toBe(1);
    expect(existsSync(host.at("sites/shop"))).toBe(true);
    await host.hosts.web.start();
    const plan = await host.plan({ sites: ["blog"] });
    expect(plan.text).toContain(goes("sites/shop"));
    expect(plan.runs).toMatchObject([{ pruned_files: ["sites/shop"] }]);
    await plan.apply();
    expect(host.loaded()).toEqual(["sites/blog"]);
  });

  test.concurrent("is pruned also when the run that created it failed", async (t) => {
    const host = await web(t, { "main.tf": configuration(`prune = true\n${SITES}`) });
    await host.apply({ sites: ["blog"] });
    writeFileSync(host.at("faulty"), "");
    expect((await host.tryApply()).code).toBe(1);
    expect(existsSync(host.at("sites/shop"))).toBe(true);
    rmSync(host.at("faulty"));
    await host.apply({ sites: ["blog"] });
    expect(host.loaded()).toEqual(["sites/blog"]);
  });
});
