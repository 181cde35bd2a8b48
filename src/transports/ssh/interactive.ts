import { spawn } from "node:child_process";
import { once } from "node:events";
import { ConnectError, type Connection, type ConnectOptions } from "../../engine/ports/transport.ts";
import type { Surroundings } from "../surroundings.ts";
import { Pool } from "./pool.ts";
import { ATTEMPT_MS, keepTrying } from "./retry.ts";
import { resolveRoute } from "./route.ts";

/**
 * Hands this terminal to a shell on the host, or to `command`, and resolves to its exit status. The login is the
 * same as for a run, with its bastions and pinned keys; the session is OpenSSH's, which knows how to drive a terminal.
 */
export async function openSession(
  connection: Connection,
  options: ConnectOptions,
  command: string | undefined,
  surroundings: Surroundings,
): Promise<number> {
  if (connection.type === "local") {
    const shell = command === undefined ? [surroundings.environment.SHELL || "/bin/sh"] : ["/bin/sh", "-c", command];
    return attach(shell, surroundings);
  }
  const pool = new Pool(surroundings);
  try {
    const hop = await resolveRoute({ connection, stock: options.stock, surroundings, config: pool.config });
    const site = pool.site({ ...hop, needsOpenSsh: true });
    const login = await keepTrying({ timeoutMs: connection.timeoutMs, limitMs: ATTEMPT_MS }, options, (attemptMs) =>
      pool.open(site, { key: options.knownKey, attemptMs }),
    );
    login.hold();
    if (!login.link.client) throw new ConnectError("settings", "a shell needs the OpenSSH client");
    const session = [hop.forwardAgent ? "-A" : "-a", "--", hop.alias, ...(command === undefined ? [] : [command])];
    return await attach([...login.link.client, ...session], surroundings);
  } finally {
    await pool.close();
  }
}

async function attach([program = "", ...args]: readonly string[], surroundings: Surroundings): Promise<number> {
  const child = spawn(program, args, {
    cwd: surroundings.workingDirectory,
    env: surroundings.environment,
    stdio: "inherit",
  });
  const end = (): void => void child.kill();
  process.on("SIGTERM", end);
  const [code] = await once(child, "exit").finally(() => process.off("SIGTERM", end));
  return code ?? 255;
}
