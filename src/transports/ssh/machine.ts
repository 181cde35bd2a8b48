import type { Duplex } from "node:stream";
import type { Connection, ConnectOptions } from "../../engine/ports/transport.ts";
import { atMost } from "../deadline.ts";
import type { Channel } from "../shell/channel.ts";
import type { Lease, Machine, ShellNeeds } from "../shell/machine.ts";
import type { SudoSettings } from "../shell/sudo.ts";
import { localPath } from "../surroundings.ts";
import { SessionRefused } from "./link.ts";
import type { Login } from "./login.ts";
import type { Pool, Site } from "./pool.ts";
import { attemptLimit, keepTrying } from "./retry.ts";
import { resolveRoute } from "./route.ts";

/** A connection that was checked longer ago than this is checked again before it is given work. */
const TRUSTED_FOR_MS = 250;
const MOST_REFUSALS = 20;
const MOST_HANG_UPS = 3;
/** A host whose accounts never stop changing must not keep a step from starting. */
const MOST_RENEWALS = 3;

export async function connectMachine(pool: Pool, connection: Connection, options: ConnectOptions): Promise<Machine> {
  const { stock, knownKey, machine } = options;
  const site = pool.site(
    await resolveRoute({ connection, stock, surroundings: pool.surroundings, config: pool.config }),
  );
  const times = { timeoutMs: connection.timeoutMs, limitMs: attemptLimit(site.hop, options.once) };
  const login = await keepTrying(times, options, async (attemptMs) => {
    const wish = { key: knownKey, attemptMs };
    // With no key to go by, only the engine can tell that the address has passed to another machine.
    const pooled = pool
      .usable(site, wish)
      .find((each) => knownKey || !machine || (each.machine ?? machine) === machine);
    return pooled && (await pool.answers(pooled)) ? pooled : pool.open(site, wish);
  });
  login.machine ??= machine;
  // Many objects may live on one host, and must not each leave a connection open.
  if (machine && !knownKey)
    for (const other of site.logins) if (other.machine && other.machine !== login.machine) other.retire();
  return new SshMachine(pool, site, login.link.key, connection, options);
}

class SshMachine implements Machine {
  key: string | undefined;
  readonly scriptPath: string | undefined;
  readonly rebootTimeoutMs: number;
  readonly sudoSettings: SudoSettings;
  readonly onWait: ConnectOptions["onWait"];
  readonly #pool: Pool;
  readonly #site: Site;
  readonly #options: ConnectOptions;
  #pinned: boolean;
  #checkedAt = Date.now();

  constructor(pool: Pool, site: Site, key: string | undefined, connection: Connection, options: ConnectOptions) {
    this.key = key;
    this.scriptPath = connection.scriptPath || undefined;
    this.rebootTimeoutMs = connection.timeoutMs;
    this.sudoSettings = connection;
    this.onWait = options.onWait;
    this.#pool = pool;
    this.#site = site;
    this.#options = options;
    this.#pinned = !options.stock;
  }

  /** The shell is as a new login would get it. */
  async lease(needs: ShellNeeds): Promise<Lease> {
    const afterCommands = (): void => {
      for (const login of this.#site.logins) login.noteCommands();
    };
    for (let renewals = 0; ; renewals++) {
      const { login, lease } = await this.#withLogin(
        needs.signal,
        (login) => login.hasShell(needs, this),
        async (login) => ({ login, lease: await login.lease(needs, this, afterCommands) }),
      );
      const { signal } = needs;
      const outdated = await atMost(Number.POSITIVE_INFINITY, signal, this.#site.loginFiles.outdated(lease.shell));
      if (signal?.aborted) lease.shell.close();
      if (outdated === "login") this.disconnect();
      else if (outdated === "shells") afterCommands();
      // Another step may have noticed the change meanwhile, and retired this login.
      const isCurrent = login.isUsable && !(outdated && needs.fresh);
      if (isCurrent || !lease.shell.isOpen || renewals === MOST_RENEWALS) return lease;
      lease.shell.close();
      lease.release();
    }
  }

  terminal(argv: readonly string[], signal: AbortSignal | undefined): Promise<Channel> {
    return this.#withLogin(
      signal,
      () => false,
      (login) => login.terminal(argv),
    );
  }

  /** A forwarded connection is no session, so any login has room for it. */
  dial(host: string, port: number): Promise<Duplex> {
    this.#site.loginFiles.noteForwarding();
    // OpenSSH tells of a lost link only after it has taken the connection, when it is too late to try another.
    this.#checkedAt = 0;
    return this.#withLogin(
      undefined,
      () => true,
      (login) => login.forward(host, port),
    );
  }

  disconnect(): void {
    for (const login of this.#site.logins) login.retire();
  }

  forgetKey(): void {
    this.#pinned = false;
  }

  localPath(path: string): string {
    return localPath(this.#pool.surroundings, path);
  }

  /** Runs that wait for one another must all be able to start, so a full connection means a further one, not a queue. */
  async #withLogin<T>(
    signal: AbortSignal | undefined,
    isReady: (login: Login) => boolean,
    use: (login: Login) => Promise<T>,
  ): Promise<T> {
    const options = { ...this.#options, signal: signal ?? this.#options.signal };
    const times = { timeoutMs: this.rebootTimeoutMs, limitMs: attemptLimit(this.#site.hop, options.once) };
    const key = this.#pinned ? this.key : undefined;
    for (let refusals = 0, hangUps = 0; ; ) {
      const logins = this.#pool.usable(this.#site, { key, attemptMs: 0 });
      const login = logins.find(isReady) ?? logins.find((each) => each.hasRoom);
      if (!login) {
        await keepTrying(times, options, (attemptMs) => this.#pool.open(this.#site, { key, attemptMs }));
        this.#checkedAt = Date.now();
      } else if (Date.now() - this.#checkedAt > TRUSTED_FOR_MS) {
        if (await this.#pool.answers(login)) this.#checkedAt = Date.now();
      } else {
        try {
          this.key = login.link.key;
          return await use(login);
        } catch (error) {
          if (error instanceof SessionRefused) {
            if (++refusals === MOST_REFUSALS) throw new Error("the host accepts the login, but refuses every session");
          } else if (login.link.isOpen) throw error;
          else if (++hangUps === MOST_HANG_UPS) {
            throw new Error("the host hangs up when it is asked for a session or a terminal; its sshd log says why");
          }
        }
      }
    }
  }
}
