import type { InstanceKey } from "../../addresses/address.ts";
import { type BlockNode, edgesRead, type Node } from "../../config/graph/model.ts";
import { blocksBehind } from "../../config/graph/upstream.ts";
import { isTunnel } from "../../config/tunnel.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { memo } from "../model/maps.ts";
import type { ChangeServices } from "../model/services.ts";
import { checkPostconditions, evaluateResource } from "./configuration.ts";
import { openEphemeral } from "./ephemeral.ts";
import type { Subjects } from "./subjects.ts";

/** Opens an ephemeral resource until the session ends, and gives the block its value. */
export async function openInstance(
  session: ChangeServices,
  subjects: Subjects,
  block: BlockInstance,
  key: InstanceKey,
): Promise<boolean> {
  const subject = await subjects.configured(block, key);
  const config = subject && (await evaluateResource(block, key, subject));
  if (!subject || !config) return false;
  const open = (): ReturnType<typeof openEphemeral> => openEphemeral(subject, config);
  const opened = await (config.whollyKnown
    ? session.watch({ id: undefined, kind: "open", address: subject.address }, open)
    : open());
  if (!opened) return false;
  session.onClose(opened.close);
  block.set(key, opened.value);
  return checkPostconditions(block, key, subject.diagnostics);
}

/** Opens each ephemeral instance at most once. */
export class Openings {
  private readonly opened = new Map<string, Promise<boolean>>();

  constructor(
    private readonly session: ChangeServices,
    private readonly evaluator: Evaluator,
    private readonly subjects: Subjects,
    private readonly tunnels: { open(instance: { block: BlockInstance; key: InstanceKey }): Promise<boolean> },
  ) {}

  open(block: BlockInstance, key: InstanceKey): Promise<boolean> {
    return memo(this.opened, block.instanceId(key), () =>
      isTunnel(block.node.config)
        ? this.tunnels.open({ block, key })
        : openInstance(this.session, this.subjects, block, key),
    );
  }

  /** Opens what these nodes read, such as a connection's key, outside any graph of operations. */
  async openFor(readers: Iterable<Node>, mayOpen: (node: BlockNode) => boolean = () => true): Promise<void> {
    const needed = blocksBehind([...readers].flatMap(edgesRead));
    for (const node of this.session.graph.nodes) {
      if (node.kind !== "block" || node.config.mode !== "ephemeral" || !needed.has(node) || !mayOpen(node)) continue;
      const blocks = this.evaluator.blocksOf(node);
      await Promise.all(
        blocks.flatMap((block) => Array.from(block.expansion().members.keys(), (key) => this.open(block, key))),
      );
    }
  }
}
