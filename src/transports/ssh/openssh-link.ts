import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { ConnectError } from "../../engine/ports/transport.ts";
import { type Channel, processChannel } from "../shell/channel.ts";
import { complaint } from "../shell/failures.ts";
import { quote } from "../shell/quote.ts";
import type { Surroundings } from "../surroundings.ts";
import { loginRefused } from "./credentials.ts";
import { dialProgram } from "./dial.ts";
import { findPublicKeys, portableKey } from "./keys.ts";
import { KEEPALIVE_MISSES, KEEPALIVE_SECONDS, type Link, NoCommonAlgorithm, ProgramFailed, Throttled } from "./link.ts";
import { addressOf, type Hop } from "./route.ts";
import { keyAlgorithms, type Trust, trustsAny, wrongKey } from "./trust.ts";

/** Leaves room for a socket's name, which is limited to about 100 bytes. */
const LONGEST_TEMPORARY_PATH = 50;
/** Terraform allows these too. Some builds of ssh refuse even to name them, so they are for a second attempt. */
const OLD_ALGORITHMS = [
  "KexAlgorithms=+diffie-hellman-group14-sha1",
  "MACs=+hmac-sha1-96",
  "HostKeyAlgorithms=+ssh-rsa,ssh-rsa-cert-v01@openssh.com",
  "PubkeyAcceptedKeyTypes=+ssh-rsa,ssh-rsa-cert-v01@openssh.com",
];
const ASK_PASS = `#!/bin/sh
case $1 in *assphrase*) printf '%s\\n' "$STEMFORM_PASSPHRASE" ;; *) printf '%s\\n' "$STEMFORM_PASSWORD" ;; esac
`;

/**
 * Logs in over `stream` with the system's `ssh`, for certificates, hardware keys and the newest algorithms. It runs
 * as a control master and is handed the stream through a loopback port, so bastions and proxies work as ever, and
 * it ends when Stemform does.
 */
export async function openOpenSshLink(
  hop: Hop,
  trust: Trust,
  stream: Duplex,
  surroundings: Surroundings,
  { configPath, allowOld }: { readonly configPath: string | undefined; readonly allowOld: boolean },
): Promise<Link> {
  const folder = mkdtempSync(join(tmpdir().length > LONGEST_TEMPORARY_PATH ? "/tmp" : tmpdir(), "stemform-"));
  const removeFolder = (): void => rmSync(folder, { recursive: true, force: true });
  const relay = createServer({ noDelay: true }, (socket) => {
    relay.close();
    socket
      .on("error", () => {})
      .pipe(stream)
      .pipe(socket);
    stream.on("close", () => socket.destroy());
  });
  let broken: Error | undefined;
  stream.on("error", (error) => {
    broken = error;
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const control = join(folder, "control");
  const options = [
    ...[
      "HostName=127.0.0.1",
      `Port=${(relay.address() as AddressInfo).port}`,
      "AddressFamily=inet",
      "CanonicalizeHostname=no",
    ],
    ...["ProxyCommand=none", "ClearAllForwardings=yes", "ControlMaster=yes", "ControlPersist=no", "RemoteCommand=none"],
    ...[
      "PermitLocalCommand=yes",
      "LocalCommand=echo ready",
      // Below this level ssh keeps the server's banner and offers to itself.
      "LogLevel=INFO",
      `ForwardAgent=${hop.forwardAgent ? "yes" : "no"}`,
    ],
    ...[`ServerAliveInterval=${KEEPALIVE_SECONDS}`, `ServerAliveCountMax=${KEEPALIVE_MISSES}`],
    ...trustOptions(hop, trust, folder, allowOld),
    ...(allowOld ? OLD_ALGORITHMS : []),
    ...loginOptions(hop, join(folder, "login")),
  ];
  const args = [
    "-N",
    "-F",
    configPath ?? "/dev/null",
    "-S",
    control,
    "-l",
    hop.user,
    ...options.map((option) => `-o${option}`),
    "--",
    hop.alias,
  ];
  const env = {
    ...surroundings.environment,
    SSH_AUTH_SOCK: hop.agent?.socket,
    SSH_ASKPASS: join(folder, "login", "ask"),
    SSH_ASKPASS_REQUIRE: "force",
    STEMFORM_PASSWORD: hop.password,
    STEMFORM_PASSPHRASE: hop.passphrase,
  };
  // The shell outlives a killed Stemform, and removes the folder then too.
  const master = spawn("/bin/sh", ["-c", `ssh "$@"; status=$?; rm -rf ${quote(folder)}; exit $status`, "sh", ...args], {
    env,
    detached: true,
  });
  let errors = "";
  master.stderr.on("data", (chunk) => {
    errors = (errors + chunk).slice(-4000);
  });
  let isOpen = true;
  let status: number | undefined;
  const closed = processChannel(master).ended.then(({ code }) => {
    isOpen = false;
    status = code;
    relay.close();
    stream.destroy();
  });
  stream.on("close", () => relay.close());
  if (stream.destroyed) relay.close();
  await Promise.race([closed, once(master.stdout, "data")]);
  if (!isOpen && broken instanceof ProgramFailed)
    throw new ConnectError(broken.isMissing ? "settings" : "unreachable", `${addressOf(hop)}: ${broken.message}`);
  if (!isOpen)
    throw status === 127
      ? new ConnectError("settings", "this connection needs the OpenSSH client, and there is no ssh on PATH")
      : explain(hop, trust, errors);
  rmSync(join(folder, "login"), { recursive: true, force: true });

  // Should the master be gone, ssh must fail and not connect on its own.
  const client = ["ssh", "-F", "/dev/null", "-S", control, "-oProxyCommand=false", "-oLogLevel=QUIET"];
  const start = (flags: string[], command: string): Channel =>
    processChannel(
      spawn("ssh", [...client.slice(1), ...flags, "host", command], {
        env: { ...surroundings.environment, TERM: "xterm" },
        detached: true,
      }),
    );
  const askServer = async (): Promise<void> => {
    const channel = start(["-T"], "exit 0");
    channel.stdin.end();
    for (const output of [channel.stdout, channel.stderr]) output.resume();
    if ((await channel.ended).code === 255) close();
  };
  let asking: Promise<void> | undefined;
  // Each takes a session, and a server allows few, so those who ask at the same time share one.
  const ping = (): Promise<void> => {
    asking ??= askServer().finally(() => {
      asking = undefined;
    });
    return asking;
  };
  const close = (): void => {
    isOpen = false;
    stream.destroy();
    removeFolder();
  };
  const seen = trust.authorities.length > 0 ? [] : findPublicKeys(readFileSync(join(folder, "known_hosts"), "utf8"));
  return {
    key: seen.length === 1 ? seen[0] : undefined,
    closed,
    client,
    get isOpen() {
      return isOpen;
    },
    async exec(command, pty) {
      const channel = start([pty ? "-tt" : "-T", "-enone", hop.forwardAgent ? "-A" : "-a"], command);
      // 255 is both a status like any other and the way that ssh reports a lost connection.
      const ended = channel.ended.then(async (ending) => {
        if (ending.code === 255 && isOpen) await ping();
        return ending.code === 255 && !isOpen ? {} : ending;
      });
      return { ...channel, ended };
    },
    async forward(host, port) {
      // Of two log levels, the first counts.
      const argv = ["ssh", "-oLogLevel=ERROR", ...client.slice(1), "-W", addressOf({ host, port }), "host"];
      // As a socket would say it: `ssh -W` does not tell whether the far end has accepted yet.
      return Object.assign(dialProgram(argv, "forwarding", surroundings), { pending: true });
    },
    ping,
    close,
  };
}

function trustOptions(hop: Hop, trust: Trust, folder: string, allowOld: boolean): string[] {
  const file = join(folder, "known_hosts");
  const lines = [
    ...trust.keys.map((key) => `* ${key}\n`),
    ...trust.authorities.map((key) => `@cert-authority * ${key}\n`),
    ...trust.revoked.map((key) => `@revoked * ${key}\n`),
  ];
  writeFileSync(file, lines.join(""));
  // Without an authority a certificate is of no use, and the plain key is what gets recorded.
  const plain = keyAlgorithms(trust).filter((name) => name !== "ssh-dss" && (allowOld || name !== "ssh-rsa"));
  return [
    ...[`UserKnownHostsFile="${file}"`, "GlobalKnownHostsFile=/dev/null", `HostKeyAlias=${hop.host}`, "CheckHostIP=no"],
    ...["UpdateHostKeys=no", "VerifyHostKeyDNS=no", "NoHostAuthenticationForLocalhost=no"],
    `StrictHostKeyChecking=${trustsAny(trust) ? "accept-new" : "yes"}`,
    ...(trust.authorities.length > 0 ? [] : [`HostKeyAlgorithms=${plain.join(",")}`]),
  ];
}

/** The files in `folder` last only until the login is over. */
function loginOptions(hop: Hop, folder: string): string[] {
  mkdirSync(folder);
  const file = (name: string, text: string, mode = 0o600): string => {
    writeFileSync(join(folder, name), text, { mode });
    return `"${join(folder, name)}"`;
  };
  file("ask", ASK_PASS, 0o700);
  return [
    ...(hop.privateKey ? [`IdentityFile=${file("key", portableKey(hop.privateKey, hop.passphrase))}`] : []),
    ...(hop.certificate ? [`CertificateFile=${file("certificate.pub", `${hop.certificate.trim()}\n`)}`] : []),
    ...hop.identityFiles.map((path) => `IdentityFile="${path.replaceAll("%", "%%")}"`),
    // Naming any file keeps ssh from trying its default ones.
    `IdentityFile="${join(folder, "none")}"`,
    `IdentityAgent=${hop.agent ? "SSH_AUTH_SOCK" : "none"}`,
    `BatchMode=${hop.password || hop.passphrase ? "no" : "yes"}`,
    "NumberOfPasswordPrompts=1",
    ...(hop.password ? [] : ["PasswordAuthentication=no", "KbdInteractiveAuthentication=no"]),
  ];
}

function explain(hop: Hop, trust: Trust, printed: string): ConnectError {
  const address = addressOf(hop);
  const errors = printed.replace(/^Warning: Permanently added .*\n/m, "").replace(/127\.0\.0\.1 port \d+/g, "it");
  if (/Host key verification failed/.test(errors)) return wrongKey(trust, address, undefined);
  if (/Permission denied|authentication failures/.test(errors))
    return loginRefused(hop, errors.replace(/^(.*Permission denied \(|Disconnected from |no such identity).*$/gm, ""));
  if (/kex_exchange_identification/.test(errors)) return new Throttled(address);
  const message = `${address}: ${complaint(errors)}`;
  if (/Unable to negotiate/.test(errors)) return new NoCommonAlgorithm(message);
  return new ConnectError(/Bad configuration|command-line/.test(errors) ? "settings" : "unreachable", message);
}
