import { connect as connectPlain } from "node:net";
import { connect as connectSecurely } from "node:tls";
import type { Credentials } from "./certificate.ts";
import type { Handshake } from "./handshake.ts";
import { decodeHeaders, encodeHeaders } from "./hpack.ts";
import { Http2Client } from "./http2.ts";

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

/** A gRPC message: a byte that says "not compressed", the length, then the body. */
export function frame(body: Uint8Array): Buffer {
  const framed = Buffer.allocUnsafe(PREFIX_BYTES + body.length);
  framed[0] = 0;
  framed.writeUInt32BE(body.length, 1);
  framed.set(body, PREFIX_BYTES);
  return framed;
}

function statusMessage(headers: ReadonlyMap<string, string>): string {
  const text = headers.get("grpc-message") ?? "";
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** As much gRPC as plugins need, straight on HTTP/2: a general client doubles the cost of a call. */
export class Channel {
  readonly #client: Http2Client;
  readonly #scheme: string;
  readonly #requestHeaders = new Map<string, Buffer>();
  /** Every successful answer has the same two blocks, at its start and its end. */
  readonly #recentHeaders: { block: Buffer; headers: ReadonlyMap<string, string> }[] = [];

  constructor({ address, certificate }: Handshake, credentials: Credentials) {
    this.#scheme = certificate ? "https" : "http";
    if (!certificate) {
      this.#client = new Http2Client(connectPlain(address).setNoDelay());
      this.#client.start();
      return;
    }
    // The announced certificate is pinned. Naming it as an authority would make Node parse all of its own first.
    const options = { ...address, ...credentials, ca: [], rejectUnauthorized: false, ALPNProtocols: ["h2"] };
    const socket = connectSecurely(options, () => {
      if (socket.getPeerX509Certificate()?.raw.equals(certificate)) this.#client.start();
      else this.#client.close(new Error("its certificate is not the one that it announced"));
    });
    this.#client = new Http2Client(socket.setNoDelay());
  }

  call(path: string, body: Uint8Array): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let succeeded = false;
      this.#client.request(this.#headersFor(path), frame(body), {
        headers: (block) => {
          const headers = this.#decode(block, chunks.length === 0 ? 0 : 1);
          const status = headers.get("grpc-status");
          if (status === "0") succeeded = true;
          else if (status !== undefined) reject(new StatusError(Number(status), statusMessage(headers)));
        },
        data: (chunk) => void chunks.push(chunk),
        end(failure) {
          const all = chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
          const whole = all.length >= PREFIX_BYTES && all.readUInt32BE(1) === all.length - PREFIX_BYTES;
          if (succeeded && whole) resolve(all.subarray(PREFIX_BYTES));
          else reject(failure ?? new Error("its answer was incomplete"));
        },
      });
    });
  }

  /** A call that is answered with a stream of messages. It settles when the stream ends. */
  follow(path: string, body: Uint8Array, receive: (body: Uint8Array) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      let pending: Buffer = Buffer.alloc(0);
      let succeeded = false;
      this.#client.request(this.#headersFor(path), frame(body), {
        headers(block) {
          const headers = decodeHeaders(block);
          const status = headers.get("grpc-status");
          if (status === "0") succeeded = true;
          else if (status !== undefined) reject(new StatusError(Number(status), statusMessage(headers)));
        },
        data(chunk) {
          pending = Buffer.concat([pending, chunk]);
          while (pending.length >= PREFIX_BYTES) {
            const end = PREFIX_BYTES + pending.readUInt32BE(1);
            if (pending.length < end) break;
            receive(pending.subarray(PREFIX_BYTES, end));
            pending = pending.subarray(end);
          }
        },
        end: (failure) => (succeeded ? resolve() : reject(failure ?? new Error("its answer was incomplete"))),
      });
    });
  }

  close(): void {
    this.#client.close();
  }

  #headersFor(path: string): Buffer {
    let block = this.#requestHeaders.get(path);
    if (!block) {
      const target = { ":method": "POST", ":scheme": this.#scheme, ":authority": "localhost", ":path": path };
      block = encodeHeaders({ ...target, "content-type": "application/grpc", te: "trailers" });
      this.#requestHeaders.set(path, block);
    }
    return block;
  }

  #decode(block: Buffer, slot: number): ReadonlyMap<string, string> {
    const recent = this.#recentHeaders[slot];
    if (recent?.block.equals(block)) return recent.headers;
    const headers = decodeHeaders(block);
    this.#recentHeaders[slot] = { block, headers };
    return headers;
  }
}
