// The fake plugin's process: the handshake, and a gRPC server with mutual TLS if the client asks for it.
import { randomBytes, X509Certificate } from "node:crypto";
import { createSecureServer, createServer, type ServerHttp2Stream } from "node:http2";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { selfSignedCredentials } from "../../../src/providers/process/certificate.ts";
import { frame, UNIMPLEMENTED } from "../../../src/providers/process/channel.ts";
import { CALLS, pathOf } from "../../../src/providers/protocol/calls.ts";
import { StdioChunk } from "../../../src/providers/protocol/messages.ts";
import { handlers, record, settings } from "./provider.ts";

if (settings().start === "exit") {
  console.error("the fake plugin refuses to start");
  process.exit(3);
}
if (settings().start === "chatter") console.log("Usage: something else");

// As every real plugin does.
process.on("SIGINT", () => {});

const version = settings().protocol ?? 6;
const credentials = selfSignedCredentials();
const ca = process.env.PLUGIN_CLIENT_CERT;
const server = ca ? createSecureServer({ ...credentials, ca, requestCert: true }) : createServer();

function answer(stream: ServerHttp2Stream, body: Uint8Array | undefined) {
  if (stream.destroyed) return;
  const headers = { ":status": 200, "content-type": "application/grpc" };
  if (!body) return stream.respond({ ...headers, "grpc-status": UNIMPLEMENTED }, { endStream: true });
  stream.respond(headers, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": 0 }));
  stream.end(frame(body));
}

server.on("stream", (stream, { ":path": path }) => {
  const chunks: Buffer[] = [];
  stream.on("error", () => {});
  stream.on("data", (chunk) => chunks.push(chunk));
  stream.on("end", async () => {
    if (path === "/plugin.GRPCController/Shutdown") process.exit(0);
    if (path === "/plugin.GRPCStdio/StreamStdio") {
      return answer(stream, StdioChunk.encode({ channel: 1, data: Buffer.from("the fake plugin is up\n") }));
    }
    const [name, call] = Object.entries(CALLS).find(([, call]) => pathOf(call, version) === path) ?? [];
    if (!call || !handlers[name]) return answer(stream, undefined);
    record(name);
    const response = await handlers[name](call.request.decode(Buffer.concat(chunks).subarray(5)));
    answer(stream, call.response.encode(response));
  });
});

// The stock tools name no folder, and leave the socket behind for a later process with the same id to trip over.
const folder = process.env.PLUGIN_UNIX_SOCKET_DIR ?? process.env.STEMFORM_TEST_FOLDER ?? tmpdir();
const socket = join(folder, `fake-${randomBytes(6).toString("hex")}.sock`);
server.listen(socket, () => {
  record("start");
  const announced = settings().start === "wrong certificate" ? selfSignedCredentials() : credentials;
  const certificate = new X509Certificate(announced.cert).raw.toString("base64").replace(/=+$/, "");
  console.log(`1|${version}|unix|${socket}|grpc|${ca ? certificate : ""}`);
});
