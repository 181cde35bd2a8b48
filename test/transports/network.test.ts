import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, connect as connectTcp, createServer, type Server, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Host } from "../../src/engine/ports/transport.ts";
import { isRunning } from "../rig/processes.ts";
import type { TestHost } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import {
  bytes,
  connectionTo,
  eventually,
  hostsFor,
  LINGER,
  NEVER,
  run,
  scratch,
  transportIn,
  UNTIL_DOWN,
} from "./harness.ts";

const homeOf = async (host: Promise<Host>) => (await run(await host, ['printf %s "$HOME"'])).stdout;
const HAS_IPV6 = Object.values(networkInterfaces()).some((list) => list?.some(({ address }) => address === "::1"));

async function listen(server: Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

/** Sends the proxy's `answer` in one piece with the server's first words, as a quick server makes it happen. */
function splice(client: Socket, { address, port }: TestHost, answer: Buffer) {
  const upstream = connectTcp(port, address);
  for (const socket of [client, upstream]) socket.on("error", () => {});
  upstream.once("data", (greeting) => {
    client.write(Buffer.concat([answer, greeting]));
    client.pipe(upstream).pipe(client);
  });
}

needs("sshd")("connections", () => {
  test("stock steps, named runs and inspections share one", async () => {
    const rig = await hostsFor(1);
    const { connect } = transportIn();
    const [stock, named] = await Promise.all([true, false].map((stock) => connect(connectionTo(rig), { stock })));
    await stock.uploadStock(bytes("echo export ADDED=yes >>.bashrc; cp .bashrc .zshenv"), "a", NEVER);
    await stock.runStock(Buffer.from("sh a"), { signal: NEVER, onOutput: () => undefined });
    await named.inspect([{ path: "a", sudo: false }]);
    expect((await run(named, ["echo $ADDED"])).stdout).toBe("yes\n");
    // Another test may add a user meanwhile, which rightly causes a new login.
    expect(rig.hosts[0].logins()).toBeLessThanOrEqual(2);
  });

  test("a host that is still booting is waited for, but not by a single attempt or after an abort", async () => {
    const rig = await hostsFor(1);
    const { connect } = transportIn();
    await rig.hosts[0].stop();
    const refused = { reason: "unreachable", message: expect.stringContaining("connection refused") };
    await expect(connect(connectionTo(rig), { once: true })).rejects.toMatchObject(refused);
    await expect(connect(connectionTo(rig, { timeoutMs: 200 }))).rejects.toMatchObject(refused);
    const controller = new AbortController();
    await expect(
      connect(connectionTo(rig), { signal: controller.signal, onWait: () => controller.abort() }),
    ).rejects.toMatchObject({ reason: "cancelled" });
    let started: Promise<void> | undefined;
    expect(await homeOf(connect(connectionTo(rig), { onWait: () => (started ??= rig.hosts[0].start()) }))).toBe(
      rig.hosts[0].home,
    );
  });

  test("a server that says nothing is given up on", async () => {
    const port = await listen(createServer((socket) => socket.on("error", () => {}).resume()));
    const attempt = transportIn().connect({ type: "ssh", host: "127.0.0.1", port, timeoutMs: 100 });
    await expect(attempt).rejects.toMatchObject({
      reason: "unreachable",
      message: expect.stringContaining("no answer"),
    });
  });

  test("tight MaxStartups and MaxSessions slow things down, and break nothing", async () => {
    const rig = await hostsFor(1, { config: ["MaxStartups 2", "MaxSessions 1"] });
    const { connect } = transportIn();
    // Different settings keep the connections apart.
    const hosts = Array.from({ length: 6 }, (_, n) => connect(connectionTo(rig, { passphrase: `${n % 4}` })));
    const results = await Promise.all(hosts.map(async (host, n) => run(await host, [`echo ${n}`], { pty: n === 0 })));
    expect(results.map(({ stdout, failure }) => failure ?? stdout.trim())).toEqual(["0", "1", "2", "3", "4", "5"]);
  });

  test.each(["named", "pty", "stock"])(
    "a dropped %s session fails as such, leaves nothing, and is reconnected",
    async (kind) => {
      const temporary = scratch();
      const rig = await hostsFor(1, { environment: { TMPDIR: temporary } });
      const host = await transportIn().connect(connectionTo(rig, { scriptPath: `${temporary}/script-%RAND%` }));
      const command = "sleep 300 & echo $! >pid; sleep 0.2; echo up; wait";
      const onOutput = () => void rig.hosts[0].drop();
      const failure =
        kind === "stock"
          ? await host.runStock(Buffer.from(command), { onOutput, signal: NEVER })
          : (await run(host, [command], { onOutput, pty: kind === "pty" })).failure;
      expect(failure).toEqual({ kind: "dropped", message: expect.stringContaining("connection dropped") });
      await eventually(() => expect(readdirSync(temporary)).toEqual([]));
      await eventually(() => expect(isRunning(readFileSync(join(rig.hosts[0].home, "pid"), "utf8"))).toBe(false));
      expect((await run(host, ["echo again"])).stdout).toBe("again\n");
    },
  );

  test("an upload that is cut off leaves the old file and nothing else", async () => {
    const rig = await hostsFor(1);
    const folder = scratch();
    writeFileSync(join(folder, "file"), "old");
    const host = await transportIn().connect(connectionTo(rig));
    const controller = new AbortController();
    const uploads = [{ destination: join(folder, "file"), content: { bytes: Buffer.alloc(1 << 30) } }];
    const running = run(host, undefined, { uploads, signal: controller.signal });
    await eventually(() => expect(readdirSync(folder)).toHaveLength(2));
    controller.abort();
    expect((await running).failure?.kind).toBe("cancelled");
    await eventually(() => expect(readdirSync(folder)).toEqual(["file"]));
    expect(readFileSync(join(folder, "file"), "utf8")).toBe("old");
  });

  test.each([
    ["during the commands", ["echo down", UNTIL_DOWN]],
    ["just after them", ["echo down"]],
  ])("with reboot, a drop %s is waited out", async (_, commands) => {
    const rig = await hostsFor(1);
    const host = await transportIn().connect(connectionTo(rig));
    let isBack = false;
    const reboot = async () => {
      await new Promise((resolve) => setTimeout(resolve, 200));
      await rig.hosts[0].restart();
      writeFileSync(join(rig.hosts[0].home, "down"), "");
      isBack = true;
    };
    const result = await run(host, commands, {
      reboot: true,
      uploads: [{ destination: "kept", content: bytes("x") }],
      onOutput: () => void reboot(),
    });
    expect({ ...result, isBack }).toMatchObject({
      failure: undefined,
      isBack: true,
      files: [{ path: "kept", sha256: expect.any(String) }],
    });
  });

  test("with reboot, a failing command and a host that stays away are still failures", async () => {
    const rig = await hostsFor(1);
    const { connect } = transportIn();
    await connect(connectionTo(rig));
    const host = await connect(connectionTo(rig, { timeoutMs: 300 }));
    expect((await run(host, ["exit 3"], { reboot: true })).failure?.message).toBe("exit status 3");
    const gone = await run(host, ["echo down", LINGER], { reboot: true, onOutput: () => void rig.hosts[0].stop() });
    expect(gone.failure?.message).toMatch(/did not come back.*connection refused/);
  });

  test.runIf(HAS_IPV6)("IPv6, with or without brackets", async () => {
    const rig = await hostsFor(1, { addresses: ["::1"] });
    for (const host of ["::1", "[::1]"])
      expect(await homeOf(transportIn().connect(connectionTo(rig, { host })))).toBe(rig.hosts[0].home);
  });
});

needs("sshd")("routes", () => {
  test("hosts share one connection to their bastion, which inherits their settings", async () => {
    const rig = await hostsFor(5);
    const [bastion, ...inner] = rig.hosts;
    const { connect } = transportIn();
    const behind = (index: number, more = {}) =>
      connectionTo(rig, { bastion: { host: bastion.address, ...more } }, index);
    const homes = () => Promise.all(inner.map((_, n) => homeOf(connect(behind(n + 1)))));
    expect(await homes()).toEqual(inner.map(({ home }) => home));
    expect(bastion.logins()).toBe(1);
    bastion.drop();
    expect(await homes()).toEqual(inner.map(({ home }) => home));
    await expect(connect(behind(1, { hostKey: rig.publicKey }))).rejects.toMatchObject({
      reason: "host-key",
      message: expect.stringMatching(/^bastion: .*bastion_host_key/),
    });
    await inner[0].stop();
    await expect(connect(behind(1), { once: true })).rejects.toMatchObject({
      message: expect.stringMatching(/bastion .* did not reach .*refused/),
    });
  });

  test("~/.ssh/config: aliases, identities, chains of jumps and ProxyCommand", async () => {
    const rig = await hostsFor(3);
    const [outer, middle, inner] = rig.hosts;
    const dir = scratch();
    mkdirSync(join(dir, ".ssh"));
    writeFileSync(join(dir, ".ssh/key"), rig.privateKey);
    writeFileSync(
      join(dir, "pipe.cjs"),
      "process.stdin.pipe(require('net').connect(process.argv[3], process.argv[2])).pipe(process.stdout)",
    );
    const config = `Host outer\n HostName ${outer.address}\nHost inner\n HostName ${inner.address}\n ProxyJump outer,${rig.user}@${middle.address}:${middle.port}
      Host piped\n HostName ${middle.address}\n ProxyCommand ${process.execPath} ${dir}/pipe.cjs %h %p
      Host broken\n ProxyCommand echo no way >&2; exit 1\nHost loop\n ProxyJump loop2\nHost loop2\n ProxyJump loop
      Host misled\n HostName ${outer.address}\n User nobody
      Host *\n Port ${outer.port}\n User ${rig.user}\n IdentityFile ~/.ssh/key\n`;
    writeFileSync(join(dir, ".ssh/config"), config, { mode: 0o600 });
    const { connect } = transportIn(dir);
    const to = (host: string, more = {}) => ({ type: "ssh" as const, host, timeoutMs: 60_000, ...more });
    expect(await homeOf(connect(to("inner")))).toBe(inner.home);
    expect(rig.hosts.map((host) => host.logins())).toEqual([1, 1, 1]);
    expect(await homeOf(connect(to("piped")))).toBe(middle.home);
    expect(await homeOf(connect(to("misled", { user: rig.user })))).toBe(outer.home);
    await expect(connect(to("broken"), { once: true })).rejects.toThrow(/ProxyCommand failed: no way/);
    await expect(connect(to("loop"))).rejects.toThrow(/circle/);
  });

  test("through an HTTP proxy", async () => {
    const rig = await hostsFor(1);
    const asked: unknown[] = [];
    const port = await listen(
      createHttpServer().on("connect", (request, socket: Socket) => {
        if (request.headers["proxy-authorization"] !== `Basic ${btoa("me:pw")}`)
          return void socket.end("HTTP/1.1 407 No\r\n\r\n");
        asked.push(request.url);
        splice(socket, rig.hosts[0], Buffer.from("HTTP/1.1 200 OK\r\n\r\n"));
      }),
    );
    const through = (password: string) =>
      connectionTo(rig, { proxy: { scheme: "http", host: "127.0.0.1", port, user: "me", password } });
    const { connect } = transportIn();
    expect(await homeOf(connect(through("pw")))).toBe(rig.hosts[0].home);
    expect(asked).toEqual([`${rig.hosts[0].address}:${rig.hosts[0].port}`]);
    await expect(connect(through("wrong"), { once: true })).rejects.toThrow(/proxy .* did not accept/);
  });

  test("through a SOCKS 5 proxy", async () => {
    // Only OpenSSH has this key exchange, so both clients go through the proxy.
    const rig = await hostsFor(1, { config: ["KexAlgorithms sntrup761x25519-sha512@openssh.com"] });
    const [{ address, port: sshPort, home }] = rig.hosts;
    const heard: number[][] = [];
    const port = await listen(
      createServer(async (socket) => {
        const hear = async () => heard.push([...(await once(socket, "data"))[0]]);
        await hear();
        socket.write(Buffer.from([5, 2]));
        await hear();
        if (heard.at(-1)?.at(-1) !== "b".charCodeAt(0)) return void socket.end(Buffer.from([1, 1]));
        socket.write(Buffer.from([1, 0]));
        await hear();
        splice(socket, rig.hosts[0], Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      }),
    );
    const proxy = { scheme: "socks5", host: "127.0.0.1", port, user: "a", password: "b" };
    expect(await homeOf(transportIn().connect(connectionTo(rig, { proxy })))).toBe(home);
    expect(heard.slice(0, 3)).toEqual([
      [5, 2, 0, 2],
      [1, 1, 97, 1, 98],
      [5, 1, 0, 1, ...address.split(".").map(Number), sshPort >> 8, sshPort & 255],
    ]);
    const wrong = connectionTo(rig, { proxy: { ...proxy, password: "c" } });
    await expect(transportIn().connect(wrong, { once: true })).rejects.toThrow(/proxy .* did not accept/);
  });
});
