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

  test("a script for bash that lacks its #! line is told so, once for all the runs of a block", async () => {
    const host = await separateHost({ setUp: "ln -sf dash /bin/sh" });
    const site = new Site(`provisioner "remote-exec" "strict" {
      count  = 3
      inline = ["set -Eeuo pipefail", "true | true"]
      ${host.connection()}
    }`);
    const { stdout, stderr } = await site.tryApply();
    expect(stderr.match(/^Error: /gm)).toHaveLength(1);
    expect(stdout + stderr).toMatch(
      /3 × provisioner.strict run failed: .*: script: .*begin with a "#!\/bin\/bash" line/,
    );
    site.edit("inline = [", 'inline = ["#!/bin/bash", ');
    expect((await site.apply()).ran).toHaveLength(3);
  });

  test("runs of a block that fail alike get an error for each command at which they failed", async () => {
    const host = await separateHost();
    const site = new Site(`provisioner "remote-exec" "steps" {
      count  = 4
      inline = ["test \${count.index} -lt 2", "test \${count.index} = none"]
      ${host.connection()}
    }`);
    const { stderr } = await site.tryApply();
    expect(stderr.match(/^Failed at: .*/gm)?.sort()).toEqual(["Failed at: test 0 = none", "Failed at: test 2 -lt 2"]);
  });

  test("a shell's error inside a resource is one failure for all instances, whatever the script's random name", async () => {
    const host = await separateHost();
    const site = new Site(`resource "terraform_data" "node" {
      count = 2
      ${host.connection()}
      provisioner "remote-exec" { inline = ["no-such-program"] }
    }`);
    const { stdout, stderr } = await site.tryApply();
    expect(stdout + stderr).toMatch(/2 × terraform_data.node .*no-such-program/);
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
