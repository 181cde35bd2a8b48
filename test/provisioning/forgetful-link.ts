import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import type { SeparateHost } from "../rig/separate-host.ts";

/** A way to the host that never tells it of a lost link, as when a laptop changes networks or a NAT forgets. */
export async function forgetfulLink(host: SeparateHost, more = "") {
  const ours: Socket[] = [];
  const theirs: Socket[] = [];
  const server = createServer((near) => {
    const far = connect(host.port, host.address);
    for (const socket of [near, far]) socket.on("error", () => {});
    near.pipe(far, { end: false }).pipe(near);
    ours.push(near);
    theirs.push(far);
  });
  await once(server.listen(0, host.address), "listening");
  const { port } = server.address() as AddressInfo;
  onTestFinished(() => {
    server.close();
    for (const socket of [...ours, ...theirs]) socket.destroy();
  });
  return {
    connection: host.connection(more).replace(`port = ${host.port}`, `port = ${port}`),
    /** With `both`, the host does hear of it. */
    reset: ({ both = false } = {}) => {
      for (const socket of [...ours.splice(0), ...(both ? theirs.splice(0) : [])]) socket.resetAndDestroy();
    },
  };
}
