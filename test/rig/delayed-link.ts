import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export interface DelayedLink {
  readonly port: number;
  /** The longest chain of messages and answers since the last call, over all connections, TCP's handshakes included. */
  takeRoundTrips(): number;
  stop(): Promise<void>;
}

/**
 * A relay to a port of loopback, which listens on the same address and holds everything back by half a round trip each
 * way. It limits no bandwidth and loses nothing.
 */
export async function delayedLink(
  target: { address: string; port: number },
  roundTripMs: number,
  listenOn = 0,
): Promise<DelayedLink> {
  const sockets = new Set<Socket>();
  /** How many crossings, one after another, have led to what each side has received. */
  const crossings = { client: 0, server: 0 };

  const cross = (to: keyof typeof crossings, arrive: () => void): void => {
    const count = crossings[to === "client" ? "server" : "client"] + 1;
    // Timers of one length fire in the order in which they were set.
    setTimeout(() => {
      crossings[to] = Math.max(crossings[to], count);
      arrive();
    }, roundTripMs / 2);
  };
  const relay = (from: Socket, to: Socket, side: keyof typeof crossings): void => {
    from.on("data", (chunk) => cross(side, () => to.write(chunk)));
    from.on("end", () => setTimeout(() => to.end(), roundTripMs / 2));
    from.on("close", () => setTimeout(() => to.destroySoon(), roundTripMs / 2));
  };
  const track = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  };
  const open = (client: Socket): void => {
    if (client.destroyed) return;
    const server = track(connect({ host: target.address, port: target.port, noDelay: true, allowHalfOpen: true }));
    relay(client, server, "server");
    // The server learns of the connection from the third packet of the handshake.
    cross("server", () => relay(server, client, "client"));
  };

  const listener = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    track(client);
    cross("server", () => cross("client", () => open(client)));
  });
  await once(listener.listen(listenOn, target.address), "listening");
  return {
    port: (listener.address() as AddressInfo).port,
    takeRoundTrips() {
      const roundTrips = Math.ceil(crossings.client / 2);
      Object.assign(crossings, { client: 0, server: 0 });
      return roundTrips;
    },
    async stop() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => listener.close(resolve));
    },
  };
}
