import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { needsSeparateHosts, separateHost } from "../rig/separate-host.ts";

const running = (connection: string, commands: string[], more = "") =>
  project({
    "main.tf": `provisioner "remote-exec" "job" {
      ${connection}
      inline = ${JSON.stringify(commands)}
      ${more}
    }`,
  });

needsSeparateHosts("busybox")("a separate host", () => {
  test("has its own users, files and tools, and keeps them across a reboot", async () => {
    const host = await separateHost({ users: { separated: { sudo: true } }, without: ["perl"], busybox: true });
    const commands = ["echo $SUDO_USER $(command -v perl) $(readlink /bin/sh) >/etc/separated", "touch /run/gone"];
    const work = await running(host.connection(), [...commands, "reboot", "sleep 60"], "sudo = true\nreboot = true");
    await work.apply();
    expect(host.read("/etc/separated")).toMatch(/^separated \S*busybox\n$/);
    expect(existsSync(host.path("/run/gone"))).toBe(false);
    expect(existsSync("/etc/separated")).toBe(false);
    expect(readFileSync("/etc/passwd", "utf8")).not.toContain("separated");
  });

  test("behind a bastion is reached only through it", async () => {
    const bastion = await separateHost({ bastion: true });
    const host = await separateHost({ behind: bastion });
    const direct = host.connection('timeout = "1s"').replace(/^bastion_.*\n/gm, "");
    expect((await (await running(direct, ["touch here"])).tryApply()).code).toBe(1);
    await (await running(host.connection(), ["echo through >here"])).apply();
    expect(host.read("here")).toBe("through\n");
    expect([bastion.logins(), host.logins()]).toEqual([1, 1]);
  });
});
