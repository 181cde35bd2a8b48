import {
  formatInstance,
  formatName,
  formatStaticModule,
  formatTarget,
  type InstanceAddress,
  type Target,
} from "../../addresses/address.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import type { ModuleTree, MovedConfig } from "../../config/model.ts";
import { type Diagnostics, error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import { locationOf } from "../../diagnostics/range.ts";
import type { StoredInstance } from "../../state/model.ts";
import { followObjects, InstanceMover, type Move, type MoveResult } from "../../state/move.ts";
import { reportReleased } from "../dependencies/released.ts";
import { labelOf } from "../dependencies/targets.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { allModules, staticPath, within } from "../model/module-paths.ts";
import { impliedMoves } from "./implied-moves.ts";

interface Statement extends MovedConfig {
  readonly tree: ModuleTree;
}

/** With no key at either end, every instance moves and keeps its key. */
function movesWhole({ from, to }: Pick<MovedConfig, "from" | "to">): boolean {
  return [from, to].every((end) => (end.kind === "block" ? end.key : end.module.at(-1)?.key) === undefined);
}

function statementsOf(root: ModuleTree): Statement[] {
  return allModules(root).flatMap((tree) => tree.module.moved.map((moved) => ({ ...moved, tree })));
}

/** Applies `moved` blocks, and the moves that adding or dropping `count` implies. Gives each moved instance's origin. */
export function applyMoves(
  root: ModuleTree,
  graph: ReferenceGraph,
  instances: Map<string, StoredInstance>,
  diagnostics: Diagnostics,
): Map<string, InstanceAddress> {
  const origins = new Map<string, InstanceAddress>();
  const statements = statementsOf(root);
  checkStatements(statements, diagnostics);
  if (hasErrors(diagnostics)) return origins;
  const blocked = new Map<string, Move>();
  const mover = new InstanceMover(instances);
  const move = (from: Target, to: Target): MoveResult => {
    const result = mover.move(from, to);
    for (const entry of result.blocked) blocked.set(formatInstance(entry.from), entry);
    for (const entry of result.moved) {
      const id = formatInstance(entry.from);
      origins.set(formatInstance(entry.to), origins.get(id) ?? entry.from);
      origins.delete(id);
      blocked.delete(id);
    }
    return result;
  };
  // Statements may chain or nest in any order, so they are tried until nothing more moves.
  const active = new Set(inChainOrder(statements));
  const passedOn = new Set(statements.map((statement) => nameIn(statement, statement.from)));
  for (let round = 0, moving = true; moving && round < statements.length; round++) {
    moving = false;
    for (const statement of active) {
      const { tree, from, to } = statement;
      const results = mover.storedModules(tree.path).map((module) => move(within(module, from), within(module, to)));
      moving ||= results.some(({ moved }) => moved.length > 0);
      // What is in the way moves on, and will be in the way again at the next link.
      if (passedOn.has(nameIn(statement, to)) && results.some((result) => result.blocked.length > 0))
        active.delete(statement);
    }
  }
  const explicit = new Set(
    statements.flatMap((statement) =>
      [statement.from, statement.to]
        .map((end) => within(staticPath(statement.tree), end))
        .flatMap((end) => [...(movesWhole(statement) ? [] : [labelOf(end)]), formatStaticModule(end.module)]),
    ),
  );
  for (const [from, to] of impliedMoves({ root, graph, instances, origins, explicit })) move(from, to);
  followObjects(instances, new Map(Array.from(origins, ([id, origin]) => [formatInstance(origin), id])));
  reportReleased(instances, origins, diagnostics);
  if (blocked.size > 0) {
    const lines = Array.from(blocked, ([id, { to }]) => `  ${id} could not move to ${formatInstance(to)}`);
    const detail = `Something is already at the new address:\n${lines.join("\n")}\nWhat could not move is destroyed. To keep it, use "stemform state" commands first.`;
    diagnostics.push(warning("Unresolved resource instance address changes", detail));
  }
  return origins;
}

function nameIn({ tree }: Statement, end: Target): string {
  return formatTarget(within(staticPath(tree), end));
}

/** Each statement comes after the one that moves something to its origin. */
function inChainOrder(statements: readonly Statement[]): Statement[] {
  const byTo = new Map(statements.map((statement) => [nameIn(statement, statement.to), statement]));
  const ordered = new Set<Statement>();
  for (const last of statements) {
    const chain: Statement[] = [];
    for (let link: Statement | undefined = last; link && !ordered.has(link); link = byTo.get(nameIn(link, link.from)))
      chain.push(link);
    for (const link of chain.reverse()) ordered.add(link);
  }
  return [...ordered];
}

function checkStatements(statements: readonly Statement[], diagnostics: Diagnostics): void {
  const byFrom = new Map<string, Statement>();
  const byTo = new Map<string, Statement>();
  for (const statement of statements) {
    const [from, to] = [nameIn(statement, statement.from), nameIn(statement, statement.to)];
    const rival = [byFrom.get(from), byTo.get(to)].find(
      (other) => other && (nameIn(other, other.from) !== from || nameIn(other, other.to) !== to),
    );
    if (from === to)
      diagnostics.push(error("Redundant move statement", `It moves ${from} to where it is.`, statement.range));
    else if (rival) {
      const detail = `The block at ${locationOf(rival.range)} moves ${nameIn(rival, rival.from)} to ${nameIn(rival, rival.to)}. An object has one origin and one destination.`;
      diagnostics.push(error("Ambiguous move statements", detail, statement.range));
    }
    byFrom.set(from, statement);
    byTo.set(to, statement);
  }
  if (hasErrors(diagnostics)) return;
  // No two statements lead to the same one, so a walk that meets an earlier walk is on no loop.
  const walked = new Set<Statement>();
  const looping = statements.find((start) => {
    let link: Statement | undefined = start;
    if (walked.has(start)) return false;
    for (; link && !walked.has(link); link = byFrom.get(nameIn(link, link.to))) walked.add(link);
    return link === start;
  });
  if (looping) {
    const detail = `These moves lead back to ${nameIn(looping, looping.from)}, so they have no end.`;
    diagnostics.push(error("Cyclic dependency in move statements", detail, looping.range));
  }
}

/** Once the instances are known: nothing may be declared where a `moved` block says that it no longer is. */
export function checkMovedAway(evaluator: Evaluator, diagnostics: Diagnostics): void {
  for (const { tree, from, to, range } of statementsOf(evaluator.context.configuration.root)) {
    const whole = movesWhole({ from, to });
    const declared = evaluator.instancesOf(tree).some((start) => {
      let module = start;
      for (const [depth, { name, key }] of from.module.entries()) {
        const call = module.call(name);
        if (call && whole && from.kind === "module" && depth === from.module.length - 1) return true;
        if (!call?.expansion().members.has(key)) return false;
        module = call.child(key);
      }
      if (from.kind === "module") return true;
      const block = module.block(formatName(from));
      return block !== undefined && (whole || block.declared().has(from.key));
    });
    if (!declared) continue;
    const detail = `${formatTarget(from)} is still declared. Rename it to ${formatTarget(to)}, or remove this block.`;
    diagnostics.push(error("Moved object still exists", detail, range));
  }
}
