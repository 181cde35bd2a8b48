import { messageOf } from "../../diagnostics/diagnostic.ts";
import { type Log, openLog } from "../../log/log.ts";
import { type Call, pathOf } from "../protocol/calls.ts";
import { NO_BYTES } from "../protocol/codec.ts";
import { type ProtocolVersion, StdioChunk } from "../protocol/messages.ts";
import { type Credentials, selfSignedCredentials } from "./certificate.ts";
import type { Channel } from "./channel.ts";
import { type Launch, PluginChild } from "./child.ts";
import { parseHandshake } from "./handshake.ts";
import { LastOutput } from "./last-output.ts";

const START_TIMEOUT_MS = 60_000;
const EXIT_TIMEOUT_MS = 2_000;

/** A failure of the plugin as a whole. The message goes after the plugin's name. */
export class PluginFailure extends Error {
  readonly kind: "start" | "crash" | "unimplemented" | "call";

  constructor(kind: PluginFailure["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

type NamedCall = Pick<Call<never, never>, "names">;
type ChannelModule = typeof import("./channel.ts");

let credentials: Credentials | undefined;

async function within<T>(milliseconds: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<undefined>((done) => {
    timer = setTimeout(() => done(undefined), milliseconds);
  });
  return Promise.race([promise, timeout]).finally(() => clearTimeout(timer));
}

type Process = Pick<PluginChild, "output" | "ended" | "running" | "record" | "kill">;

/** Stands for the process of a plugin that somebody else runs. Ending it only ends the connection. */
function borrowedProcess(): Process {
  let end = (_: string): void => {};
  const ended = new Promise<string>((resolve) => {
    end = resolve;
  });
  return { output: new LastOutput(), ended, running: true, record() {}, kill: () => end("was left running") };
}

function withOutput(statement: string, child: Process): string {
  const output = child.output.text();
  return output ? `${statement}. Its last output:\n\n${output.replace(/^/gm, "  ")}` : `${statement}.`;
}

/** A running plugin that takes calls. */
export class Connection {
  readonly version: ProtocolVersion;
  /** Whether this process has been asked for its schema. */
  askedForSchema = false;
  readonly #child: Process;
  readonly #borrowed: boolean;
  readonly #channel: Channel;
  readonly #grpc: ChannelModule;
  readonly #log: Log | undefined;
  readonly #subject: string;
  #closing: Promise<void> | undefined;

  private constructor(child: Process, channel: Channel, version: ProtocolVersion, grpc: ChannelModule, launch: Launch) {
    this.#log = openLog(launch.environment, launch.workingDirectory);
    this.#subject = `provider.${launch.type}`;
    this.#log?.write("INFO", this.#subject, `started ${launch.executable}, protocol ${version}`);
    this.#child = child;
    this.#borrowed = launch.attached !== undefined;
    this.#channel = channel;
    this.version = version;
    this.#grpc = grpc;
    // A plugin blocks on its own output unless somebody reads it.
    const record = (body: Uint8Array): void => child.record(StdioChunk.decode(body).data);
    if (!this.#borrowed) channel.follow("/plugin.GRPCStdio/StreamStdio", NO_BYTES, record).catch(() => {});
    void child.ended.then((ending) => {
      channel.close();
      this.#log?.write("INFO", this.#subject, `the plugin ${ending}`);
    });
  }

  static async open(launch: Launch): Promise<Connection> {
    credentials ??= selfSignedCredentials();
    if (launch.attached) {
      const grpc = await import("./channel.ts");
      return new Connection(
        borrowedProcess(),
        new grpc.Channel(launch.attached, credentials),
        launch.attached.version,
        grpc,
        launch,
      );
    }
    const child = new PluginChild(launch, credentials.cert);
    try {
      // TLS and HTTP/2 load while the plugin starts.
      const grpc = await import("./channel.ts");
      const greeting = await within(START_TIMEOUT_MS, child.greeting);
      if (greeting === undefined) {
        throw new Error(child.running ? "it did not answer within a minute" : `it ${await child.ended}`);
      }
      const handshake = parseHandshake(greeting);
      return new Connection(child, new grpc.Channel(handshake, credentials), handshake.version, grpc, launch);
    } catch (cause) {
      child.kill();
      await child.ended;
      throw new PluginFailure("start", withOutput(`did not start: ${messageOf(cause)}`, child));
    }
  }

  get usable(): boolean {
    return this.#child.running && !this.#closing;
  }

  /** Rejects with a PluginFailure. `type` is the resource type that the call is about, for the log. */
  send(call: NamedCall, body: Uint8Array, type?: string): Promise<Uint8Array> {
    return this.#attempt(call, type, () => this.#channel.call(pathOf(call, this.version), body));
  }

  /** The same for a call that is answered with a stream. */
  follow(call: NamedCall, body: Uint8Array, type: string, receive: (body: Uint8Array) => void): Promise<void> {
    return this.#attempt(call, type, () => this.#channel.follow(pathOf(call, this.version), body, receive));
  }

  async #attempt<T>(call: NamedCall, type: string | undefined, send: () => Promise<T>): Promise<T> {
    try {
      return await (this.#log?.timed(this.#subject, `${call.names[this.version]}${type ? ` ${type}` : ""}`, send) ??
        send());
    } catch (cause) {
      throw await this.#explain(cause, call.names[this.version]);
    }
  }

  async #explain(cause: unknown, name: string): Promise<PluginFailure> {
    if (cause instanceof this.#grpc.StatusError) {
      return cause.status === this.#grpc.UNIMPLEMENTED
        ? new PluginFailure("unimplemented", `does not support ${name}. A newer version of it may.`)
        : new PluginFailure("call", `failed in ${name}: ${cause.message}`);
    }
    const ending = await within(EXIT_TIMEOUT_MS, this.#child.ended);
    const statement = ending ? `${ending} during ${name}` : `stopped answering during ${name}: ${messageOf(cause)}`;
    return new PluginFailure("crash", withOutput(statement, this.#child));
  }

  /** Lets the plugin tidy up, briefly. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      if (this.#borrowed) return this.kill();
      // The plugin drops the connection as it stops, so the call has no answer worth waiting for.
      this.#channel.call("/plugin.GRPCController/Shutdown", NO_BYTES).then(
        () => this.#channel.close(),
        () => this.#channel.close(),
      );
      await within(EXIT_TIMEOUT_MS, this.#child.ended);
      await this.kill();
    })();
    return this.#closing;
  }

  async kill(): Promise<void> {
    this.#child.kill();
    await this.#child.ended;
  }
}
