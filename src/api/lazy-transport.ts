import type { Transport } from "../engine/ports/transport.ts";
import type { Place } from "./place.ts";

/** Most plans run nothing, and should not pay for loading the code that would. */
export function lazyTransport(place: Place): Transport {
  let loading: Promise<Transport> | undefined;
  const real = (): Promise<Transport> =>
    (loading ??= import("../transports/transport.ts").then(({ createTransport }) => createTransport(place)));
  return {
    connect: async (connection, options) => (await real()).connect(connection, options),
    runLocal: async (command) => (await real()).runLocal(command),
    probe: async (probe, timeoutMs, signal) => (await real()).probe(probe, timeoutMs, signal),
    close: async () => (await loading)?.close(),
  };
}
