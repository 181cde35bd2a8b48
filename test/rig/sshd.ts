import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomBytes, randomInt } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { tool } from "./tools.ts";

type KeyType = "ed25519" | "ecdsa" | "rsa";

export interface HostOptions {
  /** Loopback addresses, one per host. By default they are in a random 127.x.y.0/24. */
  addresses?: string[];
  port?: number;
  /** Log in as a new unprivileged user who may use sudo, and is removed by `stop`. See CAN_ADD_USERS. */
  sudoUser?: boolean;
  /** Like `sudoUser`, with more say. */
  newUser?: { sudo?: boolean; shell?: string; password?: string };
  /** Default: one ed25519 key. Hosts share their keys until one is restarted with `newKey`. */
  keyTypes?: KeyType[];
  /** Lines of sshd_config. They win over the rig's own. */
  config?: string[];
  /** Added to every session's environment. */
  environment?: Record<string, string>;
}

export interface TestHost {
  address: string;
  port: number;
  home: string;
  /** In authorized_keys form: the first of `hostKeys`. */
  hostKey: string;
  hostKeys: string[];
  hostKeyPaths: string[];
  /** How many logins it has accepted. */
  logins(): number;
  /** Cuts its connections, as a network fault would. It keeps listening. */
  drop(): void;
  /** Cuts its connections and stops listening. */
  stop(): Promise<void>;
  start(options?: { newKey?: boolean }): Promise<void>;
  restart(options?: { newKey?: boolean }): Promise<void>;
}

export const CAN_ADD_USERS = process.getuid?.() === 0 && process.platform === "linux" && tool("sudo") !== undefined;

/** Up to this many hosts get a daemon each. More share daemons, and then stop and start in groups. */
const MOST_SINGLE = 16;
const ADDRESSES_PER_DAEMON = 16;

export function makeKey(path: string, type: KeyType = "ed25519", ...flags: string[]) {
  for (const file of [path, `${path}.pub`]) rmSync(file, { force: true });
  const size = type === "rsa" ? ["-b", "2048"] : [];
  execFileSync("ssh-keygen", ["-q", "-t", type, ...size, "-N", "", "-C", "", "-f", path, ...flags]);
  return { path, privateKey: readFileSync(path, "utf8"), publicKey: readFileSync(`${path}.pub`, "utf8").trim() };
}

/** Real OpenSSH servers on loopback. Each host has its own HOME, and sessions start there. */
export async function startHosts(count: number, options: HostOptions = {}) {
  const dir = mkdtempSync(join(tmpdir(), "sshd-"));
  chmodSync(dir, 0o755);
  if (process.getuid?.() === 0) mkdirSync("/run/sshd", { recursive: true });
  const account = options.newUser ?? (options.sudoUser ? { sudo: true } : undefined);
  const user = account ? addUser(dir, account) : userInfo().username;
  const { privateKey, publicKey, path: privateKeyPath } = makeKey(join(dir, "id"));
  const authorizedKeysPath = join(dir, "authorized_keys");
  writeFileSync(authorizedKeysPath, `${publicKey}\n`);
  const network = `127.${randomInt(32, 250)}`;
  const block = randomInt(0, 200);
  const addresses =
    options.addresses ??
    Array.from({ length: count }, (_, n) => `${network}.${block + Math.floor(n / 250)}.${(n % 250) + 1}`);
  const port = options.port ?? (await freePort(addresses[0]));
  const makeHostKeys = (name: string) =>
    (options.keyTypes ?? ["ed25519"]).map((type) => makeKey(join(dir, `${name}-${type}`), type));
  const firstKeys = makeHostKeys("host");
  const homeOf = (address: string) => join(dir, `home-${address.replaceAll(":", "_")}`);

  const daemons: Daemon[] = [];
  const hosts: TestHost[] = [];
  const size = addresses.length <= MOST_SINGLE ? 1 : ADDRESSES_PER_DAEMON;
  for (let first = 0; first < addresses.length; first += size) {
    const group = addresses.slice(first, first + size);
    let keys = firstKeys;
    const environment = Object.entries(options.environment ?? {}).map(([name, value]) => ` "${name}=${value}"`);
    const daemon = new Daemon(join(dir, `sshd-${first}`), group.length, () => [
      ...(options.config ?? []),
      ...keys.map((key) => `HostKey ${key.path}`),
      ...group.map((address) => `ListenAddress [${address}]:${port}`),
      ...[
        `AuthorizedKeysFile ${authorizedKeysPath}`,
        `AllowUsers ${user}`,
        "PidFile none",
        "StrictModes no",
        "UsePAM no",
      ],
      ...["PermitRootLogin prohibit-password", "PermitUserRC no", "LogLevel VERBOSE", "Subsystem sftp internal-sftp"],
      `PasswordAuthentication ${account?.password ? "yes" : "no"}`,
      // A daemon that plays many hosts must admit as many clients as they would.
      ...(size > 1 ? [`MaxStartups ${10 * size}`] : []),
      ...group.flatMap((address) => [
        `Match LocalAddress ${address}`,
        `SetEnv "HOME=${homeOf(address)}"${environment.join("")}`,
      ]),
    ]);
    daemons.push(daemon);
    const start = async ({ newKey = false } = {}) => {
      if (newKey) keys = makeHostKeys(`host-${first}`);
      await daemon.start();
    };
    for (const address of group) {
      const home = homeOf(address);
      mkdirSync(home);
      // sshd starts a session in the account's real home folder, whatever HOME says.
      for (const profile of [".bashrc", ".zshenv", ".cshrc"]) writeFileSync(join(home, profile), "cd\n");
      if (account) execFileSync("chown", ["-R", `${user}:`, home]);
      hosts.push({
        address,
        port,
        home,
        get hostKey() {
          return keys[0].publicKey;
        },
        get hostKeys() {
          return keys.map((key) => key.publicKey);
        },
        get hostKeyPaths() {
          return keys.map((key) => key.path);
        },
        logins: () => daemon.logins(address),
        drop: () => daemon.drop(),
        stop: () => daemon.stop(),
        start,
        restart: (how) => daemon.stop().then(() => start(how)),
      });
    }
  }

  const stop = async () => {
    await Promise.all(daemons.map((daemon) => daemon.stop()));
    if (account) removeUser(user);
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  await Promise.all(daemons.map((daemon) => daemon.start())).catch(async (error) => {
    await stop();
    throw error;
  });
  /** Everything that the daemons have logged. */
  const log = () => daemons.map((daemon) => daemon.log()).join("");
  return { hosts, user, privateKey, privateKeyPath, publicKey, authorizedKeysPath, dir, log, stop };
}

export type Hosts = Awaited<ReturnType<typeof startHosts>>;

class Daemon {
  #process: ChildProcess | undefined;

  constructor(
    readonly path: string,
    readonly addressCount: number,
    readonly config: () => string[],
  ) {
    writeFileSync(`${path}.log`, "");
  }

  async start() {
    writeFileSync(`${this.path}.conf`, `${this.config().join("\n")}\n`);
    const before = this.log().length;
    const child = spawn(tool("sshd") ?? "sshd", ["-D", "-f", `${this.path}.conf`, "-E", `${this.path}.log`], {
      stdio: "ignore",
    });
    this.#process = child;
    running.add(child);
    child.on("exit", () => running.delete(child));
    while (
      (this.log()
        .slice(before)
        .match(/Server listening/g)?.length ?? 0) < this.addressCount
    ) {
      if (child.exitCode !== null || /Bind to port/.test(this.log().slice(before))) {
        throw new Error(`sshd did not start: ${this.log().slice(before)}`);
      }
      await new Promise((resolve) => setTimeout(resolve, 15));
    }
  }

  /** Kills the daemon's own processes for each connection, and none that a session has started. */
  drop() {
    const table = execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "comm="], { encoding: "utf8" });
    const rows = [...table.matchAll(/^ *(\d+) +(\d+) .*sshd.*$/gm)].map(([, pid, parent]) => [
      Number(pid),
      Number(parent),
    ]);
    const below = (parent?: number): number[] =>
      rows.filter((row) => row[1] === parent).flatMap(([pid]) => [pid, ...below(pid)]);
    for (const pid of below(this.#process?.pid)) {
      try {
        process.kill(pid, "SIGKILL");
      } catch {
        // It ended with its parent.
      }
    }
  }

  async stop() {
    const child = this.#process;
    if (!child || !running.has(child)) return;
    // Frozen, it cannot accept a connection between the two steps.
    child.kill("SIGSTOP");
    this.drop();
    child.kill("SIGKILL");
    await once(child, "exit");
  }

  log() {
    return readFileSync(`${this.path}.log`, "utf8");
  }

  logins(address: string) {
    const log = this.log();
    const clients = new Set(
      [...log.matchAll(/Connection from (\S+ port \d+) on (\S+) /g)]
        .filter((match) => match[2] === address)
        .map((match) => match[1]),
    );
    return [...log.matchAll(/Accepted \S+ for \S+ from (\S+ port \d+)/g)].filter((match) => clients.has(match[1]))
      .length;
  }
}

const running = new Set<ChildProcess>();
const users = new Set<string>();
process.once("exit", () => {
  for (const child of running) child.kill();
  for (const user of users) removeUser(user);
});

export async function freePort(address: string) {
  const server = createServer().listen(0, address);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

function addUser(home: string, { sudo, shell = "/bin/bash", password }: NonNullable<HostOptions["newUser"]>) {
  const user = `stemform${randomBytes(4).toString("hex")}`;
  // "*" is no password, where the default "!" would lock the account against keys too.
  execFileSync("useradd", [
    "--no-create-home",
    "--no-log-init",
    "--user-group",
    "-d",
    home,
    "-s",
    shell,
    "-p",
    "*",
    user,
  ]);
  users.add(user);
  if (password) execFileSync("chpasswd", { input: `${user}:${password}\n` });
  // Without "!fqdn", sudo asks the name server about this machine.
  if (sudo)
    writeFileSync(`/etc/sudoers.d/${user}`, `Defaults:${user} !fqdn\n${user} ALL=(ALL) NOPASSWD: ALL\n`, {
      mode: 0o440,
    });
  return user;
}

function removeUser(user: string) {
  if (!users.delete(user)) return;
  rmSync(`/etc/sudoers.d/${user}`, { force: true });
  execFileSync("userdel", ["--force", user], { stdio: "ignore" });
}
