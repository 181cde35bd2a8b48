import type { Node } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { resourceConfig } from "../model/block-config.ts";

/**
 * An apply that ended between rounds leaves values on record that do not fit together, such as a list of names with
 * one whose machine has gone. Keys that cannot be worked out from them are no reason to stop a destroy.
 */
export class StaleKeys {
  private readonly quiet: Evaluator | undefined;

  constructor({ evaluator, options }: Planning) {
    if (options.mode !== "destroy" || !options.defer) return;
    this.quiet = evaluator.quietCopy((block, key) => evaluator.blockAt(block.address)?.value(key), {
      narrow: evaluator.phase.narrow,
    });
  }

  /** Whether the state alone has to say which instances the node has. */
  async affect(node: Node): Promise<boolean> {
    const { quiet } = this;
    if (!quiet || upstreamBlocks(node).size === 0) return false;
    const expanded = await quiet.run([], () =>
      quiet.instancesOf(node.tree).map((module) => {
        if (node.kind === "expand") return module.call(node.call.name)?.expansion();
        return node.kind === "block" && resourceConfig(node) && module.blockOf(node).expansion();
      }),
    );
    return expanded === undefined;
  }
}
