import { chmodSync, chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { login, machines, pathOn, readOn, Site, sharedHosts } from "./site.ts";

const AS_ROOT = process.getuid?.() === 0;

const file = (name: string, destination: string, more = "") => `
  provisioner "file" "${name}" {
    resource    = terraform_data.node
    content     = "${name}"
    destination = "${destination}"
    ${more}
  }`;

needs("sshd")("uploaded files", () => {
  const hosts = sharedHosts(2);
  const node = () => machines(hosts, "node", "", "0");

  describe.concurrent("side by side", () => {
    test("a change of content, mode, owner or presence repeats that run, and the plan names the file", async () => {
      const names = ["edited", "opened", "given", "deleted", "intact"];
      const site = new Site(machines(hosts, "node") + names.map((name) => file(name, name, 'mode = "0640"')).join(""));
      await site.apply();
      writeFileSync(pathOn(hosts, 1, "edited"), "by hand");
      chmodSync(pathOn(hosts, 1, "opened"), 0o666);
      rmSync(pathOn(hosts, 0, "deleted"));
      if (AS_ROOT) chownSync(pathOn(hosts, 0, "given"), 1, 1);
      expect((await site.plan({}, "-refresh=false")).empty).toBe(true);

      const { ran, stdout } = await site.apply();
      expect(ran.sort()).toEqual([
        "provisioner.deleted[0]",
        "provisioner.edited[1]",
        ...(AS_ROOT ? ["provisioner.given[0]"] : []),
        "provisioner.opened[1]",
      ]);
      for (const text of ["edited (content changed)", "opened (mode changed from 0640 to 0666)", "deleted (is gone)"])
        expect(stdout).toContain(text);
      expect(readOn(hosts, 1, "edited")).toBe("edited");
      expect((await site.plan()).empty).toBe(true);
    });

    test("are recorded as the commands left them, also when absent", async () => {
      const site = new Site(`${node()}
        provisioner "remote-exec" "step" {
          resource = terraform_data.node
          inline   = ["echo more >> extended", "rm consumed"]
          dynamic "file" {
            for_each = ["extended", "consumed"]
            content {
              content     = "text"
              destination = file.value
            }
          }
        }`);
      await site.apply();
      expect((await site.plan()).empty).toBe(true);
      writeFileSync(pathOn(hosts, 0, "consumed"), "text");
      expect((await site.plan()).text).toContain("consumed (has appeared)");
    });

    test.for(["/tmp", "/var/tmp", ...(AS_ROOT ? ["/run"] : [])])(
      "are not watched with track = false, nor under %s without track = true",
      async (parent, { onTestFinished }) => {
        const folder = mkdtempSync(`${parent}/stemform-drift-`);
        onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
        const off = basename(folder);
        const site = new Site(
          node() +
            file("off", off, "track = false") +
            file("temporary", `${folder}/a`) +
            file("watched", `${folder}/b`, "track = true"),
        );
        await site.apply();
        for (const path of [pathOn(hosts, 0, off), `${folder}/a`, `${folder}/b`]) writeFileSync(path, "by hand");
        expect((await site.plan()).runs).toEqual({ "provisioner.watched": "will run again" });
        site.edit("track = true", "track = false");
        expect((await site.plan()).empty).toBe(true);
      },
    );

    test("a file that moves from one run to another, or that two upload, settles", async () => {
      const site = new Site(node() + file("old", "handed"));
      await site.apply();
      site.write({ "main.tf": node() + file("new", "handed") });
      await site.apply();
      expect(readOn(hosts, 0, "handed")).toBe("new");
      site.write({
        "main.tf": node() + file("new", "handed") + file("later", "handed", "depends_on = [provisioner.new]"),
      });
      await site.apply();
      expect(readOn(hosts, 0, "handed")).toBe("later");
      expect((await site.plan()).empty).toBe(true);
    });

    test("cost one login a host, and an unreachable host is a warning", async ({ onTestFinished }) => {
      const own = await startHosts(2);
      onTestFinished(() => own.stop());
      const site = new Site(machines(own, "node") + file("a", "a") + file("b", "b"));
      await site.apply();
      const before = own.hosts[0].logins();
      await own.hosts[1].stop();
      rmSync(pathOn(own, 0, "b"));
      const { runs, text } = await site.plan();
      expect(runs).toEqual({ "provisioner.b[0]": "will run again" });
      expect(text).toMatch(new RegExp(`Warning: .*drift[\\s\\S]*${own.hosts[1].address}`));
      expect(own.hosts[0].logins()).toBe(before + 1);
    });

    test("a file provisioner that goes removes what it created and nothing else claims", async () => {
      writeFileSync(pathOn(hosts, 0, "native"), "was here");
      const twin = file("twin", "shared", "depends_on = [provisioner.shared]").replace('= "twin"', '= "shared"');
      const site = new Site(
        node() +
          file("own", "own") +
          file("native", "native") +
          file("shared", "shared") +
          twin +
          file("moving", "first"),
      );
      await site.apply();
      site.edit('"first"', '"second"');
      await site.apply();
      site.write({ "main.tf": node() + twin.replace(/depends_on.*/, "") });
      await site.apply();
      const left = () => ["own", "native", "shared", "first", "second"].filter((name) => readOn(hosts, 0, name));
      expect(left()).toEqual(["native", "shared"]);
      site.write({ "main.tf": node() });
      await site.apply();
      expect(left()).toEqual(["native"]);
    });

    test("a key that goes takes its files, also those of a folder", async () => {
      const site = new Site(
        `variable "sites" { type = set(string) }
        ${node()}
        provisioner "file" "site" {
          for_each    = var.sites
          source      = "tree/"
          destination = "sites/\${each.key}"
          connection {
            host = terraform_data.node.output
            ${login(hosts)}
          }
        }`,
        { "tree/sub/leaf": "leaf" },
      );
      await site.apply({ sites: ["a", "b"] });
      expect((await site.apply({ sites: ["b"] })).undone).toEqual(['provisioner.site["a"]']);
      expect([readOn(hosts, 0, "sites/a/sub/leaf"), readOn(hosts, 0, "sites/b/sub/leaf")]).toEqual([undefined, "leaf"]);
    });
  });
});
