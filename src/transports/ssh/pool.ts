import type { Duplex } from "node:stream";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { ConnectError } from "../../engine/ports/transport.ts";
import { Slots } from "../../engine/schedule/slots.ts";
import { atMost, onAbort } from "../deadline.ts";
import { complaint } from "../shell/failures.ts";
import type { Surroundings } from "../surroundings.ts";
import { openBuiltinLink } from "./builtin-link.ts";
import { dialProgram, dialTcp } from "./dial.ts";
import { type Link, NeedsOpenSsh, NoCommonAlgorithm, Throttled } from "./link.ts";
import { Login } from "./login.ts";
import { LoginFiles } from "./login-files.ts";
import { addressOf, type Hop } from "./route.ts";
import { accepts, seenBefore, type Trust } from "./trust.ts";
import { UserConfig } from "./user-config.ts";

/** Below the ten logins in progress at which a default sshd starts to turn clients away. */
const HANDSHAKES_PER_SERVER = 8;
const PING_MS = 5000;

/** The connections to one hop. There is one, unless it has run out of sessions. */
export interface Site {
  readonly hop: Hop;
  logins: Login[];
  readonly loginFiles: LoginFiles;
  opening: { readonly expecting: string | undefined; readonly login: Promise<Login> } | undefined;
}

export interface Wish {
  /** The host key to insist on, unless the hop pins one. */
  readonly key: string | undefined;
  /** How long one attempt may take. */
  readonly attemptMs: number;
}

export class Pool {
  readonly surroundings: Surroundings;
  readonly config: UserConfig;
  readonly #sites = new Map<string, Site>();
  readonly #handshakes = new Map<string, Slots>();
  readonly #links = new Set<Link>();
  readonly #closing = new AbortController();

  constructor(surroundings: Surroundings) {
    this.surroundings = surroundings;
    this.config = new UserConfig(surroundings);
  }

  site(hop: Hop): Site {
    const id = JSON.stringify(hop);
    const site = this.#sites.get(id) ?? { hop, logins: [], loginFiles: new LoginFiles(), opening: undefined };
    this.#sites.set(id, site);
    return site;
  }

  /** The open connections to a host with the wished-for key. */
  usable(site: Site, { key }: Wish): Login[] {
    site.logins = site.logins.filter((login) => login.isUsable);
    if (site.hop.pin || key === undefined) return site.logins;
    const trust = seenBefore(key);
    return site.logins.filter(({ link }) => accepts(trust, link.key ?? ""));
  }

  /** Whether the other end is still there: a machine that is destroyed says no goodbye. */
  async answers(login: Login): Promise<boolean> {
    const answered = await atMost(
      PING_MS,
      undefined,
      login.link.ping().then(() => true),
    );
    if (!answered) login.retire();
    return login.isUsable;
  }

  /** One attempt at a further connection, shared by all who want the same at the time. */
  open(site: Site, wish: Wish): Promise<Login> {
    if (site.opening && site.opening.expecting === wish.key) return site.opening.login;
    const login = this.#connect(site.hop, wish)
      .then((link) => {
        const opened = new Login(link);
        // Another key at the address means another machine.
        for (const other of site.logins) if (other.link.key !== link.key) other.retire();
        site.logins.push(opened);
        return opened;
      })
      .finally(() => {
        if (site.opening?.login === login) site.opening = undefined;
      });
    site.opening = { expecting: wish.key, login };
    return login;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    // The last opened go first, so that a host's goodbye still gets through its bastion.
    for (const link of [...this.#links].reverse()) link.close();
  }

  async #connect(hop: Hop, { key, attemptMs }: Wish): Promise<Link> {
    const trust = hop.pin ?? seenBefore(key);
    if (needsOpenSsh(hop, trust)) return this.#withOpenSsh(hop, trust, attemptMs);
    try {
      return await this.#attempt(hop, attemptMs, (stream) => openBuiltinLink(hop, trust, stream));
    } catch (error) {
      if (!(error instanceof NeedsOpenSsh)) throw error;
      return this.#withOpenSsh(hop, trust, attemptMs).catch((second) => {
        // OpenSSH's message lists what the server offers.
        if (second instanceof NoCommonAlgorithm && error.fallback instanceof NoCommonAlgorithm) throw second;
        throw second instanceof ConnectError && ![error.fallback.reason, "settings"].includes(second.reason)
          ? second
          : error.fallback;
      });
    }
  }

  async #withOpenSsh(hop: Hop, trust: Trust, attemptMs: number): Promise<Link> {
    const { openOpenSshLink } = await import("./openssh-link.ts");
    const attempt = (allowOld: boolean): Promise<Link> =>
      this.#attempt(hop, attemptMs, (stream) =>
        openOpenSshLink(hop, trust, stream, this.surroundings, { configPath: this.config.path, allowOld }),
      );
    return attempt(false).catch((first) => {
      if (!(first instanceof NoCommonAlgorithm)) throw first;
      return attempt(true).catch((second) => {
        throw second instanceof ConnectError && second.reason !== "settings" ? second : first;
      });
    });
  }

  async #attempt(hop: Hop, attemptMs: number, logIn: (stream: Duplex) => Promise<Link>): Promise<Link> {
    const address = addressOf(hop);
    const slots = this.#handshakes.get(address) ?? new Slots(HANDSHAKES_PER_SERVER);
    this.#handshakes.set(address, slots);
    const bastion = hop.via.kind === "jump" ? await this.#bastion(hop.via.hop, attemptMs) : undefined;
    return slots.hold(async () => {
      const attempt = new AbortController();
      const connecting = this.#dial(hop, bastion, attempt.signal).then((stream) => {
        onAbort(attempt.signal, () => stream.destroy());
        attempt.signal.throwIfAborted();
        return logIn(stream);
      });
      const link = await atMost(attemptMs, this.#closing.signal, connecting);
      if (!link) {
        attempt.abort();
        throw new ConnectError(this.#closing.signal.aborted ? "cancelled" : "unreachable", `${address}: no answer`);
      }
      this.#links.add(link);
      void link.closed.then(() => this.#links.delete(link));
      return link;
    });
  }

  async #bastion(hop: Hop, attemptMs: number): Promise<Login> {
    const site = this.site(hop);
    const wish = { key: undefined, attemptMs };
    try {
      const login = this.usable(site, wish)[0] ?? (await this.open(site, wish));
      // Hosts come and go behind it, so it stays open until the end.
      login.hold();
      site.loginFiles.noteForwarding();
      return login;
    } catch (error) {
      if (!(error instanceof ConnectError) || error instanceof Throttled) throw error;
      throw new ConnectError(error.reason, `bastion: ${error.message}`);
    }
  }

  async #dial(hop: Hop, bastion: Login | undefined, signal: AbortSignal): Promise<Duplex> {
    const { via } = hop;
    signal.throwIfAborted();
    if (via.kind === "command") return dialProgram(["/bin/sh", "-c", via.command], "ProxyCommand", this.surroundings);
    if (via.kind === "proxy") return (await import("./proxy.ts")).dialProxy(via.proxy, hop, signal, this.surroundings);
    if (via.kind === "direct" || !bastion) return dialTcp(hop, signal);
    // The silence may be the bastion's own.
    onAbort(signal, () => void this.answers(bastion));
    return bastion.link.forward(hop.host, hop.port).catch((error) => {
      const cause = complaint(messageOf(error));
      // A connection keeps the settings that it began with, and forwarding may have been allowed since.
      if (/prohibited/i.test(cause)) bastion.retire();
      throw new ConnectError(
        "unreachable",
        `the bastion ${addressOf(via.hop)} did not reach ${addressOf(hop)}: ${cause}`,
      );
    });
  }
}

function needsOpenSsh(hop: Hop, trust: Trust): boolean {
  return hop.needsOpenSsh || hop.certificate !== undefined || (trust.keys.length === 0 && trust.authorities.length > 0);
}
