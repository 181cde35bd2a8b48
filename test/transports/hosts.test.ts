import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Host } from "../../src/engine/ports/transport.ts";
import { isRunning } from "../rig/processes.ts";
import { CAN_ADD_USERS } from "../rig/sshd.ts";
import { needs, tool } from "../rig/tools.ts";
import { bytes, connectionTo, eventually, hostsFor, NEVER, recorder, run, scratch, transportIn } from "./harness.ts";

async function runStock(host: Host, script: string) {
  const { onOutput, printed } = recorder();
  return { failure: await host.runStock(Buffer.from(script), { onOutput, signal: NEVER }), stdout: printed.stdout };
}

async function doesEverything(host: Host) {
  const uploads = [
    { destination: "it's/small", content: bytes("a\0!\\\n"), mode: "0600" },
    { destination: "it's/small", content: { bytes: randomBytes(100_000) } },
  ];
  for (const pty of [false, true]) {
    const result = await run(host, ['#!/bin/sh\nwc -c <small | tr -d " " >"$STEMFORM_OUTPUT/$KEY"'], {
      uploads,
      pty,
      workingDirectory: "it's",
      environment: new Map([["KEY", "a!b"]]),
    });
    expect(result).toMatchObject({
      failure: undefined,
      output: new Map([["a!b", "100000"]]),
      files: [{ mode: "0600" }, { existed: true }],
    });
  }
  expect((await run(host, ["false", "true"])).failure).toMatchObject({ index: 0 });
  expect((await run(host, ["sleep 300"], { timeoutMs: 300 })).failure?.kind).toBe("timeout");
  expect(await runStock(host, "false\n[ -t 0 ] && echo terminal")).toMatchObject({
    failure: undefined,
    stdout: expect.stringContaining("terminal\r\n"),
  });
  expect((await runStock(host, "#!/bin/sh -e\n(exit 6)\ntrue")).failure?.message).toBe("exit status 6");
}

needs("sshd")("unusual hosts", () => {
  test("a temporary folder that is mounted noexec", async ({ skip }) => {
    const temporary = scratch();
    skip(
      spawnSync("mount", ["-t", "tmpfs", "-o", "noexec", "tmpfs", temporary]).status !== 0,
      "needs the right to mount",
    );
    onTestFinished(() => void execFileSync("umount", ["--lazy", temporary]));
    const rig = await hostsFor(1, { environment: { TMPDIR: temporary } });
    await doesEverything(await transportIn().connect(connectionTo(rig, { scriptPath: `${temporary}/it's\\%RAND%!` })));
    expect(readdirSync(temporary)).toEqual([]);
  });

  needs("busybox")("a small system", () => {
    test("only BusyBox's commands, no SFTP, and a profile that chatters", async () => {
      const bin = scratch();
      execFileSync(tool("busybox"), ["--install", "-s", bin]);
      const rig = await hostsFor(1, { environment: { TMPDIR: "/nowhere" } });
      appendFileSync(join(rig.hosts[0].home, ".bashrc"), `PATH=${bin}; printf welcome; echo warning >&2\n`);
      const host = await transportIn().connect(connectionTo(rig));
      await doesEverything(host);
      expect(await run(host, ["echo $PATH"])).toMatchObject({ stdout: `${bin}\n`, stderr: "" });
    });
  });

  for (const shell of ["tcsh", "fish"]) {
    needs(shell)("a login shell that is not POSIX", () => {
      test.runIf(CAN_ADD_USERS)(shell, async () => {
        const rig = await hostsFor(1, { newUser: { shell: tool(shell), sudo: true } });
        const host = await transportIn().connect(connectionTo(rig, { scriptPath: "/tmp/it's\\%RAND%!" }));
        await doesEverything(host);
        expect((await run(host, ["id -u"], { sudo: true })).stdout).toBe("0\n");
      });
    });
  }

  test("a login that only prints a notice fails with that notice", async () => {
    const rig = await hostsFor(1, { config: ["ForceCommand echo Please log in as admin"] });
    const { failure } = await run(await transportIn().connect(connectionTo(rig)), ["true"]);
    expect(failure).toEqual({ kind: "setup", message: "could not start a shell: Please log in as admin" });
  });
});

needs("sshd")("sudo", () => {
  test.runIf(CAN_ADD_USERS)("commands and uploads run as root, and the environment stays out of sight", async () => {
    const rig = await hostsFor(1, { sudoUser: true });
    const [{ home }] = rig.hosts;
    const host = await transportIn().connect(connectionTo(rig));
    const secret = randomBytes(8).toString("hex");
    const protectedFolder = scratch();
    chmodSync(protectedFolder, 0o755);
    const path = join(protectedFolder, "etc/secret");
    const uploads = [
      { destination: path, content: bytes(secret), mode: "0640", group: "daemon" },
      { destination: "~/mine", content: bytes("x"), owner: rig.user },
    ];
    expect((await run(host, ["id -un"], { uploads })).failure).toMatchObject({
      kind: "upload",
      index: 0,
      message: expect.stringContaining("Permission denied"),
    });
    for (const pty of [false, true]) {
      const commands = ['echo "$(id -un) $PWD $SECRET" >$STEMFORM_OUTPUT/seen', "ps -A -ww -o args= >processes"];
      const result = await run(host, commands, {
        uploads,
        pty,
        sudo: true,
        environment: new Map([["SECRET", secret]]),
      });
      expect(result).toMatchObject({
        failure: undefined,
        files: [{ owner: "root:daemon", mode: "0640" }, { owner: `${rig.user}:root` }],
      });
      expect(result.output.get("seen")).toBe(`root ${home} ${secret}`);
      expect(readFileSync(join(home, "processes"), "utf8")).not.toContain(secret);
      const controller = new AbortController();
      await run(host, ["sleep 300 & echo $! >pid; echo up; wait"], {
        pty,
        sudo: true,
        signal: controller.signal,
        onOutput: () => void controller.abort(),
      });
      await eventually(() => expect(isRunning(readFileSync(join(home, "pid"), "utf8"))).toBe(false));
    }
    const again = await run(host, undefined, { sudo: true, uploads: [{ destination: "mine", content: bytes("y") }] });
    expect(again.files).toMatchObject([{ owner: `${rig.user}:root` }]);
    const facts = await host.inspect([
      { path, sudo: true },
      { path, sudo: false },
    ]);
    expect(facts.map(({ sha256, mode }) => [sha256 !== undefined, mode])).toEqual([
      [true, "0640"],
      [false, "0640"],
    ]);
    await expect(host.remove([path], false)).rejects.toThrow(/Permission denied/);
    await host.remove([path], true);
    expect(statSync(path, { throwIfNoEntry: false })).toBeUndefined();
  });

  test.runIf(CAN_ADD_USERS)("a group that one step adds the user to applies to the next", async () => {
    const rig = await hostsFor(1, { sudoUser: true });
    const group = `${rig.user}g`;
    onTestFinished(() => void spawnSync("groupdel", [group]));
    const host = await transportIn().connect(connectionTo(rig), { stock: true });
    expect((await runStock(host, `sudo groupadd -U ${rig.user} ${group}`)).failure).toBeUndefined();
    expect((await runStock(host, "id -Gn")).stdout).toContain(group);
  });

  test.runIf(CAN_ADD_USERS)("a user who may not use it is told so", async () => {
    const rig = await hostsFor(1, { sudoUser: true });
    writeFileSync(`/etc/sudoers.d/${rig.user}`, `${rig.user} ALL=(ALL) ALL\n`);
    const { failure } = await run(await transportIn().connect(connectionTo(rig)), ["true"], { sudo: true });
    expect(failure).toEqual({
      kind: "setup",
      message: expect.stringMatching(/password is required.*without a password/),
    });
  });
});
