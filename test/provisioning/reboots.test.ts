import { expect, test } from "vitest";
import { needsSeparateHosts, separateHost } from "../rig/separate-host.ts";
import { eventually } from "../transports/harness.ts";
import { forgetfulLink } from "./forgetful-link.ts";
import { Site } from "./site.ts";

/** Resets the link in the middle of a run. `resume` lets the run go on to `last`. */
async function resetMidway({ way = "", both = false, busybox = false, timeout = "8s" }, last: string[]) {
  const host = await separateHost({ busybox, setUp: "chmod 777 /srv" });
  const link = await forgetfulLink(host, `timeout = "${timeout}"`);
  const commands = [
    "exec 9>/srv/lock",
    "flock 9",
    "echo upgrading",
    "until [ -e /srv/go ]; do sleep 0.1; done",
    ...last,
  ];
  const apply = new Site(`
    provisioner "remote-exec" "upgrade" {
      ${link.connection}
      ${way}
      reboot = true
      inline = ${JSON.stringify(commands)}
    }`).spawn("apply -auto-approve");
  await apply.waitFor(/: upgrading/);
  link.reset({ both });
  await apply.waitFor(/still executing/);
  return { host, result: apply.result, resume: () => host.sh("touch /srv/go") };
}

needsSeparateHosts("busybox")("with reboot = true, a reset link is not taken for the reboot", () => {
  test("the run waits for the real one", async () => {
    const { host, result, resume } = await resetMidway({ way: "sudo = true", timeout: "2m" }, [
      "touch /run/old /srv/upgraded",
      "reboot",
      "sleep 60",
    ]);
    resume();
    expect(await result).toMatchObject({ code: 0, stderr: "" });
    expect(host.sh("ls /srv/upgraded; [ ! -e /run/old ] || echo same boot")).toBe("/srv/upgraded\n");
  });

  test("commands that pass need no reboot", async () => {
    const { result, resume } = await resetMidway({ way: "pty = true" }, ["true"]);
    resume();
    expect(await result).toMatchObject({ code: 0 });
  });

  test.for([{ busybox: true }, { both: true }, { way: "pty = true", both: true }])(
    "a command that then fails is a failure, with %j",
    async (options) => {
      const { host, result, resume } = await resetMidway(options, ["exit 7"]);
      resume();
      expect(await result).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/without\s+a\s+reboot.*status\s+7/s),
      });
      expect(host.sh("ls -A /tmp")).toBe("");
    },
  );

  test("the run's timeout still ends the commands", async () => {
    const { host, result } = await resetMidway({ way: 'timeout = "12s"' }, []);
    expect(await result).toMatchObject({ code: 1, stderr: expect.stringContaining("timed out") });
    await eventually(() => host.sh("flock -n /srv/lock true"));
  });
});
