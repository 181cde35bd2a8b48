import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { messageOf } from "../diagnostics/diagnostic.ts";
import type { LocalPort } from "../engine/ports/transport.ts";

const LOOPBACK = "127.0.0.1";

/** The near end of a tunnel. */
export async function openLocalPort(
  dial: () => Promise<Duplex>,
  onFailure: (reason: string) => void,
): Promise<LocalPort> {
  const clients = new Set<Socket>();
  // Each direction ends by itself: a client may finish sending and then wait for the answer.
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const fail = (error: unknown): void => {
      if (client.destroyed) return;
      onFailure(messageOf(error));
      client.resetAndDestroy();
    };
    clients.add(client);
    client.on("error", () => {}).on("close", () => clients.delete(client));
    dial().then((remote) => join(client, remote.on("error", fail)), fail);
  });
  await once(server.listen(0, LOOPBACK), "listening");
  return {
    host: LOOPBACK,
    port: (server.address() as AddressInfo).port,
    async close() {
      for (const client of clients) client.destroy();
      await once(server.close(), "close");
    },
  };
}

function join(client: Socket, remote: Duplex): void {
  // An SSH channel closes only once it has been read to its end.
  const dropRemote = (): void => void remote.unpipe(client).resume().destroy();
  if (client.destroyed) dropRemote();
  else client.on("close", dropRemote).pipe(remote).pipe(client);
  remote.on("close", () => client.unpipe(remote).resume().destroySoon());
}
