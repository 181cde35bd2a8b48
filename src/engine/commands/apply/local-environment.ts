import { inventoryOf } from "../../hosts/inventory.ts";
import type { Applying } from "../../resources/applying.ts";

/** What leads a command on this machine to the state and the inventory of the running apply. */
export class LocalEnvironment {
  private inventory: Promise<ReadonlyMap<string, string>> | undefined;

  constructor(private readonly applying: Applying) {}

  /** `position` is where the journal stood when the command had nothing more to wait for. */
  async at(position: number): Promise<ReadonlyMap<string, string>> {
    const { evaluator, recorder, session } = this.applying;
    this.inventory ??= session.context.serveInventory?.(() => inventoryOf(evaluator, recorder.writer.state, []));
    const path = await recorder.writer.publish(position);
    return new Map([...((await this.inventory) ?? []), ["STEMFORM_STATE", path]]);
  }
}
