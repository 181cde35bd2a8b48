import { formatKey, type InstanceKey } from "../../addresses/address.ts";
import type { RolloutConfig } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { State } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { memberOf, type RecordedMember } from "../../state/run-record.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { type RolloutSite, rolledBy, rolledModuleAround } from "../evaluate/rollout-sites.ts";
import { type Connected, resolveMembers } from "../hosts/members.ts";
import { rolledModuleOf, rolloutOf } from "../model/block-config.ts";
import { append, memo } from "../model/maps.ts";
import type { RolloutSettings } from "../rollouts/model.ts";
import { batchSizes, rolloutSettings } from "../rollouts/settings.ts";
import { evaluateCheck } from "../verify/spec.ts";
import type { Choosing, ManualRun } from "./choose.ts";

export interface PacedMember {
  readonly name: string;
  /** Empty for a member that only has to stay up. */
  readonly runs: ManualRun[];
  readonly gates: Instance[];
}

/** The rollouts over some of a runbook's machines, which share one sequence of batches. */
export interface Pace {
  readonly name: string;
  readonly config: RolloutConfig;
  readonly settings: readonly RolloutSettings[];
  readonly maxFailures: number;
  readonly soakMs: number;
  readonly members: readonly PacedMember[];
  /** The gates without instances, which check the whole group. */
  readonly groupGates: readonly Instance[];
}

/** One instance of a rollout's site. */
interface Named extends Pick<RecordedMember, "name" | "machine" | "host" | "pacedWith"> {
  /** For an instance of a module: the resources in it. */
  readonly parts?: string[];
}

/** A rollout, and whom each instance of its block or module call is for. */
interface Rolled {
  readonly site: RolloutSite;
  readonly members: Map<InstanceKey, Named>;
}

function aliasesOf({ name, machine, host, pacedWith, parts = [] }: Named): string[] {
  return [name, machine, host, pacedWith, ...parts].filter((alias) => alias !== undefined);
}

/** A run that has neither a machine nor a host goes with the rolled module instance that it stands in. */
function namedFor({ block, member }: ManualRun): Named {
  let module = member.machine === undefined && member.host === undefined ? block.module : undefined;
  while (module && !module.tree.call?.rollout) module = module.caller?.parent;
  return { ...member, pacedWith: module?.id };
}

/** Finds the rollouts that protect the members of the chosen runs. Call it inside `Evaluator.run`. */
export function findPaces(
  setting: Choosing,
  state: State,
  runs: readonly ManualRun[],
  diagnostics: Diagnostics,
): Pace[] {
  const rolledAt = new Map<string, Rolled[]>();
  for (const rolled of allRollouts(setting, state, runs))
    for (const alias of [...rolled.members.values()].flatMap(aliasesOf)) append(rolledAt, alias, rolled);
  const groupOf = new Map<Rolled, { readonly blocks: Set<Rolled>; readonly runs: ManualRun[] }>();
  for (const run of runs.filter(({ chosen }) => chosen)) {
    const over = new Set(aliasesOf(namedFor(run)).flatMap((alias) => rolledAt.get(alias) ?? []));
    const [group = { blocks: new Set<Rolled>(), runs: [] }, ...others] = new Set(
      [...over].flatMap((rolled) => groupOf.get(rolled) ?? []),
    );
    group.runs.push(...others.flatMap((other) => other.runs), run);
    for (const rolled of [...over, ...others.flatMap((other) => [...other.blocks])]) {
      group.blocks.add(rolled);
      groupOf.set(rolled, group);
    }
  }
  return [...new Set(groupOf.values())].flatMap(
    (group) => paceOf(setting, [...group.blocks], group.runs, diagnostics) ?? [],
  );
}

/** The members that have runs, in batches. Those that are down go first, and with no healthy one. */
export function intoBatches({ members, settings }: Pace, down: ReadonlySet<PacedMember>): PacedMember[][] {
  const sizeOf = batchSizes({ settings, members: members.map(() => ({ role: "staying" })) });
  const due = members.filter(({ runs }) => runs.length > 0);
  const batches: PacedMember[][] = [];
  for (const kind of [due.filter((member) => down.has(member)), due.filter((member) => !down.has(member))]) {
    // The list of sizes starts afresh, so that the first healthy member is still a canary.
    for (let index = 0; kind.length > 0; index++) batches.push(kind.splice(0, sizeOf(index, false)));
  }
  return batches;
}

function allRollouts({ evaluator }: Choosing, { instances }: State, runs: readonly ManualRun[]): Rolled[] {
  const found = new Map<RolloutSite, Rolled>();
  const add = (block: BlockInstance, instanceKey: InstanceKey, named: Named): void => {
    for (const { site, key } of rolledBy(block, instanceKey)) {
      const { members } = memo(found, site, () => ({ site, members: new Map() }));
      const module = site.owner === block ? undefined : rolledModuleAround(block);
      if (module) memo(members, key, () => ({ name: module.id, parts: [] })).parts?.push(named.name);
      else members.set(key, named);
    }
  };
  for (const node of evaluator.graph.blocks.values()) {
    for (const block of rolloutOf(node) || rolledModuleOf(node) ? evaluator.blocksOf(node) : []) {
      for (const key of block.expansion().members.keys()) {
        const name = block.instanceId(key);
        const stored = instances.get(name)?.current;
        const isRun = node.config.mode === "provisioner";
        if (stored) add(block, key, isRun ? memberOf(decodeRun(stored, block.instance(key))) : { name, machine: name });
      }
    }
  }
  for (const run of runs) add(run.block, run.key, namedFor(run));
  return [...found.values()];
}

function paceOf(
  setting: Choosing,
  blocks: readonly Rolled[],
  runs: readonly ManualRun[],
  diagnostics: Diagnostics,
): Pace | undefined {
  const byAlias = new Map<string, PacedMember>();
  const memberFor = (named: Named, name: string): PacedMember => {
    const aliases = aliasesOf(named);
    const [member = { name: named.machine ?? name, runs: [], gates: [] }] = aliases.flatMap(
      (alias) => byAlias.get(alias) ?? [],
    );
    for (const alias of aliases) memo(byAlias, alias, () => member);
    return member;
  };
  for (const run of runs) memberFor(namedFor(run), run.block.instanceId(run.key)).runs.push(run);
  const groupGates = new Set<BlockInstance>();
  for (const { site, members } of blocks) {
    const paced = Array.from(
      members,
      ([key, named]) => [key, named, memberFor(named, site.id + formatKey(key))] as const,
    );
    for (const { name, range } of site.config.gates) {
      const gate = site.module.block(`verify.${name}`);
      if (!gate) continue;
      if (gate.expansion().shape === "single" && site.owner.expansion().shape !== "single") {
        groupGates.add(gate);
        continue;
      }
      const checksOn = checkFinder(setting, gate);
      for (const [key, named, member] of paced) {
        const checks = checksOn(key, named);
        const detail = `verify.${name} has no instance for ${member.name}. Apply first, or go without batches with -rollout=false.`;
        if (checks.length === 0 && member.runs.length > 0) diagnostics.push(error("Invalid gate", detail, range));
        if (!member.gates.some((other) => other.block === gate)) member.gates.push(...checks);
      }
    }
  }
  const settings = blocks.map(({ site }) => rolloutSettings(site.config, site.module.scope(), diagnostics));
  return (
    blocks[0] && {
      name: blocks.map(({ site }) => site.id).join(", "),
      config: blocks[0].site.config,
      settings,
      maxFailures: Math.min(...settings.map((each) => each.maxFailures)),
      soakMs: Math.max(...settings.map((each) => each.soakMs)),
      members: [...new Set(byAlias.values())],
      groupGates: Array.from(groupGates, (block) => ({ block, key: undefined })),
    }
  );
}

/** The checks on the same member. Where one of the two blocks has no machines, the check with the same key. */
function checkFinder({ origins }: Choosing, block: BlockInstance): (key: InstanceKey, member: Named) => Instance[] {
  const checks = new Map<InstanceKey, Connected>();
  for (const member of block.expansion().members.values())
    checks.set(member.key, { block, key: member.key, connection: evaluateCheck(block, member, [])?.connection });
  const members = resolveMembers([...checks.values()], origins, false);
  const byAlias = new Map<string, Connected[]>();
  for (const [check, member] of members) for (const alias of aliasesOf(member)) append(byAlias, alias, check);
  return (key, member) => {
    const onMember = new Set(aliasesOf(member).flatMap((alias) => byAlias.get(alias) ?? []));
    const byKey = checks.get(key);
    const hasOtherMachine = byKey && member.machine !== undefined && members.get(byKey)?.machine !== undefined;
    return onMember.size > 0 || !byKey || hasOtherMachine ? [...onMember] : [byKey];
  };
}
