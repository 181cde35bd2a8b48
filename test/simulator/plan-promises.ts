// The promises about what a plan says: 1, 8 and 12.
import type { PlanJson, ResourceJson, RunJson } from "./engine.ts";
import { runAddress } from "./hcl.ts";
import { blockOf, keyOf } from "./scenario.ts";
import { type Blame, isWanted, keyIn, type Situation, steadyBlock } from "./situation.ts";
import type { Act, Box } from "./world.ts";

type Command = Extract<Act, { kind: "run" | "undo" }>;

const runs = ({ action }: RunJson): boolean => ["run", "may-run", "replace"].includes(action);
const undoes = (change: RunJson): boolean => change.undoes === true || change.may_undo === true;
const changes = ({ change }: ResourceJson): boolean => change.actions[0] !== "no-op";
const hostOf = (label: string | undefined) => label?.replace(/:\d+$/, "");

export function machineChanges({ resource_changes: all = [] }: PlanJson): ResourceJson[] {
  return all.filter((each) => each.name === "node" && changes(each));
}

export function plannedChanges(plan: PlanJson): string[] {
  return [
    ...(plan.resource_changes ?? []).filter(changes).map(({ address, change }) => `${change.actions} ${address}`),
    ...(plan.run_changes ?? []).flatMap((change) => {
      const undo = undoes(change)
        ? `, ${change.undoes ? "undo" : "may undo"} on ${change.undo_host ?? change.host}`
        : "";
      return change.action === "no-op" && !undo ? [] : `${change.action} ${change.address} on ${change.host}${undo}`;
    }),
  ];
}

/** Promise 1. Each command that executes uses up one entry of the plan, and one line of the progress. */
export class Approved {
  private readonly left: Record<Command["kind"], RunJson[]>;
  private readonly announced = { run: 0, undo: 0 };

  constructor(
    plan: PlanJson,
    private readonly blame: Blame,
  ) {
    const all = plan.run_changes ?? [];
    const repeated = (plan.rollouts ?? []).flatMap((rollout) => rollout.repeated ?? []);
    const again = all.filter(({ name }) => repeated.some((label) => label.endsWith(`.${name}`)));
    this.left = { run: [...all, ...again].filter(runs), undo: all.filter(undoes) };
  }

  announce(step: string): void {
    if (step === "run" || step === "undo") this.announced[step]++;
  }

  execute({ kind, service, via, box }: Command): void {
    const text = `${kind} of ${service} for ${box.id}, on ${via}`;
    if (--this.announced[kind] < 0) this.blame("1 not in the progress", text);
    const left = this.left[kind];
    const own = left.filter(({ name }) => name.startsWith(`${service}_`));
    const entry =
      own.find((change) => hostOf(kind === "undo" ? (change.undo_host ?? change.host) : change.host) === via) ??
      own.find(({ host }) => kind === "run" && host === undefined);
    if (entry) left.splice(left.indexOf(entry), 1);
    else this.blame(kind === "undo" && own.length > 0 ? "1 undo on another host" : `1 unplanned ${kind}`, text);
  }
}

/** Promise 8, given the full plan from the same state. */
export function comparePartial({ config, aim }: Situation, partial: PlanJson, full: PlanJson, blame: Blame): void {
  const id = ({ address, deposed }: RunJson | ResourceJson): string => `${address} ${deposed ?? ""}`.trim();
  // A record may be set aside under another key in each plan.
  const record = (change: RunJson): string => change.before?.id ?? id(change);
  const undone = new Set((full.run_changes ?? []).filter(undoes).map(record));
  for (const change of (partial.run_changes ?? []).filter(undoes)) {
    if (!undone.has(record(change))) blame("8 undoes what the full plan keeps", id(change));
  }
  // Where no block looks beyond its own member, each machine's share of the plan stands alone.
  const alone = config.blocks.every(({ peers, after }, at) => peers === "none" && (at === 0 || after !== "whole"));
  if (!aim || !alone || config.fleet !== "provider") return;
  const { key } = aim.member;
  const taken = new Set(machineChanges(partial).map(id));
  const wanted = machineChanges(full).filter(({ change }) => change.actions.join() !== "delete");
  if (aim.kind === "target" && aim.what === "run") {
    for (const address of taken) if (keyIn(address) !== key) blame("8 takes another machine", address);
    for (const { address } of wanted) {
      if (keyIn(address) === key && !taken.has(address)) blame("8 leaves out what is needed", address);
    }
  }
  if (aim.kind === "exclude" && aim.what === "machine") {
    for (const { address } of wanted) {
      if (keyIn(address) !== key && !taken.has(address)) blame("8 leaves out another machine", address);
    }
    const planned = new Set((partial.run_changes ?? []).filter(runs).map(({ address }) => address));
    const inFull = new Set(
      (full.run_changes ?? []).filter(({ action }) => action === "run").map(({ address }) => address),
    );
    // Without a rollout, a resource that depends on an excluded one is left out whole, as in OpenTofu.
    const needsWhole = !config.rollout && config.blocks.some(({ mentions }) => mentions === "part");
    for (const block of config.blocks) {
      for (const member of config.members) {
        const address = runAddress(config, block, member.key);
        if (member.key === key && planned.has(address)) blame("8 takes what needs the excluded", address);
        if (member.key !== key && !needsWhole && inFull.has(address) && !planned.has(address))
          blame("8 leaves out another run", address);
      }
    }
  }
}

/** Promise 12, as a run's commands start. */
export function checkDroppedFiles(situation: Situation, plan: PlanJson, { box, service }: Command, blame: Blame): void {
  const { config, created } = situation;
  const block = blockOf(config, service);
  const key = keyOf(config, box.member);
  if (!block || key === undefined) return;
  const entry = plan.run_changes?.find((each) => each.address === runAddress(config, block, key) && runs(each));
  for (const path of entry?.pruned_files ?? [])
    if (box.files.has(path) && created.has(`${box.id} ${path}`)) blame("12 not pruned", `${path} on ${box.id}`);
  for (const file of steadyBlock(situation, box, block)?.files ?? []) {
    const path = `${service}/${file}`;
    if (block.files.includes(file) || !box.files.has(path) || entry?.kept_files?.includes(path)) {
      const prunable = block.uploads === "pruned" && created.has(`${box.id} ${path}`) && !block.files.includes(file);
      if (prunable && !entry?.pruned_files?.includes(path)) blame("12 pruning not planned", `${path} on ${box.id}`);
    } else blame("12 a file stays unannounced", `${path} on ${box.id}`);
  }
}

export function checkRemoval(situation: Situation, box: Box, path: string, blame: Blame): void {
  const [service = "", file = ""] = path.split("/");
  const block = blockOf(situation.config, service);
  if (!block || !isWanted(situation, box)) return;
  if (block.uploads !== "pruned" || block.files.includes(file)) blame("12 a file was removed", `${path} on ${box.id}`);
}
