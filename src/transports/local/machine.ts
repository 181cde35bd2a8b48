import { spawn } from "node:child_process";
import { type Channel, processChannel } from "../shell/channel.ts";
import { asRoot, type Lease, type Machine, type ShellNeeds } from "../shell/machine.ts";
import { quote } from "../shell/quote.ts";
import { Shell } from "../shell/shell.ts";
import { homeOf, localPath, type Surroundings } from "../surroundings.ts";

/** "attached" shells stay in Stemform's session, so their commands can use its terminal, as under Terraform. */
type Kind = "attached" | "detached" | "root";

/**
 * This machine. Commands are started by kept shells: a fork costs the more the larger the process is, and a shell
 * notices when Stemform is killed.
 */
export class LocalMachine implements Machine {
  readonly key = undefined;
  readonly scriptPath = undefined;
  readonly rebootTimeoutMs = undefined;
  readonly surroundings: Surroundings;
  readonly #idle: Record<Kind, Shell[]> = { attached: [], detached: [], root: [] };
  readonly #all = new Set<Shell>();

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
  }

  async lease({ sudo }: ShellNeeds): Promise<Lease> {
    return this.borrow(sudo ? "root" : "detached");
  }

  borrow(kind: Kind): Lease {
    const idle = this.#idle[kind];
    let found = idle.pop();
    while (found && !found.isOpen) found = idle.pop();
    const shell = found ?? this.#open(kind);
    return { shell, release: () => void (shell.isOpen && idle.push(shell)) };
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

  disconnect(): void {
    for (const shell of this.#all) shell.close();
  }

  localPath(path: string): string {
    return localPath(this.surroundings, path);
  }

  #open(kind: Kind): Shell {
    const channel = this.#spawn(kind === "root" ? asRoot(["/bin/sh"]) : ["/bin/sh"], kind === "detached");
    const shell = new Shell(channel, `sf_base=$PWD sf_home=${quote(homeOf(this.surroundings))}`);
    this.#all.add(shell);
    void channel.ended.then(() => this.#all.delete(shell));
    return shell;
  }

  #spawn([program = "", ...args]: readonly string[], detached: boolean): Channel {
    const { workingDirectory: cwd, environment: env } = this.surroundings;
    return processChannel(spawn(program, args, { cwd, env, detached }));
  }
}
