import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { isRunning } from "../rig/processes.ts";
import { project } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

/** Runs a command on a real terminal, on a tmux server of the test's own. */
function onTerminal(folder, command: string) {
  const tmux = (...args: string[]) =>
    execFileSync(tool("tmux"), ["-f", "/dev/null", "-S", folder.path("tmux"), ...args], {
      cwd: folder.dir,
      encoding: "utf8",
      env: folder.environment({ TMUX: undefined, SHELL: "/bin/sh" }),
    });
  tmux("new-session", "-d", "-x", "200", `exec ${command}`, ";", "set-option", "remain-on-exit", "on");
  onTestFinished(() => void tmux("kill-server"));
  return {
    press: (...keys: string[]) => tmux("send-keys", ...keys),
    pid: Number(tmux("display-message", "-p", "#{pane_pid}")),
    shows: (text: string) => eventually(() => tmux("capture-pane", "-p", "-S", "-")).toContain(text),
  };
}

const eventually = (look) => expect.poll(look, { timeout: 60_000 });

needs("tmux", "plugins")("a plugin on a terminal", () => {
  test("can start a program that asks on /dev/tty, and gets the environment whole", async () => {
    const folder = await project({
      "main.tf": `
        data "external" "code" { program = ["./ask"] }
        output "code" { value = data.external.code.result.code }
        data "external" "variable" { program = [${JSON.stringify(process.execPath)}, "-p", "JSON.stringify({ v: process.env['odd-name'] })"] }
        output "variable" { value = data.external.variable.result.v }`,
      ask: '#!/bin/sh\nprintf "MFA code: " >/dev/tty\nread code </dev/tty\necho "{\\"code\\": \\"$code\\"}"\n',
    });
    await folder.ok("init");
    const terminal = onTerminal(folder, "env odd-name=kept stemform plan -no-color");
    await terminal.shows("MFA code:");
    terminal.press("424242", "Enter");
    await terminal.shows('code     = "424242"');
    await terminal.shows('variable = "kept"');
  });

  test("finishes a create after Ctrl-C, and it is recorded", async () => {
    const folder = await project({ "main.tf": 'resource "fake_thing" "a" { name = "a" }' });
    const fake = await withFakeProvider(folder, { faults: { answer: "hang" } });
    const terminal = onTerminal(folder, "stemform apply -auto-approve -no-color");
    await eventually(fake.objects).toEqual(["a"]);
    terminal.press("C-c");
    await eventually(fake.calls).toContain("stop");
    fake.set({});
    await eventually(() => isRunning(terminal.pid)).toBe(false);
    expect((await folder.ok("state list")).stdout).toBe("fake_thing.a\n");
  });

  test("outlives a hangup, so that it can say how its create ended", async () => {
    const folder = await project({ "main.tf": 'resource "time_sleep" "a" { create_duration = "1h" }' });
    await folder.ok("init");
    const terminal = onTerminal(folder, "stemform apply -auto-approve -live=false");
    await terminal.shows("Creating...");
    process.kill(-terminal.pid, "SIGHUP");
    await terminal.shows("context canceled");
    await eventually(() => isRunning(terminal.pid)).toBe(false);
    expect((await folder.ok("plan")).stdout).not.toContain("in doubt");
  });

  test("ends when Stemform is killed", async () => {
    const folder = await project({ "main.tf": 'resource "fake_thing" "a" { name = "a" }' });
    const fake = await withFakeProvider(folder, { faults: { create: "hang" } });
    const terminal = onTerminal(folder, "stemform apply -auto-approve");
    await eventually(fake.calls).toContain("create a");
    process.kill(terminal.pid, "SIGKILL");
    await eventually(() => fake.processes().filter(isRunning)).toEqual([]);
  });
});
