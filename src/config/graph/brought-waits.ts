import { expressionsInBody } from "../body-expressions.ts";
import { mayConnect } from "../hooks.ts";
import { type BlockNode, type Edge, isNamed, type Node } from "./model.ts";

/**
 * A machine does not wait for what its connection reads, if that depends on the machine:
 *
 *   connection { host = aws_eip.this.public_ip }
 *
 * A run to which the machine brings that connection has to. So whatever hands the machine on to such a run waits.
 */
export function addBroughtWaits(blocks: Iterable<BlockNode>, waitsFor: (node: Node, other: Node) => boolean): void {
  for (const block of blocks) {
    const { config, attachment } = block;
    const isDerived = attachment ? attachment.kind === "objects" : config.repetition?.kind === "for_each";
    if (!isNamed(block) || !isDerived || config.connection || !mayConnect(config)) continue;
    const passing = new Set<Node>([block]);
    for (const node of passing) {
      for (const { to, expression } of [...node.edges]) {
        if (node === block && expression !== config.repetition?.expression) continue;
        if (to.kind !== "block") passing.add(to);
        for (const edge of to.kind === "block" ? loweredInConnection(to) : []) {
          const isNew = !node.edges.some((other) => other.to === edge.to);
          if (isNew && edge.to !== node && !waitsFor(edge.to, node))
            node.edges.push({ to: edge.to, role: "value", from: edge.from });
        }
      }
    }
  }
}

function loweredInConnection({ config, lowered }: BlockNode): Edge[] {
  const written = config.connection && lowered.length > 0 ? expressionsInBody(config.connection) : [];
  return lowered.filter((edge) => written.some(({ expression }) => expression === edge.expression));
}
