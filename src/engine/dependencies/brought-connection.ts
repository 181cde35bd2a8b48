import type { BlockNode } from "../../config/graph/model.ts";
import { mayConnect } from "../../config/hooks.ts";
import { withMarks } from "../../values/marks.ts";
import { isMapping, type Value } from "../../values/value.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { Member } from "../evaluate/expansion.ts";
import { type Trace, valueAt } from "../evaluate/origins/trace.ts";
import { Tracer } from "../evaluate/origins/tracer.ts";
import { memo } from "../model/maps.ts";
import type { Instance } from "./instance-origins.ts";
import { idOrigins, machinesOf } from "./machines.ts";

/** Where the connection of a member comes from, if neither its block nor its `resource` names one. */
export type BroughtConnection =
  { readonly kind: "attribute"; readonly value: Value } | { readonly kind: "machine"; readonly machine: Instance };

/** Which machine a member is does not change while one evaluator lives. By the address of the run or the check. */
const machines = new WeakMap<Evaluator, Map<BlockNode, ReadonlyMap<string, Instance>>>();

/** The member's `connection` attribute, or else the `connection` block of its machine. */
export function broughtConnection(block: BlockInstance, member: Member): BroughtConnection | undefined {
  const element = member.object ?? member.each;
  const { config } = block.node;
  if (config.connection || member.source || !element || !mayConnect(config)) return undefined;
  const value = connectionAttribute(element);
  if (value) return { kind: "attribute", value };
  const { evaluator } = block.module;
  const ofBlocks = memo(machines, evaluator, () => new Map());
  const machine = memo(ofBlocks, block.node, () => findMachines(evaluator, block.node)).get(
    block.instanceId(member.key),
  );
  if (machine?.block.node.config.connection) return { kind: "machine", machine };
  return element.kind === "unknown" && element.type.kind === "dynamic"
    ? { kind: "attribute", value: element }
    : undefined;
}

/** The `connection` attribute of an object, unless that is something else by the same name, such as a URL. */
export function connectionAttribute(object: Value): Value | undefined {
  const has = isMapping(object)
    ? object.entries.has("connection")
    : object.kind === "unknown" && object.type.kind === "object" && object.type.attributes.has("connection");
  const value = has ? valueAt(object, "connection") : undefined;
  const mayBeObject = value && value.kind !== "null" && ["object", "map", "dynamic"].includes(value.type.kind);
  return mayBeObject ? withMarks(value, object.marks) : undefined;
}

function findMachines(evaluator: Evaluator, node: BlockNode): Map<string, Instance> {
  const tracer = new Tracer();
  const members = evaluator
    .blocksOf(node)
    .flatMap((block) => Array.from(block.expansion().members.keys(), (key) => ({ block, key })));
  const member = ({ block, key }: Instance): Trace | undefined => tracer.memberOf(block, key);
  const found = machinesOf(members, { member, memberId: (each) => idOrigins(member(each)), host: () => undefined });
  return new Map(Array.from(found, ([{ block, key }, machine]) => [block.instanceId(key), machine]));
}
