import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream, type Settings } from "node:http2";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Channel, frame } from "../../src/providers/process/channel.ts";

type Handler = (stream: ServerHttp2Stream, body: Buffer, headers: IncomingHttpHeaders) => void;

function answer(stream: ServerHttp2Stream, body: Uint8Array) {
  stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": 0 }));
  stream.end(frame(body));
}

/** A channel to Node's own HTTP/2 server. */
async function serving(handle: Handler, settings: Settings = {}, paddingStrategy = 0) {
  const server = createServer({ settings, paddingStrategy, maxSessionMemory: 500 }).listen(0, "127.0.0.1");
  server.on("stream", (stream, headers) => {
    const chunks: Buffer[] = [];
    stream.on("error", () => {});
    stream.on("data", (chunk) => chunks.push(chunk));
    stream.on("end", () => handle(stream, Buffer.concat(chunks).subarray(5), headers));
  });
  await once(server, "listening");
  const address = { host: "127.0.0.1", port: (server.address() as AddressInfo).port };
  const channel = new Channel({ version: 6, address, certificate: undefined }, { key: "", cert: "" });
  onTestFinished(() => {
    channel.close();
    server.close();
  });
  return channel;
}

test.each([0, 2])("calls of any size keep their own answers, with padding strategy %i", async (padding) => {
  const channel = await serving(answer, {}, padding);
  const bodies = [0, 1, 16_379, 16_380, 65_535, 1_000_000, 7].map((size) => randomBytes(size));
  const answers = await Promise.all(bodies.map((body) => channel.call("/echo", body)));
  expect(answers.map((bytes, at) => bodies[at].equals(bytes))).toEqual(bodies.map(() => true));
});

test("an answer may be larger than the window", async () => {
  const channel = await serving((stream) => answer(stream, Buffer.alloc(70e6)));
  expect((await channel.call("/large", Buffer.alloc(0))).length).toBe(70e6);
});

test("calls beyond the server's limits wait their turn", async () => {
  const channel = await serving(answer, { maxConcurrentStreams: 2, initialWindowSize: 100 });
  await channel.call("/echo", Buffer.alloc(1));
  const texts = Array.from({ length: 20 }, (_, n) => `${n}`.repeat(500));
  const answers = await Promise.all(texts.map((text) => channel.call("/echo", Buffer.from(text))));
  expect(answers.map(String)).toEqual(texts);
});

test("a status keeps its message, whatever its characters and length", async () => {
  const channel = await serving((stream, body) =>
    stream.respond({ ":status": 200, "grpc-status": 13, "grpc-message": body.toString() }, { endStream: true }),
  );
  const printable = String.fromCharCode(...Array.from({ length: 95 }, (_, n) => n + 32));
  // The common letters make it worth compressing.
  for (const message of ["é", `a${printable}é${"e".repeat(400)}`, "long".repeat(10_000)]) {
    const sent = Buffer.from(message.replace(/[%é]/g, encodeURIComponent));
    await expect(channel.call("/fail", sent)).rejects.toMatchObject({ status: 13, message });
  }
});

test("a reset fails one call, and a closed connection all of them", async () => {
  const channel = await serving((stream, body, headers) => {
    if (headers[":path"] === "/reset") stream.destroy(new Error("no"));
    else if (headers[":path"] === "/close") stream.session?.destroy();
    else if (headers[":path"] === "/ping") stream.session?.ping(() => answer(stream, body));
  });
  const body = Buffer.from("x");
  const silent = channel.call("/silent", body).catch((cause) => cause);
  await expect(channel.call("/reset", body)).rejects.toThrow("dropped the call");
  for (const _ of [1, 2]) expect(String(await channel.call("/ping", body))).toBe("x");
  await expect(channel.call("/close", body)).rejects.toThrow();
  expect(await silent).toBeInstanceOf(Error);
  await expect(channel.call("/ping", body)).rejects.toThrow();
});
