import type { Duplex } from "node:stream";
import ssh2, {
  type Algorithms,
  type AuthHandlerMiddleware,
  type Client,
  type ClientChannel,
  type ServerHostKeyAlgorithm,
} from "ssh2";
import { ConnectError } from "../../engine/ports/transport.ts";
import type { Channel, Ending } from "../shell/channel.ts";
import { complaint } from "../shell/failures.ts";
import { hasKeysForOpenSsh, loginMethods, loginRefused } from "./credentials.ts";
import { publicKeyText } from "./keys.ts";
import {
  KEEPALIVE_MISSES,
  KEEPALIVE_SECONDS,
  type Link,
  NeedsOpenSsh,
  NoCommonAlgorithm,
  ProgramFailed,
  SessionRefused,
  serverSays,
  Throttled,
} from "./link.ts";
import { addressOf, type Hop } from "./route.ts";
import { ServerWords } from "./server-words.ts";
import { accepts, keyAlgorithms, type Trust, wrongKey } from "./trust.ts";

/** What Terraform asks for. */
const TERMINAL = {
  term: "xterm",
  rows: 80,
  cols: 40,
  modes: { ECHO: 0, TTY_OP_ISPEED: 14400, TTY_OP_OSPEED: 14400 },
} as const;

const ADMINISTRATIVELY_PROHIBITED = 1;

/** Terraform allows these too. They come last, so only a server that has nothing better gets them. */
const OLD_ALGORITHMS = {
  kex: { append: ["diffie-hellman-group14-sha1"] },
  hmac: { append: ["hmac-sha1-96"] },
} as Algorithms;

/** Logs in over `stream` with the ssh2 library, which takes a fraction of the time that starting `ssh` does. */
export function openBuiltinLink(hop: Hop, trust: Trust, stream: Duplex): Promise<Link> {
  const client = new ssh2.Client();
  const address = addressOf(hop);
  const methods = loginMethods(hop);
  let key: string | undefined;
  let offered: readonly string[] | undefined;
  let asked = false;
  const words = new ServerWords(client);

  const nextMethod: AuthHandlerMiddleware = (allowed, _partial, next) => {
    // Asking with no credentials tells which kinds the server takes next, and some servers need none.
    if (!asked) {
      asked = true;
      return next({ type: "none", username: hop.user });
    }
    offered = allowed ?? offered;
    const at = methods.findIndex(({ type }) => !offered || offered.includes(type === "agent" ? "publickey" : type));
    const [method] = at < 0 ? [] : methods.splice(at, 1);
    // ssh2 gives up on `false`, which its types leave out.
    next(method ?? (false as never));
  };

  const explain = async (error: Error & { level?: string }): Promise<Error> => {
    if (key !== undefined && !accepts(trust, key)) {
      const refusal = wrongKey(trust, address, key);
      return trust.authorities.length > 0 && !trust.revoked.includes(key) ? new NeedsOpenSsh(refusal) : refusal;
    }
    if (error.level === "client-authentication" || /authentication failures/i.test(error.message)) {
      const refusal = loginRefused(hop, words.text, offered);
      return (await hasKeysForOpenSsh(hop)) ? new NeedsOpenSsh(refusal) : refusal;
    }
    const message = `${address}: ${complaint(error.message)}`;
    if (error instanceof ProgramFailed) return new ConnectError(error.isMissing ? "settings" : "unreachable", message);
    if (/no matching/.test(error.message)) return new NeedsOpenSsh(new NoCommonAlgorithm(message));
    const silent = key === undefined && /before handshake|ECONNRESET|EPIPE|connection closed/.test(error.message);
    if (silent) return new Throttled(address, words.text);
    return new ConnectError("unreachable", words.text === error.message ? message : message + serverSays(words.text));
  };

  return new Promise((resolve, reject) => {
    let settled = false;
    const fail = (error: Error & { level?: string }): void => {
      // An agent that fails is passed over.
      if (error.level === "agent") return;
      if (!settled) void explain(error).then(reject);
      settled = true;
      stream.destroy();
    };
    client.on("error", fail).on("close", () => fail(new Error("connection closed")));
    client.on("change password", () => {
      reject(new ConnectError("authentication", `the password of ${hop.user}@${address} has expired`));
      stream.destroy();
    });
    client.once("ready", () => {
      settled = true;
      // Otherwise ssh2 has an OpenSSH server sign with each of its other keys, for nothing.
      const isOpenSsh = "_remoteVer" in client && /^OpenSSH_/.test(String(client._remoteVer));
      Object.assign(client, { _remoteVer: "" });
      const link = linkOver(client, stream, key, hop.forwardAgent);
      // OpenSSH now lists those keys, and holds back its next message until TCP has acknowledged the list. With nothing
      // to send, this side would take 40 ms to do so.
      if (isOpenSsh) stream.once("data", () => void link.ping());
      resolve(link);
    });
    client.connect({
      sock: stream,
      username: hop.user,
      ...(hop.agent && { agent: hop.agent.socket }),
      authHandler: nextMethod,
      algorithms: { ...OLD_ALGORITHMS, serverHostKey: keyAlgorithms(trust) as ServerHostKeyAlgorithm[] },
      hostVerifier: (blob: Buffer) => {
        key = publicKeyText(blob);
        return accepts(trust, key);
      },
      readyTimeout: 0,
      keepaliveInterval: KEEPALIVE_SECONDS * 1000,
      keepaliveCountMax: KEEPALIVE_MISSES,
    });
    words.listen(stream);
  });
}

function linkOver(client: Client, stream: Duplex, key: string | undefined, forwardAgent: boolean): Link {
  let isOpen = true;
  let agentForward = forwardAgent;
  const closed = new Promise<void>((resolve) => {
    const end = (): void => {
      isOpen = false;
      stream.destroy();
      resolve();
    };
    client.once("close", end).once("end", end);
  });
  const exec = (command: string, pty: boolean): Promise<Channel> =>
    new Promise((resolve, reject) => {
      const options = { agentForward, ...(pty && { pty: TERMINAL }) };
      client.exec(command, options, (error, channel) => {
        if (!error) resolve(sshChannel(channel));
        else if (options.agentForward && /agent forwarding/.test(error.message)) {
          agentForward = false;
          resolve(exec(command, pty));
        } else if (/pseudo-terminal/.test(error.message))
          reject(new Error("the host does not allow a pseudo-terminal"));
        else reject(/Channel open failure/.test(error.message) ? new SessionRefused(error.message) : error);
      });
    });
  return {
    key,
    closed,
    get isOpen() {
      return isOpen && stream.writable;
    },
    exec,
    forward: (host, port) =>
      new Promise((resolve, reject) => {
        client.forwardOut("127.0.0.1", 0, host, port, (error, channel) => {
          if (!error) return resolve(channel.on("error", () => {}));
          // OpenSSH describes this one as "open failed".
          const prohibited = "reason" in error && error.reason === ADMINISTRATIVELY_PROHIBITED;
          reject(
            new Error(prohibited ? "forwarding is prohibited there" : error.message.replace(/^.*open failure: /, "")),
          );
        });
      }),
    // Cancelling a forwarding that does not exist is the one harmless request that ssh2 lets us send.
    ping: () => new Promise<void>((resolve) => client.unforwardIn("", 1, () => resolve())).catch(() => {}),
    close() {
      isOpen = false;
      client.end();
      if ("destroySoon" in stream && typeof stream.destroySoon === "function") stream.destroySoon();
      else stream.destroy();
    },
  };
}

function sshChannel(channel: ClientChannel): Channel {
  const output = new Promise<Ending>((resolve) => {
    channel.once("close", (code?: number | null, signal?: string) => resolve({ code: code ?? undefined, signal }));
  });
  const errors = new Promise((resolve) => channel.stderr.once("close", resolve));
  const close = (): void => {
    channel.close();
    channel.resume();
    channel.stderr.resume();
  };
  return { stdin: channel, stdout: channel, stderr: channel.stderr, ended: errors.then(() => output), close };
}
