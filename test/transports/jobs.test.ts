import { spawnSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import type { Host, Job } from "../../src/engine/ports/transport.ts";
import { createTransport } from "../../src/transports/transport.ts";
import { isRunning, kill } from "../rig/processes.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { bytes, connectionTo, eventually, NEVER, run, scratch } from "./harness.ts";

const AWKWARD = `it's "quoted" $HOME \`id\` $(id) \\n %s ! é😀\u0081\u0001\t\r\n second line\n`;
const sha256 = (content: Buffer | string) => createHash("sha256").update(content).digest("hex");

describe("a local connection", () => jobs("local"));
needs("sshd")("an SSH connection", () => jobs("ssh"));

function jobs(type: "local" | "ssh") {
  let host: Host;
  let home: string;
  let temporary: string;
  const read = (path: string) => readFileSync(join(home, path), "utf8");
  const modeOf = (path: string) => (statSync(join(home, path)).mode & 0o7777).toString(8);
  const scripts = (...texts: string[]): Partial<Job> => ({
    commands: { kind: "scripts", scripts: texts.map((text) => Buffer.from(text)) },
  });
  const closers: (() => unknown)[] = [];

  beforeAll(async () => {
    const dir = mkdtempSync(join(tmpdir(), "jobs-"));
    temporary = join(dir, "temporary files");
    mkdirSync(temporary);
    const rig = type === "ssh" ? await startHosts(1, { environment: { TMPDIR: temporary } }) : undefined;
    home = rig?.hosts[0].home ?? dir;
    const transport = createTransport({
      workingDirectory: dir,
      environment: { PATH: process.env.PATH, HOME: dir, TMPDIR: temporary },
    });
    closers.push(
      () => transport.close(),
      () => rig?.stop(),
      () => rmSync(dir, { recursive: true }),
    );
    host = await transport.connect(rig ? connectionTo(rig) : { type, host: "", timeoutMs: 0 }, {
      stock: false,
      signal: NEVER,
    });
  });
  afterAll(async () => {
    for (const close of closers) await close();
  });
  afterEach(() => {
    expect(readdirSync(temporary)).toEqual([]);
    expect(readdirSync(home).filter((name) => name.startsWith(".stemform"))).toEqual([]);
  });

  test("commands share one shell, and the streams stay apart", async () => {
    const result = await run(host, [
      "mkdir sub; cd sub",
      "x=1",
      "f() { echo $x ${PWD##*/}; }",
      "f",
      "printf oops >/dev/stderr",
    ]);
    expect(result).toMatchObject({ failure: undefined, stdout: "1 sub\n", stderr: "oops" });
  });

  test.each([
    [["true", "(exit 7)", "echo no"], 7, 1, undefined],
    [["false && true", "echo no"], 1, 0, undefined],
    [["true", "[ -f nothing ] && echo no", "echo no"], 1, 1, undefined],
    [["false; echo no"], 1, 0, undefined],
    [["true # a comment", "exit 3", "echo no"], 3, 1, undefined],
    [["true", "true\n\n# why\nfalse\necho no"], 1, 1, 4],
    [["cd /nowhere && make\necho no"], 2, 0, 1],
    [["trap 'true' EXIT", "true &", "no-such-command"], 127, 2, undefined],
    [["true", "if then", "echo no"], 2, 1, undefined],
    [["true", "echo 'unclosed"], 2, 1, undefined],
    [["#!/bin/bash", "[[ a == b ]]", "echo no"], 1, 1, undefined],
    [["true", "exec sh -c 'exit 9'"], 9, 1, undefined],
    [["set -eu; umask 777; IFS=01; PATH=; cd /", "echo() { :; }", "(exit 7) && :", "true"], 7, 2, undefined],
    [["set +e", "false", "set -e", "(exit 7) && :", "true"], 7, 3, undefined],
    [['rm -rf "${TMPDIR:?}"/*', "true", "false", "true"], 1, 2, undefined],
    // Where the position cannot be known, none is given rather than a wrong one.
    [['find "${TMPDIR:?}" -mindepth 1 -delete', "true", "(exit 7) && :", "true"], 7, undefined, undefined],
    [["ulimit -f 0", "true", "false", "true"], 1, undefined, undefined],
    [["true", "set -v", "(exit 7) && :", "echo no"], 7, undefined, undefined],
    [["true", "true\nset -v\nfalse\necho no"], 1, 1, undefined],
    [["false", "set -v", "true"], 1, 0, undefined],
    [["#!/bin/bash", "true | true", ": $PIPESTATUS", "false", "true"], 1, 3, undefined],
    [["#!/bin/sh -", "true", "(exit 7)", "echo no"], 7, 2, undefined],
  ])("%j stops with status %i", async (commands, status, index, line) => {
    const { failure, stdout } = await run(host, commands);
    // Shells differ in the status of a failed `cd`.
    const message = commands[0].startsWith("cd")
      ? expect.stringMatching(/^exit status [12]$/)
      : `exit status ${status}`;
    expect({ failure, stdout }).toEqual({ failure: { kind: "exit", message, index, line }, stdout: "" });
  });

  test.each([
    [["echo a", "exit 0", "echo b"], "a\n"],
    [["cat", "read x || echo none", "echo after"], "none\nafter\n"],
    [["if true; then", "echo a", "fi", "cat <<E", "it's", "E", "echo b \\", "c"], "a\nit's\nb c\n"],
    [["set +e", "(exit 4)", "echo $?"], "4\n"],
    [["[ -f nothing ] && echo no\necho yes"], "yes\n"],
    [["#!/bin/sh\nfalse\necho on"], "on\n"],
    [["#!/bin/cat\ntext"], "#!/bin/cat\ntext"],
    [["\ufeffecho a\r\necho b\r\n"], "a\nb\n"],
    [["sleep 0.05 &", "wait", "yes | head -1"], "y\n"],
    [[], ""],
  ])("%j passes", async (commands, stdout) => {
    expect(await run(host, commands)).toMatchObject({ failure: undefined, stdout, stderr: "" });
  });

  test("a list that stops the run sets off the script's traps, which can still be heard", async () => {
    const traps = ["#!/bin/bash", "trap 'echo error $? >&2' ERR", "trap 'echo exit $? >&2' EXIT"];
    expect(await run(host, [...traps, "(exit 3) && echo no", "echo no"])).toMatchObject({
      stdout: "",
      stderr: "error 3\nexit 3\n",
    });
  });

  test("a failure in the profile does not stop a login shell", async () => {
    const folder = scratch();
    writeFileSync(join(folder, ".profile"), "false\nGREETING=hello\n");
    const commands = ["#!/bin/sh -l", "echo $GREETING", "false", "echo no"];
    expect(await run(host, commands, { environment: new Map([["HOME", folder]]) })).toMatchObject({
      failure: { index: 2 },
      stdout: expect.stringMatching(/hello\n$/),
    });
  });

  test("scripts run in order, with or without #! or CRLF, until one fails", async () => {
    const big = `# ${"x".repeat(100_000)}\necho b\n`;
    const result = await run(
      host,
      undefined,
      scripts('#!/bin/sh\r\n[ -x "$0" ] && echo a\r\n', big, "echo c\nfalse\necho no\n", "echo no"),
    );
    expect(result).toMatchObject({ stdout: "a\nb\nc\n", failure: { index: 2, line: 2 } });
    expect((await run(host, undefined, scripts("true\ntrue", "#!/bin/sh\nexit 5"))).failure).toEqual({
      kind: "exit",
      message: "exit status 5",
      index: 1,
    });
  });

  test.each([false, true])(
    "environment and working folder arrive exactly, and in no arguments (pty: %s)",
    async (pty) => {
      const folder = `-odd ${pty} '$(x)é`;
      mkdirSync(join(home, folder));
      const secret = randomBytes(8).toString("hex");
      const environment = new Map([
        ["TEXT", AWKWARD],
        ["SECRET", secret],
        ["EMPTY", ""],
        ["__proto__", "p"],
      ]);
      const commands = ['printf %s "$TEXT${EMPTY?}$__proto__" >seen', "ps -A -ww -o args= >processes"];
      expect((await run(host, commands, { environment, workingDirectory: folder, pty })).failure).toBeUndefined();
      expect(read(`${folder}/seen`)).toBe(`${AWKWARD}p`);
      expect(read(`${folder}/processes`)).not.toContain(secret);
      expect(read(`${folder}/processes`)).not.toContain("'$(x)");
      expect((await run(host, ['echo "${SECRET-gone}"'])).stdout).toBe("gone\n");
    },
  );

  test.each([
    [{ workingDirectory: "missing" }, /cannot enter the working directory missing/],
    [{ environment: new Map([["a-b", "c"]]) }, /cannot set the environment variable "a-b"/],
    [{ environment: new Map([["A", "b\0c"]]) }, /"A" contains a NUL/],
  ])("a job that cannot be set up runs nothing: %#", async (job, message) => {
    expect(await run(host, ["echo no"], job)).toMatchObject({
      stdout: "",
      failure: { kind: "setup", message: expect.stringMatching(message) },
    });
  });

  test("there is a terminal only on request", async () => {
    const commands = ["[ -t 1 ] && echo terminal || echo pipe", "echo v >$STEMFORM_OUTPUT/k"];
    expect((await run(host, commands)).stdout).toBe("pipe\n");
    expect(await run(host, commands, { pty: true })).toMatchObject({
      stdout: "terminal\r\n",
      output: new Map([["k", "v"]]),
    });
    expect((await run(host, ["true", "exit 4"], { pty: true })).failure).toMatchObject({
      message: "exit status 4",
      index: 1,
    });
  });

  test("each file in the output folder is a result, if it is text and within the limit", async () => {
    const { output, stdout } = await run(host, [
      'cd "$STEMFORM_OUTPUT"; ls -A; ls -ld . | cut -c1-10',
      "echo one >line; printf 'a\\nb\\n' >lines; printf é >bare; : >empty; echo h >.hidden; echo p >__proto__; echo n >'a b\nc'",
    ]);
    expect(stdout).toBe("drwx------\n");
    expect(output).toEqual(
      new Map(
        Object.entries({
          line: "one",
          lines: "a\nb\n",
          bare: "é",
          empty: "",
          ".hidden": "h",
          ["__proto__"]: "p",
          "a b\nc": "n",
        }),
      ),
    );
    const fill = (size: number) => `yes | head -c ${size} >"$STEMFORM_OUTPUT/${size}"`;
    expect((await run(host, [fill(1_048_575), fill(1)])).output.get("1048575")).toHaveLength(1_048_575);
    expect((await run(host, [fill(1_048_575), fill(2)])).failure).toMatchObject({
      kind: "output",
      message: expect.stringContaining("1 MiB"),
    });
    expect((await run(host, [`printf '\\377' >"$STEMFORM_OUTPUT/raw"`])).failure?.message).toMatch(/"raw".*not UTF-8/);
  });

  test("uploads are byte-exact, small or large, and come before the commands", async () => {
    const every = Buffer.from(Array.from({ length: 1024 }, (_, n) => (n + 45) % 256));
    const large = randomBytes(5_000_000);
    const source = join(scratch(), "large");
    writeFileSync(source, large);
    const uploads = [
      { destination: `new/deep/${AWKWARD}`, content: { bytes: every }, mode: "0640" },
      { destination: "~/large", content: { localPath: source } },
      { destination: join(home, "-empty"), content: bytes("") },
      { destination: "medium", content: { bytes: large.subarray(0, 70_000) }, mode: "755" },
      { destination: "private", content: { folder: true as const }, mode: "0700" },
    ];
    const { failure, files } = await run(host, ["echo more >>./-empty", "rm medium"], { uploads });
    expect(failure).toBeUndefined();
    expect(readFileSync(join(home, "new/deep", AWKWARD))).toEqual(every);
    expect(modeOf("private")).toBe("700");
    expect(files).toEqual([
      {
        path: uploads[0].destination,
        sha256: sha256(every),
        mode: "0640",
        owner: expect.stringMatching(/^\S+:\S+$/),
        existed: false,
      },
      expect.objectContaining({ sha256: sha256(large) }),
      expect.objectContaining({ sha256: sha256("more\n") }),
      { path: "medium", existed: false },
    ]);
    const questions = files.map(({ path }) => ({ path, sudo: false }));
    expect(await host.inspect(questions)).toEqual(files.map(({ existed: _, ...facts }) => facts));
    await host.remove([uploads[0].destination, "~/large", "never there"], false);
    expect((await host.inspect(questions)).map((facts) => facts.sha256 !== undefined)).toEqual([
      false,
      false,
      true,
      false,
    ]);
  });

  test("an existing file is replaced in one step, through a link, and keeps its mode", async () => {
    writeFileSync(join(home, "real"), "old");
    chmodSync(join(home, "real"), 0o751);
    symlinkSync("real", join(home, "link"));
    const inode = statSync(join(home, "real")).ino;
    const { files } = await run(host, undefined, { uploads: [{ destination: "link", content: bytes("new") }] });
    expect(files).toMatchObject([{ existed: true, mode: "0751" }]);
    expect([read("real"), lstatSync(join(home, "link")).isSymbolicLink()]).toEqual(["new", true]);
    expect(statSync(join(home, "real")).ino).not.toBe(inode);
  });

  test("a job removes files before its uploads and commands", async () => {
    for (const name of ["stale", "becomes a folder"]) writeFileSync(join(home, name), "old");
    const result = await run(host, ["[ ! -e stale ]", "cat 'becomes a folder/new'"], {
      removals: ["~/stale", "becomes a folder", "never there"],
      uploads: [{ destination: "becomes a folder/new", content: bytes("new") }],
    });
    expect(result).toMatchObject({ failure: undefined, stdout: "new" });
  });

  test("a folder of many files", async () => {
    const uploads = Array.from({ length: 210 }, (_, n) => ({
      destination: `many/${n}`,
      content: bytes(`${n}`.repeat(700)),
    }));
    const { files } = await run(host, undefined, { uploads });
    expect(files.map((file) => file.sha256)).toEqual(uploads.map(({ content }) => sha256(content.bytes)));
  });

  const newFolder = (name: string, count: number, size: number) => [
    { destination: name, content: { folder: true as const, existingKeepsMode: false } },
    ...Array.from({ length: count }, (_, n) => ({
      destination: `${name}/${n}`,
      content: bytes(`${n} ${AWKWARD}`.padEnd(size, "x")),
    })),
  ];

  test("megabytes of small files all arrive, and are known again the next time", async () => {
    const uploads = newFolder("wide", 450, 6000);
    const hashes = uploads.flatMap(({ content }) => ("bytes" in content ? sha256(content.bytes) : []));
    expect((await run(host, undefined, { uploads })).failure).toBeUndefined();
    expect(hashes.map((_, n) => sha256(read(`wide/${n}`)))).toEqual(hashes);
    rmSync(join(home, "wide/7"));
    const { files } = await run(host, undefined, { uploads });
    expect(files.map((file) => file.sha256)).toEqual(hashes);
    expect(files.filter((file) => !file.existed)).toMatchObject([{ path: "wide/7" }]);
  });

  test.each([
    ["short", 2100, "s"],
    ["long", 450, "l".repeat(120)],
  ])("many files with %s paths are each read as they are", async (_, count, folder) => {
    mkdirSync(join(home, folder, "inner"), { recursive: true });
    const modes = ["0644", "0644", "0644", "0600", "4755"];
    const files = Array.from({ length: count }, (_, n) => {
      const [path, mode] = [`${folder}/${n === 9 ? "* \\ $x\n" : n}`, modes[n % modes.length]];
      writeFileSync(join(home, path), `${n}`);
      chmodSync(join(home, path), mode);
      return { path, mode, sha256: sha256(`${n}`) as string | undefined };
    });
    symlinkSync("3", join(home, folder, "link"));
    // The folder stands between two files that are alike. Only the last call has the link and the missing file.
    const expected = [
      ...files.toSpliced(1, 0, { path: `${folder}/inner`, mode: `0${modeOf(`${folder}/inner`)}`, sha256: undefined }),
      { ...files[3], path: `${folder}/link` },
      { path: `${folder}/gone`, mode: undefined, sha256: undefined },
    ];
    const found = await host.inspect(expected.map(({ path }) => ({ path, sudo: false })));
    expect(found.map(({ path, mode, sha256 }) => ({ path, mode, sha256 }))).toEqual(expected);
  });

  test("one of many files that cannot be written is named, and none is installed", async () => {
    const bad = { destination: `partial/${"n".repeat(300)}`, content: bytes("x") };
    const result = await run(host, ["touch ran"], { uploads: newFolder("partial", 450, 10).toSpliced(150, 0, bad) });
    expect(result.failure).toEqual({ kind: "upload", index: 150, message: expect.stringMatching(/too long/) });
    expect(readdirSync(join(home, "partial"))).toEqual([]);
    expect(existsSync(join(home, "ran"))).toBe(false);
  });

  test.each([
    [{ destination: ".", content: bytes("x") }, /is a folder/],
    [{ destination: "first/below", content: { bytes: Buffer.alloc(100_000, "touch ran\n") } }, /first/],
    [{ destination: "owned", content: bytes("x"), owner: "no-such-user" }, /no-such-user/],
    [{ destination: "copy", content: { localPath: "missing" } }, /no such file/],
  ])("a failed upload stops the job, and the earlier ones are reported: %#", async (bad, message) => {
    const result = await run(host, ["touch ran"], { uploads: [{ destination: "first", content: bytes("1") }, bad] });
    expect(result.failure).toEqual({ kind: "upload", index: 1, message: expect.stringMatching(message) });
    expect(result.files).toMatchObject([{ path: "first", sha256: sha256("1") }]);
    expect(existsSync(join(home, "ran"))).toBe(false);
  });

  test.each([false, true])("an abort ends the command and all its children (pty: %s)", async (pty) => {
    const controller = new AbortController();
    const commands = ["(sleep 300 & echo $! >pids)", "trap '' TERM; sleep 300 & echo $! $$ >>pids", "echo ready; wait"];
    const { failure } = await run(host, commands, {
      pty,
      signal: controller.signal,
      onOutput: () => void controller.abort(),
    });
    expect(failure).toMatchObject({ kind: "cancelled", index: 2 });
    await eventually(() => expect(read("pids").trim().split(/\s/).map(isRunning)).toEqual([false, false, false]));
  });

  test("a timeout fails the run, and the next one is unaffected", async () => {
    expect((await run(host, ["sleep 300"], { timeoutMs: 300 })).failure).toMatchObject({
      kind: "timeout",
      message: "timed out after 0.3s",
    });
    expect((await run(host, ["echo next"])).stdout).toBe("next\n");
  });

  test.each([false, true])("a daemon lives on, even one that keeps printing (pty: %s)", async (pty) => {
    const daemon = `while :; do echo noise; echo noise >&2; echo . >>beats${pty}; sleep 0.05; done`;
    const { failure, output } = await run(host, [`sh -c '${daemon}' & echo $! >"$STEMFORM_OUTPUT/pid"`], { pty });
    expect(failure).toBeUndefined();
    onTestFinished(() => kill(output.get("pid")));
    expect(await run(host, ["sleep 0.2; echo alone"])).toMatchObject({ stdout: "alone\n", stderr: "" });
    expect((await run(host, ["sleep 300"], { timeoutMs: 100 })).failure?.kind).toBe("timeout");
    writeFileSync(join(home, `beats${pty}`), "");
    await eventually(() => expect(read(`beats${pty}`).length).toBeGreaterThan(4));
  });

  test.runIf(process.platform === "linux")("no process is left once a daemon has ended", async () => {
    const { output } = await run(host, ['sleep 300 & echo $! >"$STEMFORM_OUTPUT/pid"']);
    const readers = () =>
      spawnSync("sh", ["-c", 'find /proc/[0-9]*/fd/0 -lname "$0/*"', temporary], { encoding: "utf8" }).stdout;
    expect(readers()).not.toBe("");
    kill(output.get("pid"));
    await eventually(() => expect(readers()).toBe(""));
  });

  test("a command may empty the temporary folder", async () => {
    const tidying = scripts('echo v >"$STEMFORM_OUTPUT/k"; rm -rf "${TMPDIR:?}"/*', "echo on");
    expect(await run(host, undefined, tidying)).toMatchObject({ stdout: "on\n", output: new Map([["k", "v"]]) });
    expect(await run(host, ['find "${TMPDIR:?}" -mindepth 1 -delete', "echo on"])).toMatchObject({
      failure: undefined,
      stdout: "on\n",
      stderr: "",
    });
  });

  test("100 MB of output wait for a slow reader, and all arrive", async () => {
    let received = 0;
    let release = () => {};
    const held = new Promise<void>((resolve) => (release = resolve));
    const onOutput: Job["onOutput"] = (_, chunk) => {
      received += chunk.length;
      return held;
    };
    const running = run(host, ["head -c 90000000 /dev/zero", "head -c 10000000 /dev/zero >&2"], { onOutput });
    await eventually(() => expect(received).toBeGreaterThan(0));
    await run(host, ["sleep 0.2"]);
    expect(received).toBeLessThan(1_000_000);
    release();
    expect([(await running).failure, received]).toEqual([undefined, 100_000_000]);
  });

  test("thirty runs that wait for one another all start", async () => {
    mkdirSync(join(home, "arrived"));
    const meet = (n: number) =>
      run(host, [`touch arrived/${n}`, "while set -- arrived/*; [ $# -lt 30 ]; do sleep 0.2; done"]);
    const results = await Promise.all(Array.from({ length: 30 }, (_, n) => meet(n)));
    expect(results.filter((result) => result.failure)).toEqual([]);
  });
}
