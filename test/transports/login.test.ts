import { execFileSync, spawn } from "node:child_process";
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ssh2 from "ssh2";
import { expect, onTestFinished, test } from "vitest";
import type { Host } from "../../src/engine/ports/transport.ts";
import { CAN_ADD_USERS, makeKey } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { connectionTo, eventually, hostsFor, NEVER, recorder, run, scratch, transportIn } from "./harness.ts";

const works = async (host: Promise<Host>) => expect((await run(await host, ["echo in"])).stdout).toBe("in\n");
const refusal = (reason: string, message: RegExp) => ({ reason, message: expect.stringMatching(message) });

function certify(authority: string, key: string, principal: string, ...flags: string[]) {
  execFileSync("ssh-keygen", ["-q", "-s", authority, "-I", "test", "-n", principal, ...flags, `${key}.pub`]);
  return readFileSync(`${key}-cert.pub`, "utf8");
}

async function startAgent(dir: string, ...keys: string[]) {
  const socket = join(dir, "agent");
  const agent = spawn("ssh-agent", ["-D", "-a", socket], { stdio: "ignore" });
  onTestFinished(() => void agent.kill());
  await eventually(() => expect(existsSync(socket)).toBe(true));
  execFileSync("ssh-add", ["-q", ...keys], { env: { PATH: process.env.PATH, SSH_AUTH_SOCK: socket } });
  return { SSH_AUTH_SOCK: socket };
}

needs("sshd")("logging in", () => {
  test("with keys of every type and format", async () => {
    const rig = await hostsFor(1);
    const { connect, dir } = transportIn();
    const keys = [
      makeKey(join(dir, "pem"), "rsa", "-m", "PEM").privateKey,
      makeKey(join(dir, "ecdsa"), "ecdsa").privateKey,
      makeKey(join(dir, "pkcs8"), "rsa", "-m", "PKCS8").privateKey,
      `\ufeff${rig.privateKey.replaceAll("\n", "\r\n  ")}`,
    ];
    for (const name of ["pem", "ecdsa", "pkcs8"])
      appendFileSync(rig.authorizedKeysPath, readFileSync(join(dir, `${name}.pub`)));
    const pair = generateKeyPairSync("ed25519");
    const point = Buffer.from(pair.publicKey.export({ format: "jwk" }).x, "base64url");
    appendFileSync(
      rig.authorizedKeysPath,
      `ssh-ed25519 ${Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), point]).toString("base64")}\n`,
    );
    keys.push(pair.privateKey.export({ format: "pem", type: "pkcs8" }).toString());
    for (const privateKey of keys) await works(connect(connectionTo(rig, { privateKey })));

    const locked = makeKey(join(dir, "locked"), "ed25519", "-a", "1", "-N", "open sesame");
    appendFileSync(rig.authorizedKeysPath, `${locked.publicKey}\n`);
    await works(connect(connectionTo(rig, { privateKey: locked.privateKey, passphrase: "open sesame" })));
    for (const [settings, message] of [
      [{ privateKey: locked.privateKey }, /encrypted/],
      [{ privateKey: locked.privateKey, passphrase: "wrong" }, /passphrase is wrong/],
      [{ privateKey: "~/.ssh/id_rsa" }, /not a path/],
      [{ privateKey: rig.publicKey }, /public key/],
      [{ host: "" }, /no host name/],
      [{ hostKey: "nonsense" }, /host_key is not a public key/],
      [{ agent: true }, /SSH_AUTH_SOCK/],
    ]) {
      await expect(connect(connectionTo(rig, settings))).rejects.toMatchObject(refusal("settings", message));
    }
  });

  test("a wrong key fails with its cause; a stock connection reports it and keeps trying", async () => {
    const rig = await hostsFor(1);
    const { connect, dir } = transportIn();
    const { privateKey, publicKey } = makeKey(join(dir, "other"));
    const connection = connectionTo(rig, { privateKey, timeoutMs: 600_000 });
    await expect(connect(connection)).rejects.toMatchObject(refusal("authentication", /did not accept private_key/));
    await expect(connect({ ...connection, privateKey: undefined }, { once: true })).rejects.toMatchObject(
      refusal("authentication", /nothing to log in with/),
    );
    const reasons: string[] = [];
    const onWait = (reason: string) => {
      reasons.push(reason);
      appendFileSync(rig.authorizedKeysPath, `${publicKey}\n`);
    };
    await works(connect(connection, { stock: true, onWait }));
    expect(reasons).toEqual([expect.stringContaining("authentication failed")]);
  });

  test.runIf(CAN_ADD_USERS)("with a password", async () => {
    const password = `${randomBytes(12).toString("hex")} é'`;
    const rig = await hostsFor(1, { newUser: { password } });
    const { connect } = transportIn();
    await works(connect(connectionTo(rig, { privateKey: undefined, password })));
    await expect(
      connect(connectionTo(rig, { privateKey: undefined, password: "wrong" }), { once: true }),
    ).rejects.toMatchObject(refusal("authentication", /did not accept password/));
  });

  // OpenSSH offers this method only through PAM, whose settings belong to the machine.
  test("with a password that is asked for interactively", async () => {
    const { connect, dir } = transportIn();
    const answers: string[] = [];
    const server = new ssh2.Server({ hostKeys: [makeKey(join(dir, "host")).privateKey] }, (client) => {
      client
        .on("error", () => {})
        .on("authentication", (context) => {
          if (context.method !== "keyboard-interactive") context.reject(["keyboard-interactive"]);
          else context.prompt("Password:", (given) => context.accept(answers.push(...given)));
        });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    await connect({
      type: "ssh",
      host: "127.0.0.1",
      port: server.address().port,
      password: "typed",
      timeoutMs: 60_000,
    });
    expect(answers).toEqual(["typed"]);
  });

  test("with an agent, which a stock provisioner forwards", async () => {
    const rig = await hostsFor(1, { config: ["MaxAuthTries 2"] });
    const dir = scratch();
    const decoys = ["a", "b", "c"].map((name) => makeKey(join(dir, name)).path);
    const { connect } = transportIn(dir, await startAgent(dir, ...decoys, rig.privateKeyPath));
    const connection = connectionTo(rig, { privateKey: undefined, agentIdentity: rig.privateKeyPath });
    expect((await run(await connect(connection), ["echo ${SSH_AUTH_SOCK-none}"])).stdout).toBe("none\n");
    const { onOutput, printed } = recorder();
    await (await connect(connection, { stock: true })).runStock(Buffer.from("ssh-add -l | wc -l"), {
      onOutput,
      signal: NEVER,
    });
    expect(printed.stdout.trim()).toBe("4");
    for (const settings of [{ agent: false }, { agentIdentity: undefined }]) {
      await expect(connect({ ...connection, ...settings }, { once: true })).rejects.toMatchObject({
        reason: "authentication",
      });
    }
  });

  test("with a certificate, given or in the agent", async () => {
    const dir = scratch();
    const authority = makeKey(join(dir, "authority"));
    const rig = await hostsFor(1, { config: [`TrustedUserCAKeys ${authority.path}.pub`] });
    const key = makeKey(join(dir, "user"));
    const certificate = certify(authority.path, key.path, rig.user);
    const { connect } = transportIn();
    const connection = connectionTo(rig, { privateKey: key.privateKey, certificate });
    const host = await connect(connection);
    expect(host.key).toBe(rig.hosts[0].hostKey);
    expect((await run(host, ["exit 255"], { pty: true })).failure?.message).toBe("exit status 255");
    expect(
      (await run(host, ["echo up", "sleep 300"], { onOutput: () => void rig.hosts[0].drop() })).failure?.kind,
    ).toBe("dropped");
    await works(Promise.resolve(host));
    await expect(connect(connection, { knownKey: key.publicKey })).rejects.toMatchObject({ reason: "changed-key" });
    await works(
      transportIn(dir, await startAgent(dir, key.path)).connect(connectionTo(rig, { privateKey: undefined })),
    );

    execFileSync("ssh-keygen", ["-q", "-p", "-a", "1", "-N", "open sesame", "-f", key.path]);
    const locked = { ...connection, privateKey: readFileSync(key.path, "utf8"), passphrase: "open sesame" };
    await works(connect(locked));
    await expect(
      connect({ ...locked, certificate: certify(authority.path, key.path, "another") }, { once: true }),
    ).rejects.toMatchObject({ reason: "authentication" });
  });

  test("to a server that allows only a key exchange that ssh2 lacks", async () => {
    const rig = await hostsFor(1, { config: ["KexAlgorithms sntrup761x25519-sha512@openssh.com"] });
    await works(transportIn().connect(connectionTo(rig)));
  });
});

needs("sshd")("host keys", () => {
  test("any one of three may be pinned; a wrong pin fails before credentials are sent", async () => {
    const rig = await hostsFor(1, { keyTypes: ["ed25519", "ecdsa", "rsa"] });
    const { connect, dir } = transportIn();
    const wrong = makeKey(join(dir, "wrong")).publicKey;
    await expect(
      connect(connectionTo(rig, { hostKey: wrong, timeoutMs: 600_000 }), { stock: true }),
    ).rejects.toMatchObject(refusal("host-key", /has the host key ssh-ed25519 SHA256:.*host_key expects/));
    expect(rig.log()).not.toMatch(/publickey|authenticating user/);
    for (const key of rig.hosts[0].hostKeys) {
      expect((await connect(connectionTo(rig, { hostKey: `${key} a comment\n` }), { knownKey: wrong })).key).toBe(key);
      expect((await connect(connectionTo(rig), { knownKey: key })).key).toBe(key);
    }
  });

  test("known_hosts_file, also hashed", async () => {
    const rig = await hostsFor(2);
    const [{ address, port, hostKey }] = rig.hosts;
    const { connect, dir } = transportIn();
    const attempt = (text: string, index = 0) => {
      writeFileSync(join(dir, "known"), text);
      return connect(connectionTo(rig, { knownHostsFile: "known" }, index));
    };
    const line = `[${address}]:${port} ${hostKey}\r\n`;
    await works(attempt(`# hosts\n${line}`));
    execFileSync("ssh-keygen", ["-q", "-H", "-f", join(dir, "known")], { stdio: "ignore" });
    await works(attempt(readFileSync(join(dir, "known"), "utf8")));
    await works(attempt(`other,[127.*]:${port} ${hostKey}`, 1));
    await expect(attempt(line, 1)).rejects.toMatchObject(refusal("host-key", /has no key for/));
    await expect(attempt(`${line}@revoked * ${hostKey}`)).rejects.toMatchObject(refusal("host-key", /revokes/));
    await expect(attempt(`* ${rig.publicKey}`)).rejects.toMatchObject(refusal("host-key", /known_hosts_file expects/));
  });

  test("the pin may be a certificate authority", async () => {
    const { connect, dir } = transportIn();
    const authority = makeKey(join(dir, "authority"));
    const hostKey = makeKey(join(dir, "host"), "ecdsa");
    certify(authority.path, hostKey.path, "127.31.0.1", "-h");
    const rig = await hostsFor(2, {
      addresses: ["127.31.0.1", "127.31.0.2"],
      config: [`HostKey ${hostKey.path}`, `HostCertificate ${hostKey.path}-cert.pub`],
    });
    await works(connect(connectionTo(rig, { hostKey: authority.publicKey })));
    writeFileSync(join(dir, "known"), `@cert-authority * ${authority.publicKey}\n`);
    await works(connect(connectionTo(rig, { knownHostsFile: "known" })));
    await expect(connect(connectionTo(rig, { hostKey: authority.publicKey }, 1))).rejects.toMatchObject({
      reason: "host-key",
    });
  });

  test("a replaced machine at the same address is told from the old one", async () => {
    const rig = await hostsFor(1);
    const { connect } = transportIn();
    const old = await connect(connectionTo(rig), { machine: "i-1" });
    await connect(connectionTo(rig), { machine: "i-1" });
    expect(rig.hosts[0].logins()).toBe(1);
    await connect(connectionTo(rig), { machine: "i-2" });
    expect(rig.hosts[0].logins()).toBe(2);

    await rig.hosts[0].restart({ newKey: true });
    const replacement = await connect(connectionTo(rig));
    expect(replacement.key).toBe(rig.hosts[0].hostKey);
    await expect(connect(connectionTo(rig), { knownKey: old.key })).rejects.toMatchObject(
      refusal("changed-key", /has changed/),
    );
    expect((await run(old, ["echo no"])).failure?.message).toMatch(/has changed/);
    await works(Promise.resolve(replacement));
  });
});
