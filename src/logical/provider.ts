import { setMaxListeners } from "node:events";
import { diskAccess } from "../api/file-access.ts";
import type { Place } from "../api/place.ts";
import type { Transport } from "../engine/ports/transport.ts";
import { Slots } from "../engine/schedule/slots.ts";
import { Secrets } from "../engine/secrets/secrets.ts";
import type { FileAccess } from "../language/function.ts";
import { atMost } from "../transports/deadline.ts";
import { createTransport } from "../transports/transport.ts";
import { UNKNOWN } from "../values/construct.ts";
import type { Value } from "../values/value.ts";

const CHECKS_AT_ONCE = 64;
/** How long commands get to end, when the tool has gone without waiting for them. */
const CLOSING_MS = 5000;

/** What all calls to one process share. The transport keeps one connection for each host. */
export class LogicalProvider {
  /** The `provider` block. While planning, parts of it may be unknown. */
  login: Value = UNKNOWN;
  readonly transport: Transport;
  readonly files: FileAccess;
  readonly checkSlots = new Slots(CHECKS_AT_ONCE);
  /** Of the mutations that this process has seen. Another's commands may hold them. */
  readonly sensitiveOutputs = new Secrets();
  readonly #stopping = new AbortController();
  readonly #calls = new Set<Promise<unknown>>();

  constructor(place: Place) {
    this.transport = createTransport(place);
    this.files = diskAccess(place);
    setMaxListeners(0, this.signal);
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  /** Ends every command and every wait. The calls that they belong to still answer. */
  stop(): void {
    this.#stopping.abort();
  }

  track<T>(call: Promise<T>): Promise<T> {
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  async close(): Promise<void> {
    this.stop();
    await atMost(CLOSING_MS, undefined, Promise.allSettled(this.#calls));
    await this.transport.close();
  }
}
