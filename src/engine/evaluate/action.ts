import { formatKey, type InstanceAddress, type InstanceKey } from "../../addresses/address.ts";
import { actionNamed, CALLER } from "../../config/graph/actions.ts";
import type { ActionNode } from "../../config/graph/model.ts";
import type { ActionReference } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import { withVariables } from "../../language/scopes.ts";
import { toSafeInteger } from "../../values/number.ts";
import type { Value } from "../../values/value.ts";
import { memo } from "../model/maps.ts";
import type { BlockInstance } from "./block-instance.ts";
import type { Cell } from "./cell.ts";
import { type Expansion, expand, type Member } from "./expansion.ts";
import type { ModuleInstance } from "./module-instance.ts";

export interface ActionInstance {
  readonly node: ActionNode;
  readonly module: ModuleInstance;
  readonly member: Member;
}

const expansions = new WeakMap<ModuleInstance, Map<ActionNode, Cell<Expansion>>>();

export function actionExpansion(node: ActionNode, module: ModuleInstance): Expansion {
  const make = (): Cell<Expansion> =>
    module.evaluator.cell((diagnostics) => expand(node.config.repetition, module.scope(), diagnostics));
  const cells = memo(expansions, module, () => new Map<ActionNode, Cell<Expansion>>());
  return memo(cells, node, make).get();
}

export function actionAddress({ node: { config }, module, member }: ActionInstance): InstanceAddress {
  return { module: module.path, mode: "action", type: config.type, name: config.name, key: member.key };
}

/** The instance that an entry of a trigger names, for one instance of the resource. */
export function triggeredAction(
  block: BlockInstance,
  resourceKey: InstanceKey,
  reference: ActionReference,
  diagnostics: Diagnostics,
): ActionInstance | undefined {
  const { module } = block;
  const node = actionNamed(module.evaluator.graph, module.tree, reference);
  if (!node) return undefined;
  const value = reference.key && evaluate(reference.key, block.scope(block.member(resourceKey)), diagnostics);
  const key =
    value?.kind === "string" ? value.value : value?.kind === "number" ? toSafeInteger(value.value) : undefined;
  const member = actionExpansion(node, module).members.get(key);
  if (member) return { node, module, member };
  const repetition = node.config.repetition?.kind;
  const detail = `${block.instanceId(resourceKey)} triggers ${reference.name}${formatKey(key)}, which the action's ${repetition} does not give. Correct the key or the ${repetition}.`;
  diagnostics.push(error("Reference to non-existent action instance", detail, reference.range));
  return undefined;
}

export function withCaller(scope: Scope, caller: Value | undefined): Scope {
  return caller ? withVariables(scope, new Map([[CALLER, caller]])) : scope;
}
