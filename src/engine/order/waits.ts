import type { InstanceKey } from "../../addresses/address.ts";
import { type BlockNode, type Edge, modulePrefix, type Node } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { writtenKey } from "../dependencies/written-keys.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { ModuleCallInstance, ModuleInstance } from "../evaluate/module-instance.ts";
import { memo } from "../model/maps.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import type { Narrowing } from "./pacing.ts";
import type { InstanceWork, Work } from "./work.ts";

/** Who is waiting, as far as that changes what there is to wait for. */
export interface View {
  /** Within its own loop, a resource whose provisioners lead back to it is awaited only until it is created. */
  readonly loop: number | undefined;
  /** Set for what is in a rollout, or depends on one. */
  readonly without: Narrowing | undefined;
}

export function viewOf(node: Node, without?: Narrowing): View {
  return { loop: node.loop, without };
}

/** Turns references into the operations that they wait for. Each join is made once, when first needed. */
export class Waits {
  private readonly joins = new Map<string, Operation>();
  private readonly unfilled: (() => void)[] = [];
  private readonly inRollouts = new Set<BlockNode>();
  private readonly leading = new Map<Node, boolean>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly work: Work,
    /** False in a destroy, where a value that cannot be worked out is no error unless something uses it. */
    private readonly forcesValues: boolean,
  ) {
    for (const { block, created } of work.byInstance.values()) if (created.pacing) this.inRollouts.add(block.node);
  }

  /** Whether a node is, or waits for, a block that has work in a rollout. */
  leadsToRollout(node: Node): boolean {
    const { inRollouts } = this;
    if (inRollouts.size === 0) return false;
    const isPaced = (block: Node): boolean => block.kind === "block" && inRollouts.has(block);
    return memo(this.leading, node, () => isPaced(node) || [...upstreamBlocks(node)].some(isPaced));
  }

  /** Joins are filled from a work list, since references can chain deeper than the call stack. */
  fill(): void {
    for (const fill of this.unfilled) fill();
    this.unfilled.length = 0;
  }

  /** What one reference waits for as a whole. */
  whole(edge: Edge, module: ModuleInstance, view: View): Operation[] {
    const from = module.enclosing(edge.from) ?? module;
    const home = from.enclosing(edge.to.tree);
    if (home) return [this.changingInstance(edge, home, view) ?? this.node(edge.to, home, view)];
    const call = from.call(edge.to.tree.path.at(-1) ?? "");
    if (!call) return [];
    const fill = (): Operation[] => {
      const children = call.instances();
      if (children.length === 0) return [this.absent(edge.to, call, view)];
      return children.map((child) => this.node(edge.to, child, view));
    };
    return [this.join("all", edge.to, from, view, fill)];
  }

  /** What a reference to one instance of a block or a module waits for. */
  one(edge: Edge, module: ModuleInstance, key: InstanceKey, view: View): Operation[] {
    const { to } = edge;
    if (to.kind === "block" && to.config.mode !== "ephemeral") {
      const block = module.blockOf(to);
      if (block.expansion().members.has(key)) return [this.instance(block, key, view)];
    } else if (to.kind === "output" || to.kind === "contents") {
      const call = module.call(to.tree.path.at(-1) ?? "");
      if (call?.expansion().members.has(key)) return [this.node(to, call.child(key), view)];
    }
    return this.whole(edge, module, view);
  }

  /** An instance that has no operation still passes on the order of what it depends on. */
  instance(block: BlockInstance, key: InstanceKey, view: View): Operation {
    const work = this.work.byBlock.get(block)?.get(key);
    return work ? milestone(work, view) : this.inputs(block.node, block.module, viewOf(block.node, view.without));
  }

  /** Everything that a node's own references wait for. */
  inputs(node: Node, module: ModuleInstance, view: View): Operation {
    return this.join("inputs of", node, module, view, () => this.edgesOf(node, module, view));
  }

  /** A node in one instance of its module, when it is done. */
  node(node: Node, module: ModuleInstance, given: View): Operation {
    const view = {
      loop: given.loop === node.loop ? given.loop : undefined,
      without: given.without && this.leadsToRollout(node) ? given.without : undefined,
    };
    if (node.kind === "block") return this.block(node, module, view);
    const plain = view.loop === undefined && !view.without;
    const evaluated =
      node.kind === "variable" || node.kind === "local" || node.kind === "output" || node.kind === "check";
    return this.join(
      "",
      node,
      module,
      view,
      () => this.edgesOf(node, module, view),
      plain && evaluated && this.forcesValues,
    );
  }

  /** A module without instances still passes on the order of what it would depend on. */
  private absent(node: Node, call: ModuleCallInstance, view: View): Operation {
    const inside = modulePrefix(call.tree);
    return this.join("none of", node, call.parent, view, () => [
      ...awaitedEdges(node).flatMap((edge) =>
        modulePrefix(edge.to.tree).startsWith(inside)
          ? this.absent(edge.to, call, view)
          : this.whole(edge, call.parent, view),
      ),
      ...this.forgottenIn(node),
    ]);
  }

  /** A whole module is not done before its `removed` blocks have been followed. */
  private forgottenIn(node: Node): Operation[] {
    const forgets = node.kind === "contents" && this.work.forgets.get(modulePrefix(node.tree));
    if (!forgets) return [];
    const label = `forgotten in ${node.label}`;
    return [
      memo(this.joins, label, () => {
        const gate = this.graph.join(label);
        this.graph.prefer(gate, this.graph.join(label, forgets));
        return gate;
      }),
    ];
  }

  /** As in Terraform, a reference with a literal key waits for that instance alone, provided that it changes. */
  private changingInstance(edge: Edge, home: ModuleInstance, view: View): Operation | undefined {
    const { to } = edge;
    const written = to.kind === "block" && to.config.mode === "managed" && !view.without ? writtenKey(edge) : undefined;
    const work = written && to.kind === "block" && this.work.byBlock.get(home.blockOf(to))?.get(written.key);
    return work ? milestone(work, view) : undefined;
  }

  private edgesOf(node: Node, module: ModuleInstance, view: View): Operation[] {
    return [...awaitedEdges(node).flatMap((edge) => this.whole(edge, module, view)), ...this.forgottenIn(node)];
  }

  private block(node: BlockNode, module: ModuleInstance, view: View): Operation {
    return this.join("all of", node, module, view, () => {
      const block = module.blockOf(node);
      const own = viewOf(node);
      if (node.config.mode === "ephemeral" && !this.work.byBlock.has(block)) {
        for (const { created } of this.work.addOpenings(block)) created.after.push(this.inputs(node, module, own).id);
      }
      const instances = [...(this.work.byBlock.get(block)?.values() ?? [])];
      const awaited = instances.filter(({ created }) => !view.without?.drops(created));
      const passesOn = instances.length === 0 || awaited.length < instances.length;
      return [
        ...awaited.map((work) => milestone(work, view)),
        ...(passesOn ? [this.inputs(node, module, { ...view, loop: node.loop })] : []),
      ];
    });
  }

  private join(
    what: string,
    node: Node,
    module: ModuleInstance,
    view: View,
    members: () => Operation[],
    evaluate = false,
  ): Operation {
    return memo(this.joins, `${what} ${node.id} ${view.loop ?? ""} ${view.without?.id ?? ""} ${module.id}`, () => {
      const label = `${what} ${node.label}`.trim();
      const join = evaluate ? this.graph.add(label, { kind: "evaluate", node, module }) : this.graph.join(label);
      this.unfilled.push(() => {
        for (const member of new Set(members())) join.after.push(member.id);
      });
      return join;
    });
  }
}

function awaitedEdges(node: Node): Edge[] {
  return node.edges.filter(({ role, to }) => {
    // A whole module is done without the values that nothing in it reads.
    const unread = node.kind === "contents" && (to.kind === "variable" || to.kind === "local");
    return role !== "implied" && !unread;
  });
}

export function milestone({ block: { node }, created, ready }: InstanceWork, view: View): Operation {
  return view.loop !== undefined && view.loop === node.loop && node.lowered.length > 0 ? created : ready;
}
