import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { applied, login, machines, pathOn, readOn, Site, sharedHosts } from "./site.ts";

needs("sshd")("when = once", () => {
  const hosts = sharedHosts(2);

  describe.concurrent("side by side", () => {
    test("an edit, a trigger and drift do not repeat it; -replace and a new machine do", async () => {
      const site = await applied(
        `variable "image" { default = 1 }
        ${machines(hosts, "node", "count = 2\ntriggers_replace = [var.image, 0][count.index]")}
        provisioner "remote-exec" "init" {
          resource = terraform_data.node
          when     = once
          triggers = "first"
          inline   = ["echo old >> inits"]
          file {
            content     = "seed"
            destination = "seed"
          }
        }`,
      );
      site.edit("echo old", "echo new");
      const edited = await site.plan();
      expect(edited.empty).toBe(true);
      expect(edited.text).not.toContain("Warning");
      expect((await site.apply()).stderr).toBe("");

      site.edit('"first"', '"second"');
      writeFileSync(pathOn(hosts, 1, "seed"), "by hand");
      const warned = await site.plan();
      expect(warned.empty).toBe(true);
      expect(warned.text).toContain("provisioner.init[1] has when = once, and will not run again");
      expect(warned.text).toContain("Its triggers have changed.");
      expect(warned.text).toContain("seed drifted on the host (content changed)");

      expect((await site.apply({ image: 2 })).ran).toEqual(["provisioner.init[0]"]);
      expect((await site.apply({ image: 2 }, "-replace=provisioner.init[1]")).ran).toEqual(["provisioner.init[1]"]);
      expect([0, 1].map((host) => readOn(hosts, host, "inits"))).toEqual(["old\nnew\n", "old\nnew\n"]);
    });

    test("a failure repeats it, and an input or a host that is unknown while planning does not", async () => {
      const site = new Site(`variable "release" { default = 1 }
        resource "terraform_data" "release" { input = { host = "${hosts.hosts[0].address}", number = var.release } }
        provisioner "remote-exec" "add" {
          when   = once
          inline = ["echo \${terraform_data.release.output.number} >> adds", "test $(wc -l < adds) -gt 1"]
          connection {
            host = terraform_data.release.output.host
            ${login(hosts)}
          }
        }`);
      expect((await site.tryApply()).code).toBe(1);
      expect((await site.apply()).ran).toEqual(["provisioner.add"]);
      expect((await site.apply({ release: 2 })).ran).toEqual([]);
      expect(readOn(hosts, 0, "adds")).toBe("1\n1\n");
    });
  });
});

test("once, teardown and diagnose work in .tf.json", async () => {
  const block = (command: string) => ({
    "main.tf.json": JSON.stringify({
      provisioner: {
        "local-exec": {
          init: {
            when: "once",
            command,
            destroy: { command: "echo undone >> $LOG", teardown: false },
            diagnose: { command: "echo the cause" },
          },
        },
      },
    }),
  });
  const site = new Site("", block("false"));
  expect((await site.tryApply()).stderr).toContain("the cause");
  site.write(block("echo ran >> $LOG"));
  await site.apply();
  site.write(block("echo again >> $LOG"));
  await site.apply();
  await site.destroy();
  expect(site.logged()).toEqual(["ran"]);
});
