import { spawn } from "node:child_process";
import { connect, isIP, type Socket } from "node:net";
import { Duplex } from "node:stream";
import { ConnectError } from "../../engine/ports/transport.ts";
import { allowSlowConnections } from "../../network/dual-stack.ts";
import { onAbort } from "../deadline.ts";
import { complaint } from "../shell/failures.ts";
import type { Surroundings } from "../surroundings.ts";
import { ProgramFailed } from "./link.ts";
import { addressOf } from "./route.ts";

export type Target = { readonly host: string; readonly port: number };

const CAUSES = new Map([
  ["ECONNREFUSED", "connection refused"],
  ["ECONNRESET", "connection reset"],
  ["EHOSTUNREACH", "no route to host"],
  ["ENETUNREACH", "the network is unreachable"],
  ["ENOTFOUND", "no such host"],
  ["EAI_AGAIN", "the name could not be looked up"],
  ["ETIMEDOUT", "no answer"],
]);

/** Aborting `signal` destroys the socket, whether it has connected or not. */
export function dialTcp(target: Target, signal: AbortSignal): Promise<Socket> {
  allowSlowConnections();
  // Nagle's algorithm would add 40 ms to most exchanges.
  return connected(connect({ host: target.host, port: target.port, noDelay: true }), "connect", target, signal);
}

function connected(socket: Socket, event: string, target: Target, signal: AbortSignal): Promise<Socket> {
  onAbort(signal, () => socket.destroy(new Error("no answer")));
  return new Promise((resolve, reject) => {
    socket.once(event, () => resolve(socket));
    socket.on("error", (error: NodeJS.ErrnoException) =>
      reject(new ConnectError("unreachable", `${addressOf(target)}: ${CAUSES.get(error.code ?? "") ?? error.message}`)),
    );
  });
}

/** A program's input and output as one stream, which fails with what the program complained of. */
export function dialProgram(
  [program = "", ...args]: readonly string[],
  name: string,
  { environment, workingDirectory }: Surroundings,
): Duplex {
  const child = spawn(program, args, { cwd: workingDirectory, env: environment, detached: true });
  let errors = "";
  let hasEnded = false;
  child.stderr.on("data", (chunk) => {
    errors = (errors + chunk).slice(-1000);
  });
  const stream = new Duplex({
    read: () => void child.stdout.resume(),
    write: (chunk, _, done) => void child.stdin.write(chunk, () => done()),
    final: (done) => void child.stdin.end(() => done()),
    destroy(error, done) {
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      if (!hasEnded) hangUp(child.pid);
      done(error);
    },
  });
  child.stdout.on("data", (chunk) => stream.push(chunk) || child.stdout.pause());
  for (const emitter of [child.stdin, stream]) emitter.on("error", () => {});
  child.on("error", (error) => stream.destroy(error));
  child.on("close", (code) => {
    hasEnded = true;
    if (code) stream.destroy(new ProgramFailed(`${name} failed: ${complaint(errors)}`, code));
    else stream.push(null);
  });
  return stream;
}

/** The whole group, since a tunnel is often the child of a wrapper. */
function hangUp(leader: number | undefined): void {
  try {
    if (leader !== undefined) process.kill(-leader, "SIGHUP");
  } catch {
    // It has just ended.
  }
}

export async function dialTls(server: Target, signal: AbortSignal, { environment }: Surroundings): Promise<Socket> {
  const tls = await import("node:tls");
  const { tlsOptions } = await import("../../network/trust.ts");
  allowSlowConnections();
  const socket = tls.connect({
    ...server,
    ...tlsOptions(environment),
    ...(isIP(server.host) ? {} : { servername: server.host }),
  });
  return connected(socket.setNoDelay(true), "secureConnect", server, signal);
}
