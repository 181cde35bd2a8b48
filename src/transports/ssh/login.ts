import type { Duplex } from "node:stream";
import type { Channel } from "../shell/channel.ts";
import type { Lease, ShellNeeds } from "../shell/machine.ts";
import { loginCommand } from "../shell/quote.ts";
import { Shell } from "../shell/shell.ts";
import { type SudoAccess, SudoShells, shellKind } from "../shell/sudo-shell.ts";
import { type Link, SessionRefused } from "./link.ts";

/** OpenSSH's default for `MaxSessions`. A server that allows fewer says so by refusing one. */
const MOST_SESSIONS = 10;
const SET_UP = "cd 2>/dev/null; sf_base=$PWD sf_home=$PWD";
const ROOT_SET_UP = "sf_base=$PWD sf_home=$PWD";

/** A link, the sessions that are open on it, and a spare shell or two. */
export class Login {
  readonly link: Link;
  /** What the engine calls the machine at the other end, if it has said. */
  machine: string | undefined;
  #capacity = MOST_SESSIONS;
  #sessions = 0;
  #users = 0;
  #retired = false;
  /** Goes up whenever commands may have changed the environment that a new shell would get. */
  #generation = 0;
  readonly #spare = new Map<string, { shell: Shell; generation: number }>();
  readonly #sudo = new SudoShells((argv) => this.#open(argv, false), "cd", ROOT_SET_UP);

  constructor(link: Link) {
    this.link = link;
  }

  get isUsable(): boolean {
    return this.link.isOpen && !this.#retired;
  }

  get hasRoom(): boolean {
    return this.#sessions < this.#capacity;
  }

  hasShell({ sudo, fresh }: ShellNeeds, access: SudoAccess): boolean {
    const spare = this.#spare.get(shellKind(sudo, access.sudoSettings));
    return spare?.shell.isOpen === true && (!fresh || spare.generation === this.#generation);
  }

  /** Takes no new work, and closes when what it has is done. */
  retire(): void {
    this.#retired = true;
    // A shell that sudo runs beside a terminal would hold a link open.
    for (const { shell } of this.#spare.values()) shell.close();
    if (this.#users === 0) this.link.close();
  }

  /** Keeps the link open until the result is called. */
  hold(): () => void {
    let held = true;
    this.#users++;
    return () => {
      if (held && --this.#users === 0 && this.#retired) this.link.close();
      held = false;
    };
  }

  async lease(needs: ShellNeeds, access: SudoAccess, afterCommands: () => void): Promise<Lease> {
    const kind = shellKind(needs.sudo, access.sudoSettings);
    const usable = this.hasShell(needs, access);
    let spare = this.#spare.get(kind);
    this.#spare.delete(kind);
    const letGo = this.hold();
    if (!usable || !spare) {
      spare?.shell.close();
      const generation = this.#generation;
      const shell = await this.#openShell(needs, access).catch((error) => {
        letGo();
        throw error;
      });
      spare = { shell, generation };
    }
    const taken = spare;
    const release: Lease["release"] = (after) => {
      if (after) afterCommands();
      const isInTheWay = after !== undefined && !this.hasRoom;
      if (isInTheWay || this.#retired || this.#spare.get(kind)?.shell.isOpen) taken.shell.close();
      else this.#spare.set(kind, taken);
      letGo();
    };
    return { shell: taken.shell, release };
  }

  async terminal(argv: readonly string[]): Promise<Channel> {
    const letGo = this.hold();
    const opening = this.#open(argv, true);
    void opening.then((channel) => channel.ended).then(letGo, letGo);
    return opening;
  }

  async forward(host: string, port: number): Promise<Duplex> {
    const letGo = this.hold();
    const opening = this.link.forward(host, port);
    void opening.then((stream) => stream.once("close", letGo), letGo);
    return opening;
  }

  noteCommands(): void {
    this.#generation++;
  }

  async #openShell(needs: ShellNeeds, access: SudoAccess): Promise<Shell> {
    if (needs.sudo !== false) return this.#sudo.open(needs, access);
    return new Shell(await this.#open(["/bin/sh"], false), SET_UP);
  }

  async #open(argv: readonly string[], pty: boolean): Promise<Channel> {
    const others = this.#sessions++;
    try {
      const channel = await this.link.exec(loginCommand(argv), pty);
      void channel.ended.then(() => this.#sessions--);
      return channel;
    } catch (error) {
      this.#sessions--;
      if (error instanceof SessionRefused) this.#capacity = Math.min(this.#capacity, others);
      if (this.#capacity === 0) this.retire();
      throw error;
    }
  }
}
