import type { InstanceAddress } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { type Instance, InstanceOrigins } from "../dependencies/instance-origins.ts";
import type { Planning } from "../dependencies/planning.ts";
import { RunNeedsFinder } from "../dependencies/run-needs.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { forecastOf } from "../hosts/forecast.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import { type Connected, resolveMembers } from "../hosts/members.ts";
import { append, lazy } from "../model/maps.ts";
import type { PlannedMember } from "../model/member.ts";
import type { RunNeeds } from "../model/plan.ts";
import { plannedFiles } from "./planned-files.ts";
import type { WantedRun } from "./record-finder.ts";
import { evaluateRun, type RunSpec, type SpecSetting } from "./spec.ts";

export interface ChosenRun extends WantedRun {
  /** False for a run that a partial plan leaves out. It only has to find its record. */
  readonly chosen: boolean;
  readonly needs: RunNeeds;
  readonly setting: SpecSetting;
  readonly machineAddress: InstanceAddress | undefined;
  readonly machineHasConnection: boolean;
}

interface Evaluated extends Connected, Pick<ChosenRun, "chosen" | "needs" | "setting"> {
  readonly spec: RunSpec;
}

const NO_NEEDS: RunNeeds = { instances: [], blocks: [] };

/** Evaluates the runs that the configuration wants, and resolves what each one and each check is for. */
export class WantedRuns {
  private readonly needs: RunNeedsFinder;
  /** By their member's name. */
  private readonly runsOf = new Map<string, Instance[]>();
  private readonly unplanned: () => { readonly evaluator: Evaluator; readonly origins: InstanceOrigins };

  constructor(
    private readonly planning: Planning,
    private readonly files: LocalFiles,
  ) {
    this.unplanned = lazy(() => ({ evaluator: forecastOf(planning.evaluator), origins: new InstanceOrigins() }));
    this.needs = new RunNeedsFinder(planning.origins, ({ block, key }) => {
      const name = planning.draft.members.get(block.instanceId(key))?.name ?? "";
      const seen = (this.runsOf.get(name) ?? []).filter((run) => upstreamBlocks(block.node).has(run.block.node));
      return seen.map((run) => [run.block.node.label, run.block.instanceId(run.key)] as const);
    });
  }

  /** Undefined after an error in a run that is part of the plan. */
  async of(node: BlockNode, blocks: readonly BlockInstance[]): Promise<ChosenRun[] | undefined> {
    const { evaluator, origins, selection, session } = this.planning;
    const settingFor = plannedFiles(this.planning, node, this.files);
    const runs: Evaluated[] = [];
    let passed = true;
    for (const block of blocks) {
      for (const member of block.expansion().members.values()) {
        const { key } = member;
        const chosen = selection.includes(block.instance(key), node);
        const needs = chosen ? await evaluator.attempt(() => this.needs.of({ block, key })) : NO_NEEDS;
        const setting = chosen ? settingFor(member, needs) : this.unreadFiles();
        const diagnostics = chosen ? session.diagnostics : [];
        const spec = await evaluator.run(diagnostics, (own) => evaluateRun(block, member, setting, own));
        if (spec) runs.push({ block, key, spec, connection: spec.connection, chosen, needs, setting });
        else if (chosen) passed = false;
      }
      if (!passed) return undefined;
    }
    return this.withMembers(evaluator, origins, runs);
  }

  /** For a block that is no part of the plan. Undefined if it cannot be told which runs it has. */
  async leftOut(node: BlockNode): Promise<ChosenRun[] | undefined> {
    const { evaluator, origins } = this.unplanned();
    const blocks = await evaluator.attempt(() =>
      evaluator.blocksOf(node).map((block) => [block, block.expansion()] as const),
    );
    if (blocks.some(([, { shape }]) => shape === "unknown")) return undefined;
    const setting = this.unreadFiles();
    const runs: Evaluated[] = [];
    for (const [block, { members }] of blocks) {
      for (const member of members.values()) {
        const spec = await evaluator.run([], (own) => evaluateRun(block, member, setting, own));
        if (!spec) return undefined;
        runs.push({
          block,
          key: member.key,
          spec,
          connection: spec.connection,
          chosen: false,
          needs: NO_NEEDS,
          setting,
        });
      }
    }
    return this.withMembers(evaluator, origins, runs);
  }

  async resolveChecks(checks: readonly Connected[]): Promise<void> {
    const { evaluator, origins } = this.planning;
    await this.resolve(evaluator, origins, checks);
  }

  private async resolve<T extends Connected>(
    evaluator: Evaluator,
    origins: InstanceOrigins,
    instances: readonly T[],
  ): Promise<ReadonlyMap<Connected, PlannedMember>> {
    const { draft, selection } = this.planning;
    const members = await evaluator.attempt(() => resolveMembers(instances, origins, selection.partial));
    for (const [{ block, key }, member] of members) draft.members.set(block.instanceId(key), member);
    return members;
  }

  private async withMembers(
    evaluator: Evaluator,
    origins: InstanceOrigins,
    runs: readonly Evaluated[],
  ): Promise<ChosenRun[]> {
    const members = await this.resolve(evaluator, origins, runs);
    return runs.flatMap((run) => {
      const member = members.get(run);
      if (!member) return [];
      append(this.runsOf, member.name, run);
      const { machine, host } = member;
      const { object, identity } = run.spec;
      const { source } = run.block.member(run.key);
      const machineAddress =
        source?.block.instance(source.member.key) ?? (machine ? parseInstanceAddress(machine) : undefined);
      const machineHasConnection =
        machineAddress !== undefined && evaluator.blockAt(machineAddress)?.node.config.connection !== undefined;
      // A run over a resource is found by that resource, whatever its `id`.
      const known = object === undefined && typeof identity === "string" ? identity : undefined;
      return { ...run, member, machine, host, identity: known, machineAddress, machineHasConnection };
    });
  }

  private unreadFiles(): SpecSetting {
    return { files: this.files, mayAppear: true, mayChange: () => true, looksSecret: () => false };
  }
}
