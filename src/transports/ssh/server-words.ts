import type { Duplex } from "node:stream";
import type { Client } from "ssh2";

type Handlers = { DISCONNECT(protocol: unknown, reason: number, description: string): void };

/** What a server has last said for people to read, during a login. It is often the only reason given for a refusal. */
export class ServerWords {
  text = "";
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
    // PAM's reasons come as a banner, such as that the system is still booting or the account has expired.
    client.on("banner", (text) => {
      this.text = text;
    });
  }

  /** Call it once the client is connecting. */
  listen(stream: Duplex): void {
    // What is not SSH, such as "Exceeded MaxStartups" or a web server's answer.
    stream.once("data", (chunk: Buffer) => {
      const [line = ""] = chunk.toString("utf8", 0, 300).split("\n");
      if (!line.startsWith("SSH-")) this.text ||= line;
    });
    // ssh2 has no event for the description in a goodbye, and drops it if the reason is "by application".
    const handlers = (this.#client as unknown as { _protocol: { _handlers: Handlers } })._protocol._handlers;
    const handle = handlers.DISCONNECT;
    handlers.DISCONNECT = (protocol, reason, description) => {
      this.text = description || this.text;
      handle(protocol, reason, description);
    };
  }
}
