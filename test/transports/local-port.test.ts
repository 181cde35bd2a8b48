import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { connectionTo, eventually, hostsFor, transportIn } from "./harness.ts";

const hash = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

async function server(serve: (socket: Socket) => void) {
  const listening = createServer({ allowHalfOpen: true }, (socket) => serve(socket.on("error", () => {})));
  await once(listening.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listening.close());
  return (listening.address() as AddressInfo).port;
}

async function received(socket: Socket) {
  return Buffer.concat(await socket.toArray());
}

needs("sshd")("a local port", () => {
  describe.for(["the built-in client", "OpenSSH", "this machine"])("through %s", (way) => {
    async function portTo(target: number) {
      // Only OpenSSH has this key exchange.
      const config = way === "OpenSSH" ? ["KexAlgorithms sntrup761x25519-sha512@openssh.com"] : [];
      const rig = await hostsFor(1, { config });
      const { transport, connect: logIn } = transportIn();
      const host = await logIn(connectionTo(rig, way === "this machine" ? { type: "local" } : {}));
      const failures: string[] = [];
      const local = await transport.listen(
        () => host.dial("127.0.0.1", target),
        (reason) => failures.push(reason),
      );
      onTestFinished(() => local.close());
      return { sshd: rig.hosts[0], local, failures, client: () => connect(local.port, local.host) };
    }

    test("carries more clients than a login has sessions, each to its last byte", async () => {
      const { sshd, client } = await portTo(await server((socket) => socket.pipe(socket)));
      const sent = Array.from({ length: 12 }, (_, n) => randomBytes(n === 0 ? 6_000_000 : 1000));
      const echoed = await Promise.all(sent.map((bytes) => received(client().end(bytes))));
      expect(echoed.map(hash)).toEqual(sent.map(hash));
      expect(sshd.logins()).toBe(way === "this machine" ? 0 : 1);
    });

    test("passes on a hang-up from either end", async () => {
      let ended = 0;
      const { local, client } = await portTo(
        await server((socket) =>
          socket
            .on("data", () => socket.end("bye"))
            .on("end", () => ended++)
            .write("hello "),
        ),
      );
      const talking = client();
      talking.write("?");
      expect(String(await received(talking))).toBe("hello bye");
      await once(client(), "data");
      await local.close();
      await eventually(() => expect(ended).toBe(2));
      await expect(once(client(), "connect")).rejects.toThrow("ECONNREFUSED");
    });

    test("cuts a client off, and says why, when nothing listens at the far end", async () => {
      const { client, failures } = await portTo(await freePort("127.0.0.1"));
      await expect(received(client())).rejects.toThrow("ECONNRESET");
      expect(failures).toEqual([expect.stringMatching(/refused/i)]);
    });

    test.skipIf(way === "this machine")("logs in again after the link is lost", async () => {
      const { sshd, client } = await portTo(await server((socket) => socket.pipe(socket)));
      const open = client().on("error", () => {});
      open.write("first");
      await once(open, "data");
      sshd.drop();
      await new Promise((resolve) => open.on("close", resolve));
      expect(String(await received(client().end("second")))).toBe("second");
      expect(sshd.logins()).toBe(2);
    });
  });
});
