import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { isInvariant } from "../../language/invariance.ts";
import type { Expression } from "../../syntax/tree.ts";
import { type Instance, InstanceOrigins } from "../dependencies/instance-origins.ts";
import { idOfInstance, machinesOf } from "../dependencies/machines.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { originId, originsIn } from "../evaluate/origins/origins.ts";
import { outline, type Trace } from "../evaluate/origins/trace.ts";
import { rolledModuleAround } from "../evaluate/rollout-sites.ts";
import { memo } from "../model/maps.ts";
import { addressOf, known } from "./addresses.ts";
import type { Arguments } from "./arguments.ts";
import { namedConnection } from "./connection.ts";
import { hostsNamedBy, type NamedHosts } from "./on-value.ts";

export interface On extends NamedHosts {
  /** The hosts are the members of the block that the `on` stands in. */
  readonly group: boolean;
}

/** Reads `on` arguments with one evaluator. It remembers what it has read, so its values must stay as they are. */
export class OnReader {
  private readonly origins = new InstanceOrigins();
  private readonly shared = new Map<BlockInstance, Map<Expression, { readonly on: On | undefined }>>();
  private readonly members = new Map<BlockInstance, string[][]>();

  /** Undefined if it is null. Call it inside `Evaluator.run` or `attempt`. */
  read({ block, key }: Instance, expression: Expression, diagnostics: Diagnostics): On | undefined {
    const at = this.origins.tracer.scopeOf(block, key);
    const read = (): { readonly on: On | undefined } => {
      const named = hostsNamedBy(expression, at, diagnostics);
      return { on: named && { ...named, group: this.isOwnGroup(block, named) } };
    };
    if (!isInvariant(expression, at.scope)) return read().on;
    const ofBlock = memo(this.shared, block, () => new Map());
    return memo(ofBlock, expression, read).on;
  }

  /** For a hook in the call of the module around a block. Its hosts are taken as they come. */
  readInCall(block: BlockInstance, expression: Expression): On | undefined {
    const module = rolledModuleAround(block);
    const at = module && this.origins.tracer.scopeOfCall(module);
    const named = at && hostsNamedBy(expression, at, []);
    return named && { ...named, group: false };
  }

  /** However each is spelled: every member is among the hosts, and every host among the members. */
  private isOwnGroup(block: BlockInstance, { hosts, isCollection, complete }: NamedHosts): boolean {
    if (!isCollection || !complete || !block.node.config.repetition) return false;
    const members = memo(this.members, block, () => this.namesOfMembers(block));
    const named = hosts.map(({ element, machine, connection }) => namesOf(element, machine, connection));
    const covers = (left: string[][], right: string[][]): boolean => {
      const all = new Set(left.flat());
      return right.every((names) => names.some((name) => all.has(name)));
    };
    return members.length === named.length && covers(members, named) && covers(named, members);
  }

  private namesOfMembers(block: BlockInstance): string[][] {
    const members = Array.from(block.expansion().members.keys(), (key) => ({ block, key }));
    const machines = machinesOf(members, this.origins);
    return members.map((each) =>
      namesOf(this.origins.member(each), machines.get(each), namedConnection(block, block.member(each.key), [])),
    );
  }
}

/** All that tells one host from another: its machine, its address, and its value with where that came from. */
function namesOf(
  element: Trace | undefined,
  machine: Instance | undefined,
  connection: Arguments | undefined,
): string[] {
  const sources = element && Array.from(originsIn(element.origins()), originId).sort();
  const value = element && `${outline(element.value())} ${sources}`;
  return [machine && idOfInstance(machine), known(addressOf(connection)), value].filter((name) => name !== undefined);
}
