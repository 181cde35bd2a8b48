import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import type { Connection, ConnectOptions, Host, Job } from "../../src/engine/ports/transport.ts";
import { createTransport } from "../../src/transports/transport.ts";
import { type HostOptions, type Hosts, startHosts } from "../rig/sshd.ts";

export const NEVER = new AbortController().signal;

export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "transport-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A transport for one test, with an empty HOME and no agent. */
export function transportIn(dir = scratch(), environment: Record<string, string> = {}) {
  const transport = createTransport({
    workingDirectory: dir,
    environment: { PATH: process.env.PATH, HOME: dir, ...environment },
  });
  onTestFinished(() => transport.close());
  const connect = (connection: Connection, options: Partial<ConnectOptions> = {}) =>
    transport.connect(connection, { stock: false, signal: NEVER, ...options });
  return { dir, transport, connect };
}

export async function hostsFor(count: number, options?: HostOptions) {
  const rig = await startHosts(count, options);
  onTestFinished(() => rig.stop());
  return rig;
}

export function connectionTo(rig: Hosts, overrides: Partial<Connection> = {}, index = 0): Connection {
  const { address: host, port } = rig.hosts[index];
  return { type: "ssh", host, port, user: rig.user, privateKey: rig.privateKey, timeoutMs: 60_000, ...overrides };
}

export function recorder() {
  const printed = { stdout: "", stderr: "" };
  const onOutput: Job["onOutput"] = (stream, chunk) => {
    printed[stream] += Buffer.from(chunk).toString("latin1");
    return undefined;
  };
  const text = () => ({
    stdout: Buffer.from(printed.stdout, "latin1").toString(),
    stderr: Buffer.from(printed.stderr, "latin1").toString(),
  });
  return { printed, onOutput, text };
}

export async function run(host: Host, inline: string[] | undefined, job: Partial<Job> = {}) {
  const { onOutput, text } = recorder();
  const commands = inline && ({ kind: "inline", commands: inline } as const);
  const defaults = { uploads: [], environment: new Map(), sudo: false, pty: false, reboot: false, signal: NEVER };
  const outcome = await host.run({ ...defaults, commands, onOutput, ...job });
  return { ...outcome, ...text() };
}

/** Lasts until the host is taken away. A run that expects a reboot outlives its connection, so `sleep` would stay. */
export const LINGER = 'while [ -d "$HOME" ]; do sleep 0.2; done';
/** Restarting sshd ends no command, as a reboot would. This one ends once there is a file `down`. */
export const UNTIL_DOWN = 'while [ -d "$HOME" ] && [ ! -e down ]; do sleep 0.05; done';

export const bytes = (text: string) => ({ bytes: Buffer.from(text) });

export const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
