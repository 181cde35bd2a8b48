import { formatInstance, formatTarget, type Target, targetContains } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import { type Diagnostic, type Diagnostics, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { State } from "../../state/model.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { Member } from "../evaluate/expansion.ts";
import { Hosts } from "../hosts/hosts.ts";
import { inventoryOf } from "../hosts/inventory.ts";
import { standingDelegates } from "../hosts/standing-delegates.ts";
import type { EngineContext } from "../model/context.ts";
import type { Step } from "../model/events.ts";
import { type CheckSetting, watchCheck } from "../verify/check.ts";
import { withSession } from "./session.ts";
import { openingsOf, stateEvaluator } from "./state-evaluator.ts";

/** Runs the checks alone, side by side. */
export async function verify(
  context: EngineContext,
  state: State,
  targets: readonly Target[],
): Promise<{ readonly diagnostics: Diagnostic[]; readonly failed: boolean }> {
  const { result, diagnostics } = await withSession(context, state, async (session) => {
    const evaluator = stateEvaluator(session, state);
    session.noteStored(state);
    const nodes = [...session.graph.blocks.values()].filter((node) => node.config.mode === "verify");
    const hosts = new Hosts(session, state);
    await openingsOf(session, evaluator, hosts).openFor(nodes);
    const checks = await evaluator.run(session.diagnostics, (own) =>
      chosen(checksOf(evaluator, nodes, own), targets, own),
    );
    if (!checks || hasErrors(session.diagnostics)) return false;
    let inventory: Promise<ReadonlyMap<string, string>> | undefined;
    const localEnvironment = async (): Promise<ReadonlyMap<string, string>> => {
      inventory ??= context.serveInventory?.(() => inventoryOf(evaluator, state, []));
      return (await inventory) ?? new Map();
    };
    const delegates = standingDelegates(session, hosts, state, evaluator);
    return runAll({ session, hosts, delegates, localEnvironment }, checks);
  });
  return { diagnostics, failed: result !== true || hasErrors(diagnostics) };
}

interface Check {
  readonly block: BlockInstance;
  readonly member: Member;
}

function checksOf(evaluator: Evaluator, nodes: readonly BlockNode[], diagnostics: Diagnostics): Check[] {
  const blocks = nodes.flatMap((node) => evaluator.blocksOf(node));
  return blocks.flatMap((block) => {
    const { shape, members } = block.expansion();
    if (shape === "unknown") {
      const detail = "It is over something that does not exist yet. Apply first.";
      diagnostics.push(error(`${block.id} cannot run`, detail, block.node.range));
    }
    return Array.from(members.values(), (member) => ({ block, member }));
  });
}

/** A target names a check, or the object of one. */
function chosen(checks: readonly Check[], targets: readonly Target[], diagnostics: Diagnostics): readonly Check[] {
  const names = (target: Target, { block, member: { key, source } }: Check): boolean =>
    targetContains(target, block.instance(key)) ||
    (source !== undefined && targetContains(target, source.block.instance(source.member.key)));
  for (const target of targets) {
    if (checks.some((check) => names(target, check))) continue;
    diagnostics.push(error("No check matches", `${formatTarget(target)} names no check, and no object of one.`));
  }
  return targets.length === 0 ? checks : checks.filter((check) => targets.some((target) => names(target, check)));
}

async function runAll(setting: CheckSetting, checks: readonly Check[]): Promise<boolean> {
  const { session } = setting;
  const steps = checks.map(({ block, member }, id) => {
    const step: Step = { id, kind: "verify", address: block.instance(member.key) };
    return { block, step };
  });
  const nodes = steps.map(({ step }) => ({ label: `check ${formatInstance(step.address)}`, step, after: [] }));
  session.emit({ kind: "graph", rollouts: [], nodes });
  return (await Promise.all(steps.map(({ block, step }) => watchCheck(setting, step, block)))).every(Boolean);
}
