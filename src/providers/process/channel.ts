import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from "node:http2";
import { connect as connectPlain } from "node:net";
import { connect as connectSecurely } from "node:tls";
import { type Credentials, certificatePem } from "./certificate.ts";
import type { Handshake } from "./handshake.ts";

export const UNIMPLEMENTED = 12;

/** The plugin answered, with a gRPC status other than OK. */
export class StatusError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const PREFIX_BYTES = 5;
const WINDOW_BYTES = 64 * 1024 * 1024;

/** A gRPC message: a byte that says "not compressed", the length, then the body. */
export function frame(body: Uint8Array): Buffer {
  const framed = Buffer.allocUnsafe(PREFIX_BYTES + body.length);
  framed[0] = 0;
  framed.writeUInt32BE(body.length, 1);
  framed.set(body, PREFIX_BYTES);
  return framed;
}

function headersFor(path: string): Record<string, string> {
  return { ":method": "POST", ":path": path, "content-type": "application/grpc", te: "trailers" };
}

function statusMessage(headers: IncomingHttpHeaders): string {
  const text = String(headers["grpc-message"] ?? "");
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** As much gRPC as plugins need, straight on HTTP/2: a general client doubles the cost of a call. */
export class Channel {
  readonly #session: ClientHttp2Session;

  constructor({ address, certificate }: Handshake, credentials: Credentials) {
    const socket = certificate
      ? connectSecurely({
          ...address,
          ...credentials,
          ca: certificatePem(certificate),
          servername: "localhost",
          ALPNProtocols: ["h2"],
        })
      : connectPlain(address);
    this.#session = connect(certificate ? "https://localhost" : "http://localhost", {
      createConnection: () => socket,
      maxSessionMemory: 1024,
      settings: { initialWindowSize: WINDOW_BYTES, enablePush: false },
    });
    this.#session.once("connect", () => {
      if (!this.#session.destroyed) this.#session.setLocalWindowSize(WINDOW_BYTES);
    });
    // Each call in flight reports the failure itself.
    this.#session.on("error", () => {});
  }

  call(path: string, body: Uint8Array): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      const stream = this.#session.request(headersFor(path));
      const chunks: Buffer[] = [];
      const finish = (headers: IncomingHttpHeaders): void => {
        const status = headers["grpc-status"];
        if (status === undefined) return;
        if (status === "0") succeeded = true;
        else reject(new StatusError(Number(status), statusMessage(headers)));
      };
      let succeeded = false;
      stream.on("response", finish);
      stream.on("trailers", finish);
      stream.on("data", (chunk: Buffer) => chunks.push(chunk));
      stream.on("error", reject);
      stream.on("close", () => {
        const all = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
        const whole = all.length >= PREFIX_BYTES && all.readUInt32BE(1) === all.length - PREFIX_BYTES;
        if (succeeded && whole) resolve(all.subarray(PREFIX_BYTES));
        else reject(new Error("the connection closed before the answer came"));
      });
      stream.end(frame(body));
    });
  }

  /** Reads a stream of messages for as long as it lasts. */
  follow(path: string, receive: (body: Uint8Array) => void): void {
    const stream = this.#session.request(headersFor(path));
    let pending: Buffer = Buffer.alloc(0);
    stream.on("error", () => {});
    stream.on("data", (chunk: Buffer) => {
      pending = Buffer.concat([pending, chunk]);
      while (pending.length >= PREFIX_BYTES) {
        const end = PREFIX_BYTES + pending.readUInt32BE(1);
        if (pending.length < end) break;
        receive(pending.subarray(PREFIX_BYTES, end));
        pending = pending.subarray(end);
      }
    });
    stream.end(frame(new Uint8Array(0)));
  }

  close(): void {
    this.#session.destroy();
  }
}
