import type { Transport } from "../engine/ports/transport.ts";
import type { LocalMachine } from "./local/machine.ts";
import type { Pool } from "./ssh/pool.ts";
import type { Surroundings } from "./surroundings.ts";

/** Nothing is loaded or started until it is used: most plans need none of it. */
export function createTransport(surroundings: Surroundings): Transport {
  let local: Promise<LocalMachine> | undefined;
  let pool: Promise<Pool> | undefined;
  const thisMachine = (): Promise<LocalMachine> => {
    local ??= import("./local/machine.ts").then(({ LocalMachine }) => new LocalMachine(surroundings));
    return local;
  };
  return {
    async connect(connection, options) {
      const { shellHost } = await import("./shell/host.ts");
      if (connection.type === "local") return shellHost((await thisMachine()).with(connection));
      pool ??= import("./ssh/pool.ts").then(({ Pool }) => new Pool(surroundings));
      const { connectMachine } = await import("./ssh/machine.ts");
      return shellHost(await connectMachine(await pool, connection, options));
    },
    async runLocal(command) {
      const { runLocalCommand } = await import("./local/command.ts");
      return runLocalCommand(await thisMachine(), command);
    },
    async probe(probe, timeoutMs, signal, from) {
      const { tryProbe } = await import("./probe.ts");
      return tryProbe(probe, timeoutMs, signal, surroundings.environment, from);
    },
    async listen(dial, onFailure) {
      return (await import("./local-port.ts")).openLocalPort(dial, onFailure);
    },
    async close() {
      (await local)?.disconnect();
      await (await pool)?.close();
    },
  };
}
