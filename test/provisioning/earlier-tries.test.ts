import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { needsSeparateHosts, separateHost } from "../rig/separate-host.ts";
import { eventually } from "../transports/harness.ts";
import { forgetfulLink } from "./forgetful-link.ts";
import { awaitFile, Site } from "./site.ts";

/**
 * The first try hangs, ignores SIGTERM and holds a lock for as long as any of its processes lives. A later one fails if
 * it finds the lock held.
 */
const guarded = (folder: string, hang = "sleep 300") => [
  `exec 9>>${folder}/lock`,
  `flock -n 9 || { echo beside >>${folder}/log; exit 1; }`,
  `if [ -e ${folder}/log ]; then echo alone >>${folder}/log; exit; fi`,
  "trap '' TERM",
  `echo first >>${folder}/log`,
  "echo hanging",
  hang,
];

const run = (connection: string, more: string, commands = guarded("/srv")) => `
  provisioner "remote-exec" "migrate" {
    ${connection}
    ${more}
    inline = ${JSON.stringify(commands)}
    destroy { inline = ${JSON.stringify(guarded("/srv"))} }
  }`;

const APPLY = "apply -auto-approve";
const setUp = "chmod 777 /srv";
const RETRY = 'retries = 1\nretry_delay = "1ms"';

needsSeparateHosts()("a run on a host never executes beside an earlier try", () => {
  test.for([
    { way: "" },
    { way: "pty = true" },
    { way: "sudo = true", sudoers: ["Defaults requiretty, use_pty"] },
    { way: 'run_as = "app"\npty = true' },
    { way: "", busybox: true },
  ])("when the link resets on our side only, case %#", async ({ way, ...options }) => {
    const host = await separateHost({ ...options, setUp, users: { deploy: { sudo: true }, app: {} } });
    const link = await forgetfulLink(host);
    const apply = new Site(run(link.connection, `${RETRY}\n${way}`)).spawn(APPLY);
    await apply.waitFor(/: hanging/);
    link.reset();
    expect(await apply.result).toMatchObject({ code: 0 });
    expect(host.read("/srv/log")).toBe("first\nalone\n");
  });

  test("with no retry, the command does not outlive the apply either", async () => {
    const host = await separateHost({ setUp });
    const link = await forgetfulLink(host);
    const apply = new Site(run(link.connection, "")).spawn(APPLY);
    await apply.waitFor(/: hanging/);
    link.reset();
    expect((await apply.result).stderr).toContain("the connection dropped");
    await eventually(() => expect(host.sh("flock -n /srv/lock ls -A /tmp")).toBe(""));
  });

  test.for([
    { way: "", hang: "sleep 300" },
    { way: "", hang: "find /tmp -mindepth 1 -delete; exec sleep 300" },
    { way: "reboot = true", hang: "sleep 300" },
  ])("after a killed apply, with $way and $hang", async ({ way, hang }) => {
    const host = await separateHost({ setUp });
    // A command that expects a reboot is left running even when the host knows that the link is gone.
    const { connection } = way ? { connection: host.connection() } : await forgetfulLink(host);
    const site = new Site(run(connection, way, guarded("/srv", hang)));
    const apply = site.spawn(APPLY);
    await apply.waitFor(/: hanging/);
    apply.kill("SIGKILL");
    await apply.result;
    if (way) site.edit(way, "");
    await site.apply();
    expect(host.read("/srv/log")).toBe("first\nalone\n");
  });

  test("nor does its undo", async () => {
    const host = await separateHost({ setUp });
    const site = new Site(run((await forgetfulLink(host)).connection, "", ["true"]));
    await site.apply();
    site.edit('["true"]', JSON.stringify(guarded("/srv")));
    const apply = site.spawn(APPLY);
    await apply.waitFor(/: hanging/);
    apply.kill("SIGKILL");
    await apply.result;
    await site.destroy();
    expect(host.read("/srv/log")).toBe("first\nalone\n");
  });

  test("what the login may not kill is awaited", async () => {
    const host = await separateHost({ setUp });
    const link = await forgetfulLink(host);
    const asRoot = `sudo sh -c 'trap "" TERM HUP; : >/srv/root; until [ -e /srv/release ]; do sleep 0.1; done; echo ended >>/srv/log'`;
    const apply = new Site(run(link.connection, RETRY, guarded("/srv", asRoot))).spawn(APPLY);
    await eventually(() => expect(existsSync(host.path("/srv/root"))).toBe(true));
    link.reset();
    await apply.waitFor("Waiting: an earlier try of this run is still executing");
    host.sh("touch /srv/release");
    expect(await apply.result).toMatchObject({ code: 0 });
    expect(host.read("/srv/log")).toBe("first\nended\nalone\n");
  });

  test("the daemon of a run that passed is left alone, and so is the same run of another project", async () => {
    const host = await separateHost({ setUp });
    const commands = ["while sleep 0.1; do :; done &", "echo $! >>/srv/daemons"];
    const site = new Site(run(host.connection(), "when = always", commands));
    await site.apply();
    const other = new Site(run(host.connection(), "")).spawn(APPLY);
    onTestFinished(() => void other.kill("SIGKILL"));
    await other.waitFor(/: hanging/);
    await site.apply();
    expect(host.sh("kill -0 $(cat /srv/daemons); wc -l </srv/daemons; flock -n /srv/lock true || echo held")).toBe(
      "2\nheld\n",
    );
  });
});

describe.runIf(process.platform === "linux")("a local command", () => {
  test("is not ended by the same run in a workspace that was copied from its own", async () => {
    const site = new Site(`
      variable "command" { default = "true" }
      provisioner "local-exec" "migrate" { command = var.command }`);
    await site.apply();
    await site.ok("workspace new -state=terraform.tfstate copy");
    const slow = site.spawn(["apply", "-auto-approve", `-var=command=echo waiting; ${awaitFile("go")}`], {
      env: { TF_WORKSPACE: "default" },
    });
    await slow.waitFor(/\): waiting/);
    await site.apply({ command: "touch go" });
    expect(await slow.result).toMatchObject({ code: 0 });
  });

  test("that a killed apply has left is gone before the next apply repeats it", async () => {
    const command = JSON.stringify(guarded(".").join("\n"));
    const site = new Site(`provisioner "local-exec" "migrate" { command = ${command} }`);
    const apply = site.spawn(APPLY);
    await apply.waitFor(/: hanging/);
    apply.kill("SIGKILL");
    await apply.result;
    await site.apply();
    expect(site.logged()).toEqual(["first", "alone"]);
  });
});
