import { formatTarget, type Target, targetContains } from "../../addresses/address.ts";
import type { BlockNode, ReferenceGraph } from "../../config/graph/model.ts";
import { error, fail, hasErrors } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import type { InstanceOrigins } from "../dependencies/instance-origins.ts";
import { namesBlock } from "../dependencies/targets.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import { type Connected, resolveMembers } from "../hosts/members.ts";
import { OnReader } from "../hosts/on-reader.ts";
import type { PlannedMember, PlannedOn } from "../model/member.ts";
import type { Reporting } from "../model/services.ts";
import { describeOn } from "../runs/plan-on.ts";
import { evaluateRun, looksSecret, type RunSpec, type SpecSetting } from "../runs/spec.ts";

/** One instance of a runbook. */
export interface ManualRun extends Connected {
  readonly spec: RunSpec;
  readonly member: PlannedMember;
  readonly on: PlannedOn | undefined;
  /** False for an instance that the address leaves out. It still counts in its rollout. */
  readonly chosen: boolean;
}

export function runbookNamed({ blocks, runbooks }: ReferenceGraph, target: Target): BlockNode {
  const name = formatTarget(target);
  const isNamed = ({ label }: BlockNode): boolean => target.kind === "block" && namesBlock(target, label);
  const node = [...runbooks.values()].find(isNamed);
  if (node) return node;
  if ([...blocks.values()].some((each) => isNamed(each) && each.config.mode === "provisioner"))
    fail(`${name} is no runbook`, `It does not have when = manual. To repeat it, apply with -replace='${name}'.`);
  const labels = [...runbooks.keys()];
  const others = labels.length === 0 ? "" : didYouMean(name, labels) || ` These have it: ${labels.join(", ")}.`;
  return fail("No such runbook", `${name} names no provisioner with when = manual.${others}`);
}

export interface Choosing {
  readonly session: Reporting;
  /** It sees the state as it stands. */
  readonly evaluator: Evaluator;
  readonly origins: InstanceOrigins;
  readonly files: LocalFiles;
}

/** Evaluates all instances of a runbook. Undefined after an error in one that the address names. */
export async function runsOf(
  { session, evaluator, origins, files }: Choosing,
  node: BlockNode,
  target: Target,
): Promise<ManualRun[] | undefined> {
  const { diagnostics, secrets } = session;
  const setting: SpecSetting = {
    files,
    mayAppear: false,
    mayChange: () => false,
    looksSecret: (text) => looksSecret(text, secrets),
  };
  const tooEarly = (id: string): void => {
    diagnostics.push(
      error(`${id} cannot run`, "It refers to something that does not exist yet. Apply first.", node.range),
    );
  };
  const blocks = await evaluator.run(diagnostics, () =>
    evaluator.blocksOf(node).map((block) => [block, block.expansion()] as const),
  );
  const reader = new OnReader();
  const runs: Omit<ManualRun, "member">[] = [];
  for (const [block, { shape, members }] of blocks ?? []) {
    if (shape === "unknown" && names(target, block.instance(target.kind === "block" ? target.key : undefined)))
      tooEarly(block.id);
    for (const member of members.values()) {
      const { key } = member;
      const chosen = names(target, block.instance(key));
      const spec = await evaluator.run(chosen ? diagnostics : [], (own) => evaluateRun(block, member, setting, own));
      const isKnown = [spec?.given, spec?.connection, spec?.expect].every((part) => part?.value.whollyKnown ?? true);
      if (chosen && !spec) return undefined;
      if (chosen && !isKnown) tooEarly(block.instanceId(key));
      const written = chosen ? spec?.config.on : undefined;
      const on = written && (await evaluator.run(diagnostics, (own) => reader.read({ block, key }, written, own)));
      if (spec) runs.push({ block, key, spec, connection: spec.connection, chosen, on: on && describeOn(on, secrets) });
    }
  }
  if (!blocks || hasErrors(diagnostics)) return undefined;
  if (!runs.some(({ chosen }) => chosen)) {
    const example = runs[0]
      ? `Its first is ${runs[0].block.instanceId(runs[0].key)}.`
      : "What it is over may have yet to be applied.";
    fail("Nothing to run", `${formatTarget(target)} names no instance of the runbook. ${example}`);
  }
  const members = await evaluator.attempt(() => resolveMembers(runs, origins, false));
  return runs.flatMap((run) => {
    const member = members.get(run);
    return member ? { ...run, member } : [];
  });
}

/** A module without a key stands for all of its instances. */
function names(target: Target, address: PlannedMember["address"]): boolean {
  const module = target.module.map((step, index) => (step.key === undefined ? (address.module[index] ?? step) : step));
  return targetContains({ ...target, module }, address);
}
