import { formatInstance, formatStatic, type InstanceKey } from "../../../addresses/address.ts";
import type { ActionNode, BlockNode, ExpandNode, Node } from "../../../config/graph/model.ts";
import { upstreamBlocks } from "../../../config/graph/upstream.ts";
import type { OutputConfig, ResourceConfig } from "../../../config/model.ts";
import { isTunnel } from "../../../config/tunnel.ts";
import type { StoredInstance } from "../../../state/model.ts";
import type { Value } from "../../../values/value.ts";
import type { Planning } from "../../dependencies/planning.ts";
import { actionExpansion } from "../../evaluate/action.ts";
import type { BlockInstance } from "../../evaluate/block-instance.ts";
import type { Expansion } from "../../evaluate/expansion.ts";
import { force } from "../../evaluate/force.ts";
import type { ModuleInstance } from "../../evaluate/module-instance.ts";
import type { Connected } from "../../hosts/members.ts";
import { resourceConfig } from "../../model/block-config.ts";
import { openInstance } from "../../providers/ephemerals.ts";
import { planData, readBeforeDestroy } from "../../resources/data.ts";
import { planLeftovers } from "../../resources/deletions.ts";
import { importsFor, reportImportWithoutTarget } from "../../resources/imports.ts";
import { planManaged } from "../../resources/managed.ts";
import { PreDestroyPlan } from "../../resources/pre-destroy-plan.ts";
import { planTunnel } from "../../resources/tunnel.ts";
import { keepSettled } from "../../rounds/settled.ts";
import { StaleKeys } from "../../rounds/stale-keys.ts";
import { deferForKeys } from "../../rounds/unknown-keys.ts";
import { deferUnknownProvider } from "../../rounds/unknown-providers.ts";
import { UnreachableProviders } from "../../rounds/unreachable-providers.ts";
import type { RunPlanner } from "../../runs/plan.ts";
import { evaluateCheck } from "../../verify/spec.ts";

/** Visits each selected node once all that it waits for has passed. */
export class PlanWalk {
  readonly outputs = new Map<string, Value>();
  /** The outputs of called modules that are not null. */
  readonly moduleOutputs: [ModuleInstance, OutputConfig][] = [];
  private readonly unreachable: UnreachableProviders;
  private readonly staleKeys: StaleKeys;
  private readonly preDestroy: PreDestroyPlan | undefined;

  constructor(
    private readonly planning: Planning,
    private readonly runs: RunPlanner,
  ) {
    this.unreachable = new UnreachableProviders(planning);
    this.staleKeys = new StaleKeys(planning);
    this.preDestroy = planning.options.mode === "destroy" ? new PreDestroyPlan(planning) : undefined;
  }

  async run(): Promise<boolean> {
    const { deferrals, draft, selection, session } = this.planning;
    const outcomes = new Map<Node, Promise<boolean>>();
    for (const node of session.graph.nodes) {
      const waits = Promise.all(Array.from(new Set(node.edges.map((edge) => edge.to)), (to) => outcomes.get(to)));
      const visit = (passed: readonly (boolean | undefined)[]): boolean | Promise<boolean> => {
        if (!passed.every(Boolean) || session.context.signal.aborted) return false;
        return !selection.has(node) || deferrals.follow(node) || session.guard(() => this.visit(node));
      };
      outcomes.set(node, waits.then(visit));
    }
    if (!(await Promise.all(outcomes.values())).every(Boolean)) return false;
    const orphans = [...draft.instances.values()].filter(
      ({ address }) =>
        address.mode !== "provisioner" &&
        !session.graph.blocks.has(formatStatic(address)) &&
        selection.includes(address, undefined) &&
        !deferrals.keeperOf({ address }),
    );
    return this.each(orphans, (instance) => planLeftovers(this.planning, instance, false));
  }

  private each<T>(items: readonly T[], work: (item: T) => Promise<boolean>): Promise<boolean> {
    const { slots, context } = this.planning.session;
    return slots.all(items, async (item) => !context.signal.aborted && work(item));
  }

  private async visit(node: Node): Promise<boolean> {
    const { evaluator, session } = this.planning;
    if (this.preDestroy && (this.preDestroy.ignores(node) || (await this.staleKeys.affect(node))))
      return this.visitStored(node);
    const modules = evaluator.instancesOf(node.tree);
    if (node.kind === "expand") return this.expand(node, modules, (module) => module.call(node.call.name)?.expansion());
    if (node.kind === "action") return this.expand(node, modules, (module) => actionExpansion(node, module));
    if (node.kind === "block") return this.visitBlock(node, modules);
    if (!evaluator.phase.destroying) evaluator.checks.expanded(node.label);
    if (node.kind === "contents") return true;
    if (node.kind === "provider") {
      await deferUnknownProvider(this.planning, node);
      return this.unreachable.check(node);
    }
    // Pending edits may not fit the objects as they are, which is no reason to stop a destroy.
    if (this.preDestroy && upstreamBlocks(node).size > 0) return true;
    let passed = true;
    for (const module of modules) {
      const done = await evaluator.run(session.diagnostics, (diagnostics) => {
        if (node.kind === "output" && !module.caller) this.outputs.set(node.config.name, module.output(node.config));
        else if (node.kind === "output" && module.output(node.config).kind !== "null")
          this.moduleOutputs.push([module, node.config]);
        return (node.kind === "check" && this.planning.options.mode === "destroy") || force(node, module, diagnostics);
      });
      passed &&= done === true;
    }
    return passed;
  }

  /** The state alone says which instances there are. */
  private async visitStored(node: Node): Promise<boolean> {
    const config = node.kind === "block" ? resourceConfig(node) : undefined;
    return node.kind !== "block" || config?.mode !== "managed" || this.visitResource(node, config, []);
  }

  /** A refresh has no planned values, so there an expansion that depends on something not yet created is let be. */
  private async expand(
    node: ActionNode | BlockNode | ExpandNode,
    modules: readonly ModuleInstance[],
    expansionIn: (module: ModuleInstance) => Expansion | undefined,
  ): Promise<boolean> {
    const { evaluator, options, session } = this.planning;
    const { repetition } = node.kind === "expand" ? node.call : node.config;
    let [passed, known] = [true, true];
    for (const module of modules) {
      const isKnown = await evaluator.run(session.diagnostics, () => expansionIn(module)?.shape !== "unknown");
      if (isKnown === undefined && node.kind === "block") return false;
      passed &&= isKnown !== undefined;
      known &&= isKnown !== false;
    }
    if (!passed || known || !repetition || options.mode !== "normal") return passed;
    return deferForKeys(this.planning, node, repetition);
  }

  private async visitBlock(node: BlockNode, modules: readonly ModuleInstance[]): Promise<boolean> {
    const { deferrals, evaluator, options, selection } = this.planning;
    const config = resourceConfig(node);
    if (!config && options.mode === "refresh-only" && !options.importing) await this.runs.refresh(node);
    if ((!config && options.mode !== "normal") || this.unreachable.serves(node)) return true;
    const blocks = modules.map((module) => module.blockOf(node));
    const expanded = await this.expand(node, modules, (module) => module.blockOf(node).expansion());
    if (deferrals.has(node)) return true;
    if (!evaluator.phase.destroying) evaluator.checks.expanded(node.label);
    if (!expanded) return false;
    if (node.config.mode === "provisioner") return this.runs.plan(node, blocks);
    const instances = blocks
      .flatMap((block) => Array.from(block.expansion().members.keys(), (key) => ({ block, key })))
      .filter(({ block, key }) => !block.member(key).unwanted && selection.includes(block.instance(key), node));
    if (config && (options.mode === "normal" ? selection.partial : options.mode === "refresh-only"))
      this.expectConditions(config, blocks);
    if (config) return this.visitResource(node, config, instances);
    return this.visitChecks(node, blocks);
  }

  /** Those that a partial plan leaves out are evaluated too, since a member's own host is one that no other has. */
  private async visitChecks(node: BlockNode, blocks: readonly BlockInstance[]): Promise<boolean> {
    const { draft, evaluator, selection, session } = this.planning;
    const checks: Connected[] = [];
    let passed = true;
    for (const block of blocks) {
      for (const member of block.expansion().members.values()) {
        const address = block.instance(member.key);
        const chosen = !member.unwanted && selection.includes(address, node);
        const spec = await evaluator.run(chosen ? session.diagnostics : [], (own) => evaluateCheck(block, member, own));
        if (chosen) draft.verifications.push(address);
        passed &&= spec !== undefined || !chosen;
        checks.push({ block, key: member.key, connection: spec?.connection });
      }
    }
    if (passed) await this.runs.wanted.resolveChecks(checks);
    return passed;
  }

  private expectConditions(config: ResourceConfig, blocks: readonly BlockInstance[]): void {
    if (config.preconditions.length + config.postconditions.length === 0) return;
    const { checks } = this.planning.evaluator;
    for (const block of blocks) {
      for (const key of block.declared().keys()) checks.expect(block.node.label, block.instanceId(key));
    }
  }

  private async visitResource(
    node: BlockNode,
    config: ResourceConfig,
    instances: readonly { block: BlockInstance; key: InstanceKey }[],
  ): Promise<boolean> {
    const { planning, preDestroy } = this;
    const { draft, evaluator, options, selection, session, subjects } = planning;
    const imports = await evaluator.run(session.diagnostics, (own) =>
      options.mode === "normal" ? importsFor(evaluator, node, own) : new Map(),
    );
    if (!imports) return false;
    const wanted = new Set(instances.map(({ block, key }) => block.instanceId(key)));
    const unplaced = selection.partial ? [] : [...imports].filter(([id]) => !wanted.has(id));
    for (const [id, { range }] of unplaced) reportImportWithoutTarget(id, range, session.diagnostics);
    const planned = await this.each(instances, ({ block, key }) => {
      const settled = keepSettled(planning, block, config, key);
      if (settled) return settled;
      if (config.mode === "data" && preDestroy) return readBeforeDestroy(planning, preDestroy, block, config, key);
      if (config.mode === "data") return planData(planning, block, config, key);
      if (isTunnel(config)) return planTunnel(planning, { block, key }, config);
      if (config.mode === "ephemeral") return openInstance(session, subjects, block, key);
      return planManaged(
        planning,
        block,
        config,
        key,
        imports.size > 0 ? imports.get(block.instanceId(key)) : undefined,
        preDestroy,
      );
    });
    const leftovers = (draft.storedByBlock.get(node.label) ?? []).flatMap((address): [StoredInstance, boolean][] => {
      const id = formatInstance(address);
      const instance = draft.instances.get(id);
      const chosen = (): boolean =>
        selection.includes(address, node) ||
        (config.mode === "data" && !evaluator.moduleAt(address.module)?.isCalled());
      const left = instance && (!wanted.has(id) || instance.deposed.size > 0) && chosen();
      return left ? [[instance, wanted.has(id)]] : [];
    });
    for (const [{ address }, isWanted] of leftovers) if (!isWanted) preDestroy?.noteChange(address);
    const cleared = await this.each(leftovers, ([instance, isWanted]) => planLeftovers(planning, instance, isWanted));
    if (options.mode === "refresh-only") this.dropVanished(node);
    return planned && cleared && unplaced.length === 0;
  }

  /** What reads a block after a refresh does not see the instances that turned out to be gone. */
  private dropVanished(node: BlockNode): void {
    const { draft, evaluator } = this.planning;
    for (const address of node.config.mode === "managed" ? (draft.storedByBlock.get(node.label) ?? []) : []) {
      if (!draft.instances.get(formatInstance(address))?.current) evaluator.blockAt(address)?.expandAgain();
    }
  }
}
