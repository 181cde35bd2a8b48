import { expect, test } from "vitest";
import { needsSeparateHosts, separateHost } from "../rig/separate-host.ts";
import { eventually } from "../transports/harness.ts";
import { Site } from "./site.ts";

needsSeparateHosts("busybox")("commands as people write them", () => {
  test.for([
    { shell: "sh", opening: ["set -eu"] },
    { shell: "bash", opening: ["#!/bin/bash", "set -euo pipefail"] },
  ])("a strict $shell script runs in every form, and stops at an unset variable", async ({ opening }) => {
    const host = await separateHost();
    const lines = (form: string) => [...opening, `echo ${form} >>log`, "echo $NAME >>log"];
    const text = (form: string) => `<<EOT\n${lines(form).join("\n")}\nEOT`;
    const common = "environment = var.environment";
    const onHost = `${common}\n${host.connection()}`;
    const site = new Site(
      `
      variable "environment" { type = map(string) }
      provisioner "remote-exec" "list" {
        inline = ${JSON.stringify(lines("list"))}
        ${onHost}
      }
      provisioner "remote-exec" "heredoc" {
        inline = ${text("heredoc")}
        ${onHost}
      }
      provisioner "remote-exec" "script" {
        script = "script.sh"
        ${onHost}
      }
      provisioner "local-exec" "local" {
        command = ${text("local")}
        ${common}
      }
      verify "check" {
        inline = ${JSON.stringify(lines("check"))}
        ${onHost}
      }`,
      { "script.sh": lines("script").join("\n") },
    );
    await site.apply({ environment: { NAME: "set" } });
    expect(site.logged()).toEqual(["local", "set"]);
    expect(host.sh(`sort ${host.home}/log`)).toBe(`check\nheredoc\nlist\nscript\n${"set\n".repeat(4)}`);

    site.edit(/verify "check"[\s\S]*/, "");
    const { code, ran, stdout } = await site.tryApply({ environment: {} });
    expect({ code, ran }).toEqual({ code: 1, ran: [] });
    expect(stdout).toMatch(/NAME: (parameter not set|unbound variable)/);
  });

  test("#!/bin/bash -x as the first entry traces only the user's commands, and the failure is still named", async () => {
    const host = await separateHost();
    const site = new Site(`provisioner "remote-exec" "traced" {
      inline = ["#!/bin/bash -x", "name=web", "mkdir $name && cd $name", "test -f missing", "echo no"]
      ${host.connection()}
    }`);
    const { stdout, stderr } = await site.tryApply();
    const printed = stdout.match(/(?<=^provisioner.traced \(.*\): ).*/gm);
    expect(printed).toEqual(["+ name=web", "+ mkdir web", "+ cd web", "+ test -f missing"]);
    expect(stderr).toContain("Failed at: test -f missing");
  });

  test.for(["dash", "bash", "busybox"])("on a terminal under %s, a daemon outlives the run", async (shell) => {
    const host = await separateHost({ setUp: `ln -sf $(command -v ${shell}) /bin/sh` });
    const site = new Site(`provisioner "remote-exec" "daemon" {
      count  = 2
      sudo   = count.index == 1
      pty    = true
      inline = ["stty -echo", "(until [ -e go ]; do sleep 0.1; done; touch alive\${count.index}) &"]
      ${host.connection()}
    }`);
    await site.apply();
    await eventually(() => expect(host.sh("ps -A -o tty= | grep pts || :")).toBe(""));
    host.sh(`touch ${host.home}/go`);
    await eventually(() => expect(host.sh(`ls ${host.home}`)).toBe("alive0\nalive1\ngo\n"));
  });

  test("a script that is killed where /bin/sh is bash does not show its environment", async () => {
    const host = await separateHost({ setUp: "ln -sf /bin/bash /bin/sh" });
    const site = new Site(`provisioner "remote-exec" "killed" {
      environment = { TOKEN = "unmarked-token" }
      inline      = ["kill -KILL $$"]
      ${host.connection()}
    }`);
    const { stdout, stderr } = await site.tryApply();
    expect(stderr).toContain("exit status 137");
    expect(stdout.split("Running...")[1] + stderr).not.toContain("unmarked-token");
  });
});
