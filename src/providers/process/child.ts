import { type ChildProcess, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { writePluginLines } from "../../log/log.ts";
import { pluginCommand } from "./command.ts";
import { type Environment, type Handshake, loggingWanted, pluginEnvironment } from "./handshake.ts";
import { LastOutput } from "./last-output.ts";
import { makeSocketDirectory } from "./socket-directory.ts";
import { startWatchdog } from "./watchdog.ts";

export interface Launch {
  readonly executable: string;
  /** Set for a plugin that somebody else runs. It is then neither started nor stopped. */
  readonly attached?: Handshake | undefined;
  /** The provider's short name, such as "aws". */
  readonly type: string;
  readonly workingDirectory: string;
  readonly environment: Environment;
}

const LONGEST_GREETING = 64 * 1024;
/** How long to wait for the last output, when something that the plugin started keeps its pipes open. */
const PIPE_GRACE_MS = 200;

/** A plugin as an operating system process. */
export class PluginChild {
  readonly output = new LastOutput();
  /** Undefined if it ends without printing a line. */
  readonly greeting: Promise<string | undefined>;
  /** How it ended, as in "exited with status 2". */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #launch: Launch;
  /** Whether it leads a process group, which is then ended as a whole. */
  readonly #detached: boolean;
  #unlogged: Buffer = Buffer.alloc(0);

  constructor(launch: Launch, certificate: string) {
    const socketDirectory = makeSocketDirectory();
    const watchdog = startWatchdog(socketDirectory);
    const cleanUp = (): void => {
      this.#passOn(this.#unlogged);
      watchdog.release();
      rmSync(socketDirectory, { recursive: true, force: true });
    };
    this.#launch = launch;
    const { program, args, detached } = pluginCommand(launch.executable);
    this.#detached = detached;
    try {
      this.#child = spawn(program, args, {
        cwd: launch.workingDirectory,
        env: pluginEnvironment(launch.environment, { type: launch.type, certificate, socketDirectory }),
        detached,
        stdio: ["ignore", "pipe", "pipe"],
      });
    } catch (cause) {
      cleanUp();
      throw cause;
    }
    if (this.#child.pid !== undefined) watchdog.guard(this.#killTarget(this.#child.pid));
    this.#child.stderr?.on("data", (chunk: Buffer) => this.record(chunk));
    this.ended = this.#watchEnd().finally(cleanUp);
    this.greeting = Promise.race([this.#firstLine(), this.ended.then(() => undefined)]);
  }

  get running(): boolean {
    return this.#child.pid !== undefined && this.#child.exitCode === null && this.#child.signalCode === null;
  }

  record(chunk: Uint8Array): void {
    this.output.push(chunk);
    if (!loggingWanted(this.#launch.environment)) return;
    // Secrets are masked a whole line at a time.
    const pending = Buffer.concat([this.#unlogged, chunk]);
    const end = pending.lastIndexOf("\n") + 1;
    this.#unlogged = pending.subarray(end);
    this.#passOn(pending.subarray(0, end));
  }

  #passOn(lines: Buffer): void {
    const { environment, workingDirectory } = this.#launch;
    if (lines.length > 0) writePluginLines(lines.toString(), environment, workingDirectory);
  }

  /** Ends the plugin, and its process group if it has one. */
  kill(): void {
    const { pid } = this.#child;
    if (pid === undefined || !this.running) return;
    try {
      process.kill(this.#killTarget(pid), "SIGKILL");
    } catch {
      this.#child.kill("SIGKILL");
    }
  }

  #killTarget(pid: number): number {
    return this.#detached ? -pid : pid;
  }

  #watchEnd(): Promise<string> {
    const child = this.#child;
    return new Promise((done) => {
      child.on("error", (cause) => done(`could not be run (${cause.message})`));
      child.on("exit", (code, signal) => {
        const timer = setTimeout(() => {
          child.stdout?.destroy();
          child.stderr?.destroy();
        }, PIPE_GRACE_MS);
        child.on("close", () => {
          clearTimeout(timer);
          done(signal ? `was ended by ${signal}` : `exited with status ${code}`);
        });
      });
    });
  }

  #firstLine(): Promise<string> {
    return new Promise((done) => {
      let start: string | undefined = "";
      this.#child.stdout?.on("data", (chunk: Buffer) => {
        if (start === undefined) return this.record(chunk);
        start += chunk.toString();
        const end = start.indexOf("\n");
        if (end < 0 && start.length < LONGEST_GREETING) return;
        done(end < 0 ? start : start.slice(0, end));
        this.record(Buffer.from(start.slice(end + 1)));
        start = undefined;
      });
    });
  }
}
