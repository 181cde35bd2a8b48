import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { allowSlowConnections } from "../../network/dual-stack.ts";
import { type Channel, processChannel } from "../shell/channel.ts";
import type { Lease, Machine, ShellNeeds } from "../shell/machine.ts";
import { quote } from "../shell/quote.ts";
import { Shell } from "../shell/shell.ts";
import type { SudoSettings } from "../shell/sudo.ts";
import { SudoShells, shellKind } from "../shell/sudo-shell.ts";
import { homeOf, localPath, type Surroundings } from "../surroundings.ts";

/** "attached" shells stay in Stemform's session, so their commands can use its terminal, as under Terraform. */
type Kind = "attached" | "detached";

interface KeptShells {
  readonly idle: Map<string, Shell[]>;
  readonly all: Set<Shell>;
}

/**
 * This machine. Commands are started by kept shells: a fork costs the more the larger the process is, and a shell
 * notices when Stemform is killed.
 */
export class LocalMachine implements Machine {
  readonly key = undefined;
  readonly scriptPath = undefined;
  readonly rebootTimeoutMs = undefined;
  readonly surroundings: Surroundings;
  readonly sudoSettings: SudoSettings;
  readonly #shells: KeptShells;
  readonly #setUp: string;

  constructor(
    surroundings: Surroundings,
    sudoSettings: SudoSettings = {},
    shells: KeptShells = { idle: new Map(), all: new Set() },
  ) {
    this.surroundings = surroundings;
    this.sudoSettings = sudoSettings;
    this.#shells = shells;
    this.#setUp = `sf_base=$PWD sf_home=${quote(homeOf(surroundings))}`;
  }

  /** The same machine, as one connection reaches it. */
  with(sudoSettings: SudoSettings): LocalMachine {
    return new LocalMachine(this.surroundings, sudoSettings, this.#shells);
  }

  async lease(needs: ShellNeeds): Promise<Lease> {
    if (needs.sudo === false) return this.borrow("detached");
    const kind = shellKind(needs.sudo, this.sudoSettings);
    // Attached, so that sudo knows whether it has been given the password at this terminal.
    const sudo = new SudoShells(async (argv) => this.#spawn(argv, false), ":", this.#setUp);
    return this.#lend(kind, this.#takeIdle(kind) ?? this.#keep(await sudo.open(needs, this)));
  }

  borrow(kind: Kind): Lease {
    const open = (): Shell => new Shell(this.#spawn(["/bin/sh"], kind === "detached"), this.#setUp);
    return this.#lend(kind, this.#takeIdle(kind) ?? this.#keep(open()));
  }

  /** Node cannot make a pseudo-terminal; `script` can. Without that program the command runs on pipes. */
  async terminal(argv: readonly string[]): Promise<Channel> {
    const line = quote(`exec ${argv.map(quote).join(" ")}`);
    const script =
      process.platform === "linux" ? `env SHELL=/bin/sh script -qefc ${line} /dev/null` : 'script -q /dev/null "$@"';
    return this.#spawn(
      ["/bin/sh", "-c", `command -v script >/dev/null && exec ${script}; exec "$@"`, "sh", ...argv],
      true,
    );
  }

  async dial(host: string, port: number): Promise<Duplex> {
    allowSlowConnections();
    const socket = connect({ host, port, noDelay: true, allowHalfOpen: true });
    await once(socket, "connect");
    return socket;
  }

  disconnect(): void {
    for (const shell of this.#shells.all) shell.close();
  }

  localPath(path: string): string {
    return localPath(this.surroundings, path);
  }

  #takeIdle(kind: string): Shell | undefined {
    const idle = this.#shells.idle.get(kind) ?? [];
    let found = idle.pop();
    while (found && !found.isOpen) found = idle.pop();
    return found;
  }

  #keep(shell: Shell): Shell {
    this.#shells.all.add(shell);
    void shell.channel.ended.then(() => this.#shells.all.delete(shell));
    return shell;
  }

  #lend(kind: string, shell: Shell): Lease {
    const idle = this.#shells.idle.get(kind) ?? [];
    this.#shells.idle.set(kind, idle);
    return { shell, release: () => void (shell.isOpen && idle.push(shell)) };
  }

  #spawn([program = "", ...args]: readonly string[], detached: boolean): Channel {
    const { workingDirectory: cwd, environment: env } = this.surroundings;
    return processChannel(spawn(program, args, { cwd, env, detached }));
  }
}
