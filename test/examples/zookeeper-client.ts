import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";

const int = (value: number) => Buffer.from(new Int32Array([value]).buffer).reverse();
const string = (value: string) => Buffer.concat([int(Buffer.byteLength(value)), Buffer.from(value)]);
const CREATE = 1;
const CHILDREN = 8;
const SYNC = 9;
const CLOSE = -11;

/** Just enough of ZooKeeper's protocol to make nodes and list them. Any trouble rejects. */
export async function openSession(host: string, port: number) {
  const socket = connect({ host, port, noDelay: true }).setTimeout(10_000, () =>
    socket.destroy(new Error("no answer")),
  );
  const chunks = socket[Symbol.asyncIterator]();
  let received = Buffer.alloc(0);
  async function exchange(...parts: Buffer[]) {
    const message = Buffer.concat(parts);
    socket.write(Buffer.concat([int(message.length), message]));
    while (received.length < 4 || received.length < 4 + received.readInt32BE(0)) {
      const { done, value } = await chunks.next();
      if (done) throw new Error("closed");
      received = Buffer.concat([received, value]);
    }
    const reply = received.subarray(4, 4 + received.readInt32BE(0));
    received = received.subarray(4 + reply.length);
    return reply;
  }
  let calls = 0;
  async function call(operation: number, ...parts: Buffer[]) {
    const reply = await exchange(int(++calls), int(operation), ...parts);
    if (reply.readInt32BE(12) !== 0) throw new Error(`error ${reply.readInt32BE(12)}`);
    return reply.subarray(16);
  }
  await exchange(int(0), Buffer.alloc(8), int(10_000), Buffer.alloc(8), int(16), Buffer.alloc(16));
  return {
    create: (path: string) =>
      call(CREATE, string(path), string(""), int(1), int(31), string("world"), string("anyone"), int(0)),
    async children(path: string) {
      await call(SYNC, string(path));
      const reply = await call(CHILDREN, string(path), Buffer.alloc(1));
      let at = 4;
      return Array.from({ length: reply.readInt32BE(0) }, () => {
        const start = at + 4;
        at = start + reply.readInt32BE(at);
        return reply.toString("utf8", start, at);
      });
    },
    close: () =>
      call(CLOSE)
        .catch(() => {})
        .finally(() => socket.destroy()),
  };
}

/** "leader", "follower", "electing", or "down" when nothing listens. */
export async function modeOf(host: string, port: number) {
  const socket = connect({ host, port });
  try {
    await once(socket, "connect");
  } catch {
    return "down";
  }
  socket.write("srvr");
  return /Mode: (\w+)/.exec(await text(socket).catch(() => ""))?.[1] ?? "electing";
}
