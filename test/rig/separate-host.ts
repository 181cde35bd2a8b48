import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { chmodSync, linkSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, onTestFinished } from "vitest";
import { freePort, makeKey } from "./sshd.ts";
import { needs, tool } from "./tools.ts";

export interface Account {
  /** `true` needs no password. "password" asks for the account's own. */
  sudo?: boolean | "password";
  password?: string;
  shell?: string;
  /** Groups that do not exist are made. */
  groups?: string[];
  /** `false` leaves the rig's key out of its authorized_keys. */
  authorized?: boolean;
}

export interface SeparateHostOptions {
  /** The first is `host.user`. Default: "deploy", who may use sudo. Root can always log in with the key. */
  users?: Record<string, Account>;
  /** Lines of sudoers, such as "Defaults requiretty". */
  sudoers?: string[];
  /** Lines of /etc/ssh/sshd_config. They win over the rig's own. */
  sshd?: string[];
  /** Programs that the host lacks. */
  without?: string[];
  /** BusyBox stands in for /bin/sh and for every common command that it has. */
  busybox?: boolean;
  /** Files of this machine's temporary folder, by the path at which the host sees them. They are not copied. */
  files?: Record<string, string>;
  /** A script that root runs once, before sshd first starts. */
  setUp?: string;
  /** It has a network of its own, in which other hosts can stand `behind` it. */
  bastion?: boolean;
  /** It can be reached only from this bastion. */
  behind?: SeparateHost;
  /** Default: a free one. */
  port?: number;
}

const INIT = fileURLToPath(new URL("separate-host.sh", import.meta.url));
const REBOOT_STATUS = 75;
const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const HOST_KEY = "/etc/ssh/ssh_host_ed25519_key";
const LOG = "/var/log/sshd.log";

/** Like `needs`, for suites of separate hosts. Making namespaces takes root, on Linux. */
export function needsSeparateHosts(...tools: string[]) {
  const able = process.platform === "linux" && process.getuid?.() === 0;
  return able || process.env.CI ? needs("sshd", "sudo", ...tools) : (describe.skip as typeof describe);
}

/** A host for the running test, which removes it. */
export async function separateHost(options: SeparateHostOptions = {}) {
  const host = await startSeparateHost(options);
  onTestFinished(() => host.stop());
  return host;
}

/** A host that lasts until `stop`, for `beforeAll`. */
export async function startSeparateHost(options: SeparateHostOptions = {}) {
  const address = `127.${randomInt(32, 250)}.${randomInt(201, 255)}.${randomInt(1, 255)}`;
  const host = new SeparateHost(address, options.port ?? (await freePort(address)), options);
  await host.start().catch(async (error) => {
    await host.stop();
    throw error;
  });
  return host;
}

/**
 * An sshd with its own processes, users and files. It sees this machine's /etc and /usr through overlays, and nothing
 * else of it, so no change on the host reaches this machine. On the host, `reboot` restarts it. Its disk lasts across
 * restarts, except /run, and it makes a new key when /etc/ssh/ssh_host_* are gone.
 */
export class SeparateHost {
  readonly user: string;
  readonly home: string;
  readonly privateKey: string;
  readonly privateKeyPath: string;
  readonly publicKey: string;
  readonly #disk = mkdtempSync(join(tmpdir(), "separate-host-"));
  readonly #options: SeparateHostOptions;
  #power: ChildProcess | undefined;
  #init: string | undefined;
  #booting: Promise<void> | undefined;

  constructor(
    readonly address: string,
    readonly port: number,
    options: SeparateHostOptions,
  ) {
    const users = options.users ?? { deploy: { sudo: true } };
    const key = makeKey(join(this.#disk, "id"));
    this.#options = options;
    this.user = Object.keys(users)[0] ?? "root";
    this.home = this.user === "root" ? "/root" : `/home/${this.user}`;
    this.privateKey = key.privateKey;
    this.privateKeyPath = key.path;
    this.publicKey = key.publicKey;
    const rig = join(this.#disk, "root/var/lib/rig");
    mkdirSync(rig, { recursive: true });
    chmodSync(join(this.#disk, "root"), 0o755);
    for (const [index, source] of Object.values(options.files ?? {}).entries())
      linkSync(source, join(rig, `file-${index}`));
    writeFileSync(join(rig, "install"), installScript(this, users, options));
    writeFileSync(join(rig, "boot"), bootScript(options));
  }

  /** The arguments of a `connection` block that logs in with the key. `more` is further lines of HCL. */
  connectionArguments(more = "", user = this.user) {
    const login = (prefix: string, host: SeparateHost, name: string) => [
      `${prefix}host = "${host.address}"`,
      `${prefix}port = ${host.port}`,
      `${prefix}user = "${name}"`,
      `${prefix}private_key = file("${host.privateKeyPath}")`,
    ];
    const { behind } = this.#options;
    return [...login("", this, user), ...(behind ? login("bastion_", behind, behind.user) : []), more].join("\n");
  }

  /** A whole `connection` block. */
  connection(more = "", user = this.user) {
    return `connection {\n${this.connectionArguments(more, user)}\n}`;
  }

  /** The host's first process, as this machine numbers it. */
  get pid() {
    if (!this.#init) throw new Error("The host is not running.");
    return this.#init;
  }

  get hostKey() {
    return this.read(`${HOST_KEY}.pub`).trim();
  }

  /** A path by which this machine reaches a file of the running host. Absolute links in it lead off the host. */
  path(path: string) {
    return join(`/proc/${this.pid}/root`, path.startsWith("/") ? path : join(this.home, path));
  }

  /** A relative path starts in `home`. */
  read(path: string) {
    return this.sh(`cd ${this.home} && cat -- ${quote(path)}`);
  }

  /** Runs a script as root, without SSH. Returns what it printed, and throws if it fails. */
  sh(script: string) {
    const { status, stdout, stderr } = spawnSync("nsenter", this.#enter("/bin/sh", "-ec", script), {
      encoding: "utf8",
      env: { PATH },
      maxBuffer: 1 << 28,
    });
    if (status !== 0) throw new Error(`On the host, ${JSON.stringify(script)} exited with ${status}: ${stderr}`);
    return stdout;
  }

  log() {
    return readFileSync(join(this.#disk, "root", LOG), "utf8");
  }

  /** How many logins it has accepted. */
  logins() {
    return this.log().match(/^Accepted \S+ for /gm)?.length ?? 0;
  }

  /** Kills sshd's process for each connection, and nothing that a session has started. It keeps listening. */
  drop() {
    this.sh(`read listener </run/sshd.pid || listener=
      for process in /proc/[0-9]*; do
        read name <$process/comm || continue
        case $name in sshd*) [ "\${process#/proc/}" = "$listener" ] || kill -s KILL "\${process#/proc/}" || : ;; esac
      done`);
  }

  /** Ends every process at once. `start` brings the host back. */
  async powerCut() {
    await this.#booting?.catch(() => {});
    const power = this.#power;
    this.#power = this.#init = undefined;
    if (!power || power.exitCode !== null || power.signalCode !== null) return;
    power.stdin?.destroy();
    await once(power, "exit");
  }

  start() {
    this.#booting = this.#boot();
    return this.#booting;
  }

  async stop() {
    await this.powerCut();
    rmSync(this.#disk, { recursive: true, force: true, maxRetries: 5 });
  }

  async #boot() {
    const { bastion, behind } = this.#options;
    const network = behind ? ["nsenter", "--net", `--target=${behind.pid}`] : [];
    const namespaces = ["--mount", "--pid", "--uts", "--ipc", ...(bastion ? ["--net"] : [])];
    const [program, ...args] = [...network, "unshare", ...namespaces, "--kill-child", "/bin/sh", INIT, this.#disk];
    const power = spawn(program, args, { env: { PATH } });
    this.#power = power;
    let errors = "";
    power.stderr.on("data", (text) => {
      errors += text;
    });
    await new Promise((resolve, reject) => {
      power.stdout.once("data", resolve);
      power.on("error", reject).on("close", () => reject(new Error(`The host did not start: ${errors}`)));
    });
    this.#init = readFileSync(`/proc/${power.pid}/task/${power.pid}/children`, "utf8").trim();
    if (bastion) await this.#listenOutside(power);
    power.on("exit", (status) => {
      if (status === REBOOT_STATUS && this.#power === power) void this.start();
    });
  }

  /** A bastion's own network has no way in, so each connection to its address here is handed to an sshd there. */
  async #listenOutside(power: ChildProcess) {
    const server = createServer({ pauseOnConnect: true }, (socket) => {
      const sshd = this.#enter(tool("sshd") ?? "sshd", "-i", "-E", LOG);
      spawn("nsenter", sshd, { stdio: [socket, socket, "ignore"], env: { PATH } });
      socket.destroy();
    });
    power.on("exit", () => server.close());
    await once(server.listen(this.port, this.address), "listening");
  }

  #enter(...argv: string[]) {
    return [`--target=${this.pid}`, "--mount", "--pid", "--uts", "--ipc", "--net", "--root", "--wd", ...argv];
  }
}

function quote(text: string) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function writeLines(path: string, lines: string[]) {
  return `rm -f ${path}; printf '%s\\n' ${lines.map(quote).join(" ")} >${path}`;
}

function bootScript({ bastion }: SeparateHostOptions) {
  return [
    "echo separate >/proc/sys/kernel/hostname",
    bastion ? `${tool("busybox")} ip link set lo up` : "",
    "[ -e /var/lib/rig/installed ] || { sh -eu /var/lib/rig/install; : >/var/lib/rig/installed; }",
    `[ -e ${HOST_KEY} ] || ssh-keygen -q -t ed25519 -N '' -C '' -f ${HOST_KEY}`,
    `${tool("sshd")} -E ${LOG}`,
    // sshd writes this file once it listens, which is after it has left the foreground.
    `n=0; until [ -s /run/sshd.pid ]; do [ $((n += 1)) -lt 3000 ] || { cat ${LOG}; exit 1; }; sleep 0.01; done`,
  ].join("\n");
}

function installScript(host: SeparateHost, users: Record<string, Account>, options: SeparateHostOptions) {
  const sudoRules = Object.entries(users).flatMap(([name, { sudo }]) =>
    sudo ? [`${name} ALL=(ALL:ALL) ${sudo === true ? "NOPASSWD: " : ""}ALL`] : [],
  );
  return [
    "rm -rf /etc/ssh/ssh_host_* /etc/ssh/sshd_config.d/* /etc/sudoers.d/* /etc/profile.d/*",
    // The host knows no name server, so no name leads off this machine.
    writeLines("/etc/hosts", ["127.0.0.1 localhost separate"]),
    writeLines("/etc/nsswitch.conf", ["passwd: files", "group: files", "shadow: files", "hosts: files"]),
    writeLines("/etc/ssh/sshd_config", [
      "Include /etc/ssh/sshd_config.d/*.conf",
      `ListenAddress ${host.address}:${host.port}`,
      ...(options.sshd ?? []).filter((line) => !/^(Match|\s)/.test(line)),
      `HostKey ${HOST_KEY}`,
      ...["PidFile /run/sshd.pid", "UsePAM no", "LogLevel VERBOSE", "KbdInteractiveAuthentication no"],
      ...(options.sshd ?? []).filter((line) => /^(Match|\s)/.test(line)),
    ]),
    writeLines("/etc/sudoers", [
      `Defaults env_reset, !fqdn, !lecture, secure_path="${PATH}"`,
      "root ALL=(ALL:ALL) ALL",
      ...sudoRules,
      ...(options.sudoers ?? []),
      "@includedir /etc/sudoers.d",
    ]),
    "chmod 440 /etc/sudoers",
    "rm -f /usr/sbin/shutdown /usr/sbin/halt /usr/sbin/poweroff",
    writeLines("/usr/sbin/reboot", ["#!/bin/sh", "kill -s USR1 1"]),
    "chmod 755 /usr/sbin/reboot",
    ...Object.entries({ root: {}, ...users }).flatMap(([name, account]) => addAccount(name, account, host.publicKey)),
    // /usr and /etc are overlays, into which a file would be copied.
    ...Object.keys(options.files ?? {}).map(
      (path, index) => `mkdir -p ${dirname(path)}; ln -sf /var/lib/rig/file-${index} ${path}`,
    ),
    options.setUp ? `sh -ec ${quote(options.setUp)}` : "",
    options.busybox ? replaceWithBusyBox() : "",
    `rm -f ${(options.without ?? []).flatMap((name) => PATH.split(":").map((bin) => `${bin}/${name}`)).join(" ")}`,
  ].join("\n");
}

function addAccount(name: string, account: Account, publicKey: string) {
  const { shell = "/bin/bash", password, groups = [], authorized = true } = account;
  const home = name === "root" ? "/root" : `/home/${name}`;
  return [
    // This machine may have an account of that name. The password "*" is none, where "!" would lock out keys too.
    `if id ${name} >/dev/null 2>&1; then sed -i -E 's|^(${name}:([^:]*:){4}).*|\\1${home}:${shell}|' /etc/passwd`,
    `sed -i -E 's|^${name}:[^:]*|${name}:*|' /etc/shadow`,
    `else useradd --no-log-init --user-group -d ${home} -s ${shell} -p '*' ${name}; fi`,
    ...groups.map((group) => `groupadd -f ${group}; usermod -aG ${group} ${name}`),
    password === undefined ? "" : `printf '%s\\n' ${quote(`${name}:${password}`)} | chpasswd -c SHA512`,
    `mkdir -p ${home}/.ssh`,
    writeLines(`${home}/.ssh/authorized_keys`, [authorized ? publicKey : ""]),
    `chown -R ${name}: ${home}`,
  ];
}

function replaceWithBusyBox() {
  const busybox = tool("busybox");
  return `for name in $(${busybox} --list); do
    case $name in busybox | reboot | halt | poweroff) continue ;; esac
    [ ! -e /usr/bin/$name ] || ${busybox} ln -sf ${busybox} /usr/bin/$name
  done`;
}
