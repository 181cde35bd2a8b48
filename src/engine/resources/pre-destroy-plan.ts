import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { type BlockNode, isNamed, type Node } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import type { ResourceConfig } from "../../config/model.ts";
import type { Value } from "../../values/value.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { PlanDraft } from "../model/draft.ts";
import { append } from "../model/maps.ts";
import { evaluateResource } from "../providers/configuration.ts";
import { deferredData } from "../providers/data.ts";
import type { LiveObject, Subject } from "../providers/subject.ts";
import { awaitsChange } from "./awaited.ts";
import { planChange } from "./object-change.ts";

/**
 * The stock tools begin a destroy with a plain plan, which decides the data sources that are read and the stored
 * dependencies that still hold. This works that plan out beside the refresh, only for the blocks where it matters.
 * It has values of its own, so providers are configured from what exists, and its errors stop nothing.
 */
export class PreDestroyPlan {
  private readonly plain: Planning;
  private readonly matters = new Set<BlockNode>();
  private readonly connecting: Set<Node>;
  private readonly pending = new Map<string, { readonly address: InstanceAddress }[]>();
  private readonly refreshes: boolean;

  constructor(planning: Planning) {
    const { draft, evaluator, options, orphans, session } = planning;
    const { graph } = session;
    this.refreshes = options.refresh && draft.instances.size > 0;
    this.plain = {
      ...planning,
      draft: new PlanDraft(draft.instances, draft.origins, options),
      evaluator: evaluator.quietCopy((block, key) => evaluator.blockAt(block.address)?.value(key), {
        narrow: evaluator.phase.narrow,
      }),
    };
    const isOutdated = (node: BlockNode): boolean => {
      const configured = new Set(orphans.dependenciesOf(node));
      return (draft.storedByBlock.get(node.label) ?? []).some((address) =>
        draft.instances.get(formatInstance(address))?.current?.dependencies.some((label) => !configured.has(label)),
      );
    };
    for (const node of this.refreshes ? graph.blocks.values() : []) {
      if (node.config.mode !== "data" && (isNamed(node) || !isOutdated(node))) continue;
      for (const block of [node, ...upstreamBlocks(node)]) this.matters.add(block);
    }
    this.connecting = new Set([...graph.providers.values(), ...[...graph.blocks.values()].filter(isNamed)]);
    for (const { edges } of this.connecting) for (const { to } of edges) this.connecting.add(to);
  }

  /** Whether a provider or an undo may need this data source, to reach what is to be destroyed. */
  connectsWith(node: BlockNode): boolean {
    return this.connecting.has(node);
  }

  /** Without a refresh the stock tools evaluate next to nothing, so a broken configuration can still be destroyed. */
  ignores(node: Node): boolean {
    const isRootVariable = node.kind === "variable" && !node.tree.parent;
    return !this.plain.options.refresh && !this.connecting.has(node) && !isRootVariable;
  }

  async plan(block: BlockInstance, config: ResourceConfig, subject: Subject, prior?: LiveObject): Promise<void> {
    if (!this.matters.has(block.node)) return;
    const twin = await this.twinOf(subject);
    const change = twin && (await planChange(this.plain, twin, config, { ...subject, diagnostics: [] }, prior));
    if (change) this.plain.draft.addResource(change);
    if (change) twin.set(subject.address.key, change.after);
    if (change?.action !== "no-op") this.noteChange(subject.address);
  }

  noteChange(address: InstanceAddress): void {
    append(this.pending, formatStatic(address), { address });
  }

  /** A data source's configuration, if the stock tools would read it. */
  async dueRead(block: BlockInstance, config: ResourceConfig, subject: Subject): Promise<Value | undefined> {
    const twin = this.refreshes ? await this.twinOf(subject) : undefined;
    const value = twin && (await evaluateResource(twin, subject.address.key, { ...subject, diagnostics: [] }));
    if (value?.whollyKnown && !awaitsChange(this.plain, this.pending, block, config)) return value;
    if (value) twin?.set(subject.address.key, deferredData(subject.schema, value));
    return undefined;
  }

  private twinOf({ address }: Subject): Promise<BlockInstance | undefined> {
    const { evaluator } = this.plain;
    return evaluator.attempt(() => {
      const twin = evaluator.blockAt(address);
      return twin?.expansion().members.has(address.key) ? twin : undefined;
    });
  }
}
