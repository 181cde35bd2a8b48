import type { InstanceKey } from "../../addresses/address.ts";
import { type BlockNode, type Edge, modulePrefix, type Node } from "../../config/graph/model.ts";
import type { Scope } from "../../language/scope.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { ModuleCallInstance, ModuleInstance } from "../evaluate/module-instance.ts";
import { append, memo } from "../model/maps.ts";
import type { Sequence } from "../rollouts/model.ts";
import type { Operation, OperationGraph, Placement } from "./operations.ts";
import { isSettled } from "./settled.ts";
import type { InstanceWork, Work } from "./work.ts";

/** Who is waiting, as far as that changes what there is to wait for. */
export interface View {
  /** Within its own loop, a resource whose provisioners lead back to it is awaited only until it is created. */
  readonly loop: number | undefined;
  /** The waiter's batch. A settled reference does not wait for later ones. */
  readonly limit: Placement | undefined;
  readonly settled: boolean;
}

export function viewOf(node: Node, limit?: Placement): View {
  return { loop: node.loop, limit, settled: false };
}

/** Turns references into the operations that they wait for. Each join is made once, when first needed. */
export class Waits {
  private readonly joins = new Map<string, Operation>();
  private readonly unfilled: (() => void)[] = [];
  private readonly batches = new Map<BlockInstance, Map<Sequence, Map<number, InstanceWork[]>>>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly work: Work,
    /** False in a destroy, where a value that cannot be worked out is no error unless something uses it. */
    private readonly forcesValues: boolean,
  ) {}

  /** Joins are filled from a work list, since references can chain deeper than the call stack. */
  fill(): void {
    for (const fill of this.unfilled) fill();
    this.unfilled.length = 0;
  }

  /** What one reference waits for as a whole. `scope` is where it is evaluated. */
  whole(edge: Edge, module: ModuleInstance, view: View, scope?: () => Scope): Operation[] {
    const from = module.enclosing(edge.from) ?? module;
    const inner = this.through(edge, view, scope);
    const home = from.enclosing(edge.to.tree);
    if (home) return [this.onlyInstance(edge, home, inner) ?? this.node(edge.to, home, inner)];
    const call = from.call(edge.to.tree.path.at(-1) ?? "");
    if (!call) return [];
    const fill = (): Operation[] => {
      const children = call.instances();
      if (children.length === 0) return [this.absent(edge.to, call, inner)];
      return children.map((child) => this.node(edge.to, child, inner));
    };
    return [this.join("all", edge.to, from, inner, fill)];
  }

  /** What a reference to one instance of a block or a module waits for. */
  one(edge: Edge, module: ModuleInstance, key: InstanceKey, view: View, scope: () => Scope): Operation[] {
    const { to } = edge;
    if (to.kind === "block" && to.config.mode !== "ephemeral") {
      const block = module.blockOf(to);
      if (block.expansion().members.has(key)) return [this.instance(block, key, view)];
    } else if (to.kind === "output" || to.kind === "contents") {
      const call = module.call(to.tree.path.at(-1) ?? "");
      if (call?.expansion().members.has(key)) return [this.node(to, call.child(key), this.through(edge, view, scope))];
    }
    return this.whole(edge, module, view, scope);
  }

  /** An instance that has no operation still passes on the order of what it depends on. */
  instance(block: BlockInstance, key: InstanceKey, view: View): Operation {
    const work = this.work.byBlock.get(block)?.get(key);
    return work ? milestone(work, view) : this.inputs(block.node, block.module, viewOf(block.node));
  }

  /** Everything that a node's own references wait for. */
  inputs(node: Node, module: ModuleInstance, view: View): Operation {
    return this.join("inputs of", node, module, view, () => this.edgesOf(node, module, view));
  }

  /** A node in one instance of its module, when it is done. */
  node(node: Node, module: ModuleInstance, given: View): Operation {
    const view = given.loop === node.loop ? given : { ...given, loop: undefined };
    if (node.kind === "block") return this.block(node, module, view);
    const plain = view.loop === undefined && !view.limit;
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
  private onlyInstance({ to, reference }: Edge, home: ModuleInstance, view: View): Operation | undefined {
    const key = reference?.kind === "block" ? reference.key : undefined;
    if (key?.kind !== "literal" || to.kind !== "block" || to.config.mode !== "managed" || view.limit) return undefined;
    const work = this.work.byBlock.get(home.blockOf(to))?.get(key.key);
    return work && milestone(work, view);
  }

  private through(edge: Edge, view: View, scope: (() => Scope) | undefined): View {
    if (!view.limit || view.settled) return view;
    if (!edge.expression || !scope || edge.to.kind === "expand") return { ...view, limit: undefined };
    return { ...view, settled: isSettled(edge, scope()) };
  }

  private edgesOf(node: Node, module: ModuleInstance, view: View): Operation[] {
    const referred = awaitedEdges(node).flatMap((edge) => {
      const scope = (): Scope =>
        edge.from === module.tree ? module.scope() : (module.caller?.scope(module.key) ?? module.scope());
      return this.whole(edge, module, view, scope);
    });
    return [...referred, ...this.forgottenIn(node)];
  }

  private block(node: BlockNode, module: ModuleInstance, given: View): Operation {
    const view = given.settled ? given : { ...given, limit: undefined };
    return this.join("all of", node, module, view, () => {
      const block = module.blockOf(node);
      const own = viewOf(node);
      if (node.config.mode === "ephemeral" && !this.work.byBlock.has(block)) {
        for (const { created } of this.work.addOpenings(block)) created.after.push(this.inputs(node, module, own).id);
      }
      const instances = this.work.byBlock.get(block);
      if (!instances) return [this.inputs(node, module, { ...view, loop: node.loop })];
      const awaited = view.limit ? this.upTo(block, instances, view.limit) : [...instances.values()];
      return awaited.map((work) => milestone(work, view));
    });
  }

  /** All but the instances in other batches of this sequence. The earlier ones are over before this one starts. */
  private upTo(
    block: BlockInstance,
    instances: ReadonlyMap<InstanceKey, InstanceWork>,
    limit: Placement,
  ): InstanceWork[] {
    const bySequence = memo(this.batches, block, () => new Map<Sequence, Map<number, InstanceWork[]>>());
    const groups = memo(bySequence, limit.sequence, () => {
      const found = new Map<number, InstanceWork[]>();
      for (const work of instances.values()) {
        const { placement } = work.created;
        append(found, placement?.sequence === limit.sequence ? placement.batch : -1, work);
      }
      return found;
    });
    return [...new Set([-1, limit.batch])].flatMap((batch) => groups.get(batch) ?? []);
  }

  private join(
    what: string,
    node: Node,
    module: ModuleInstance,
    view: View,
    members: () => Operation[],
    evaluate = false,
  ): Operation {
    const limit = view.limit ? `${view.limit.sequence.name} ${view.limit.batch} ${view.settled}` : "";
    return memo(this.joins, `${what} ${node.id} ${view.loop ?? ""} ${limit} ${module.id}`, () => {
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

function milestone({ block: { node }, created, ready }: InstanceWork, view: View): Operation {
  return view.loop !== undefined && view.loop === node.loop && node.lowered.length > 0 ? created : ready;
}
