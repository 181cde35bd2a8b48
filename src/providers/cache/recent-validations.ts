import type { Reply } from "../../engine/ports/provider.ts";
import { identical } from "../../values/equality.ts";
import type { Value } from "../../values/value.ts";

/** The instances of a block often have one configuration, and a process need not be asked about it for each. */
export class RecentValidations {
  readonly #latest = new Map<string, { readonly config: Value; readonly reply: Promise<Reply> }>();

  /** An answer with a problem goes to those who are waiting for it, and is then forgotten. */
  async validate(type: string, config: Value, ask: () => Promise<Reply>): Promise<Reply> {
    const earlier = this.#latest.get(type);
    if (earlier && identical(earlier.config, config)) return earlier.reply;
    const entry = { config, reply: ask() };
    this.#latest.set(type, entry);
    const reply = await entry.reply;
    if (reply.problems.length > 0 && this.#latest.get(type) === entry) this.#latest.delete(type);
    return reply;
  }

  forget(): void {
    this.#latest.clear();
  }
}
