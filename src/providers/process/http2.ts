// The client's half of HTTP/2 (RFC 9113), for one local peer. node:http2 makes a stream object of every request,
// which costs more than all else that is done for a small resource.
import type { Duplex } from "node:stream";

export interface Exchange {
  /** A complete header block, still compressed. */
  headers(block: Buffer): void;
  data(chunk: Buffer): void;
  /** The last call, with a failure if the response was cut short. */
  end(failure?: Error): void;
}

interface Stream {
  readonly exchange: Exchange;
  readonly headers: Buffer;
  unsent: Buffer;
  window: number;
  /** Bytes received since the peer was last given room for more. */
  received: number;
}

const FRAME = { data: 0, headers: 1, reset: 3, settings: 4, ping: 6, window: 8, continuation: 9 };
const FLAG = { endStream: 1, ack: 1, endHeaders: 4, padded: 8, priority: 32 };
const SETTING = { headerTableSize: 1, enablePush: 2, maxStreams: 3, initialWindow: 4 };
const PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const HEAD_BYTES = 9;
/** What every peer must accept. */
const FRAME_BYTES = 16_384;
const DEFAULT_WINDOW = 65_535;
const OUR_WINDOW = 64 * 1024 * 1024;
/** Go's server pings after each request to size its buffers. The answer waits this long for a write to share. */
const PING_DELAY_MS = 50;
const EMPTY: Buffer = Buffer.alloc(0);

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const setting = (id: number, value: number): Buffer => Buffer.concat([Buffer.from([0, id]), uint32(value)]);

export class Http2Client {
  readonly #socket: Duplex;
  readonly #streams = new Map<number, Stream>();
  /** Requests beyond the number that the peer takes at once. */
  readonly #waiting: Stream[] = [];
  /** Streams with some of their request still to send. */
  readonly #sending = new Map<number, Stream>();
  readonly #peer = { maxStreams: Number.POSITIVE_INFINITY, initialWindow: DEFAULT_WINDOW, window: DEFAULT_WINDOW };
  #outgoing: Buffer[] = [Buffer.from(PREFACE)];
  #started = false;
  #flushDue = false;
  #pingTimer: NodeJS.Timeout | undefined;
  #incoming = EMPTY;
  #headerStart: { block: Buffer; flags: number } | undefined;
  #received = 0;
  #nextId = 1;
  #failure: Error | undefined;

  constructor(socket: Duplex) {
    this.#socket = socket;
    socket.on("data", (chunk: Buffer) => {
      try {
        this.#read(chunk);
      } catch (cause) {
        this.close(cause as Error);
      }
    });
    socket.on("error", (cause) => this.close(cause));
    socket.on("close", () => this.close());
    const settings = [
      setting(SETTING.headerTableSize, 0),
      setting(SETTING.enablePush, 0),
      setting(SETTING.initialWindow, OUR_WINDOW),
    ];
    this.#send(FRAME.settings, 0, 0, Buffer.concat(settings));
    this.#send(FRAME.window, 0, 0, uint32(OUR_WINDOW - DEFAULT_WINDOW));
  }

  /** Nothing is written before this, so the caller can first check who the peer is. */
  start(): void {
    this.#started = true;
    this.#flush();
  }

  /** `headers` is an encoded block that fits in a frame, and `body` is not empty. */
  request(headers: Buffer, body: Buffer, exchange: Exchange): void {
    if (this.#failure) {
      exchange.end(this.#failure);
      return;
    }
    this.#waiting.push({ exchange, headers, unsent: body, window: 0, received: 0 });
    this.#proceed();
  }

  close(failure = new Error("the connection closed before the answer came")): void {
    this.#failure ??= failure;
    this.#socket.destroy();
    const open = [...this.#streams.values(), ...this.#waiting.splice(0)];
    this.#streams.clear();
    this.#sending.clear();
    for (const { exchange } of open) exchange.end(this.#failure);
  }

  /** Sends as much as the peer has room for. */
  #proceed(): void {
    const peer = this.#peer;
    while (this.#streams.size < peer.maxStreams) {
      const stream = this.#waiting.shift();
      if (!stream) break;
      stream.window = peer.initialWindow;
      this.#streams.set(this.#nextId, stream);
      this.#sending.set(this.#nextId, stream);
      this.#send(FRAME.headers, FLAG.endHeaders, this.#nextId, stream.headers);
      this.#nextId += 2;
    }
    for (const [id, stream] of this.#sending) {
      for (;;) {
        const size = Math.min(stream.unsent.length, stream.window, peer.window, FRAME_BYTES);
        if (size <= 0) break;
        const last = size === stream.unsent.length;
        this.#send(FRAME.data, last ? FLAG.endStream : 0, id, last ? stream.unsent : stream.unsent.subarray(0, size));
        stream.unsent = last ? EMPTY : stream.unsent.subarray(size);
        stream.window -= size;
        peer.window -= size;
        if (last) this.#sending.delete(id);
      }
    }
  }

  #queue(type: number, flags: number, id: number, payload: Buffer): void {
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    head.writeUInt32BE(payload.length * 256 + type, 0);
    head[4] = flags;
    head.writeUInt32BE(id, 5);
    this.#outgoing.push(head, payload);
  }

  /** All that one turn of the event loop sends goes in one write. */
  #send(type: number, flags: number, id: number, payload: Buffer): void {
    this.#queue(type, flags, id, payload);
    if (this.#flushDue) return;
    this.#flushDue = true;
    setImmediate(() => this.#flush());
  }

  #flush(): void {
    if (!this.#started) return;
    if (!this.#failure && this.#outgoing.length > 0) this.#socket.write(Buffer.concat(this.#outgoing));
    this.#outgoing = [];
    this.#flushDue = false;
  }

  #read(chunk: Buffer): void {
    const bytes = this.#incoming.length > 0 ? Buffer.concat([this.#incoming, chunk]) : chunk;
    let at = 0;
    while (at + HEAD_BYTES <= bytes.length) {
      const word = bytes.readUInt32BE(at);
      const end = at + HEAD_BYTES + (word >>> 8);
      if (end > bytes.length) break;
      const id = bytes.readUInt32BE(at + 5) & 0x7fffffff;
      this.#receive(word & 0xff, bytes[at + 4] ?? 0, id, bytes.subarray(at + HEAD_BYTES, end));
      at = end;
    }
    this.#incoming = at === bytes.length ? EMPTY : bytes.subarray(at);
    this.#proceed();
  }

  /** A peer that is going away finishes or resets each stream, or closes the socket, so GOAWAY needs no case. */
  #receive(type: number, flags: number, id: number, payload: Buffer): void {
    const stream = this.#streams.get(id);
    if (type === FRAME.data) {
      stream?.exchange.data(unpadded(payload, flags));
      this.#makeRoom(id, stream, payload.length);
      if (flags & FLAG.endStream) this.#finish(id);
    } else if (type === FRAME.headers || type === FRAME.continuation) {
      const start = this.#headerStart;
      const whole = start
        ? { block: Buffer.concat([start.block, payload]), flags: start.flags }
        : { block: unpadded(payload, flags, flags & FLAG.priority ? 5 : 0), flags };
      this.#headerStart = flags & FLAG.endHeaders ? undefined : whole;
      if (this.#headerStart) return;
      stream?.exchange.headers(whole.block);
      if (whole.flags & FLAG.endStream) this.#finish(id);
    } else if (type === FRAME.window) {
      const target = id === 0 ? this.#peer : stream;
      if (target) target.window += payload.readUInt32BE(0) & 0x7fffffff;
    } else if (type === FRAME.ping && !(flags & FLAG.ack)) {
      this.#queue(FRAME.ping, FLAG.ack, 0, payload);
      this.#pingTimer = this.#pingTimer?.refresh() ?? setTimeout(() => this.#flush(), PING_DELAY_MS).unref();
    } else if (type === FRAME.settings && !(flags & FLAG.ack)) {
      this.#adopt(payload);
    } else if (type === FRAME.reset) {
      this.#finish(id, new Error(`it dropped the call with HTTP/2 error ${payload.readUInt32BE(0)}`));
    }
  }

  #adopt(settings: Buffer): void {
    for (let at = 0; at < settings.length; at += 6) {
      const [id, value] = [settings.readUInt16BE(at), settings.readUInt32BE(at + 2)];
      if (id === SETTING.maxStreams) this.#peer.maxStreams = value;
      if (id !== SETTING.initialWindow) continue;
      for (const stream of this.#streams.values()) stream.window += value - this.#peer.initialWindow;
      this.#peer.initialWindow = value;
    }
    this.#send(FRAME.settings, FLAG.ack, 0, EMPTY);
  }

  #makeRoom(id: number, stream: Stream | undefined, size: number): void {
    this.#received += size;
    if (this.#received >= OUR_WINDOW / 2) {
      this.#send(FRAME.window, 0, 0, uint32(this.#received));
      this.#received = 0;
    }
    if (!stream) return;
    stream.received += size;
    if (stream.received >= OUR_WINDOW / 2) {
      this.#send(FRAME.window, 0, id, uint32(stream.received));
      stream.received = 0;
    }
  }

  #finish(id: number, failure?: Error): void {
    const stream = this.#streams.get(id);
    this.#streams.delete(id);
    // An answer may come before the whole request has gone, and the peer would keep the stream open for the rest.
    if (this.#sending.delete(id) && !failure) this.#send(FRAME.reset, 0, id, uint32(0));
    stream?.exchange.end(failure);
  }
}

function unpadded(payload: Buffer, flags: number, skip = 0): Buffer {
  if (flags & FLAG.padded) return payload.subarray(1 + skip, payload.length - payload.readUInt8(0));
  return skip > 0 ? payload.subarray(skip) : payload;
}
