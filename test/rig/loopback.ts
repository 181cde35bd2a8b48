import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect, type Server, type Socket } from "node:net";
import { devNull } from "node:os";

/** Starts a server on loopback. `stop` also ends its connections. */
export async function onLoopback(server: Server) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    port,
    host: `127.0.0.1:${port}`,
    stop() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}

/** A proxy that leads every tunnel to a port of loopback, whatever host is asked for. */
export async function startTunnels(portFor: (host: string) => number) {
  const asked: string[] = [];
  const proxy = createServer((_, response) => response.writeHead(403).end()).on("connect", (request, client) => {
    asked.push(request.url ?? "");
    const upstream = connect(portFor(request.url ?? ""), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client.on("close", () => upstream.destroy());
    client.pipe(upstream.on("error", () => client.destroy())).pipe(client);
  });
  const { host, stop } = await onLoopback(proxy);
  const env = { HTTPS_PROXY: `http://${host}`, HTTP_PROXY: `http://${host}`, NO_PROXY: undefined, no_proxy: undefined };
  return { asked, env, stop };
}

/** Takes away this machine's cloud credentials, authorities and proxies, and turns AWS's metadata service off. */
export function withoutClouds() {
  const ours =
    /^(AWS_|GOOGLE_|GCE_|GCLOUD_|CLOUDSDK_|ARM_|AZURE_|MSI_|IDENTITY_|IMDS_|ACTIONS_ID_|SYSTEM_|SSL_CERT_)|_proxy$/i;
  return {
    ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (ours.test(name) ? [[name, undefined]] : []))),
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    STORAGE_EMULATOR_HOST: undefined,
  };
}
