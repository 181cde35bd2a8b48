import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import type { Expression } from "../../syntax/tree.ts";
import { describeType } from "../../values/describe.ts";
import { withMarks } from "../../values/marks.ts";
import type { Type } from "../../values/type.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import { connectionAttribute } from "../dependencies/brought-connection.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import { idOrigins } from "../dependencies/machines.ts";
import { type TraceScope, traceOf } from "../evaluate/origins/expressions.ts";
import { type Origins, originsIn, soleResource } from "../evaluate/origins/origins.ts";
import { type Step, stepsOf, type Trace, valueAt } from "../evaluate/origins/trace.ts";
import type { Arguments } from "./arguments.ts";
import { checkConnection, machineConnection } from "./connection.ts";
import { connectionValue } from "./connection-value.ts";

/** One host in the value of `on`. */
export interface NamedHost {
  readonly element: Trace;
  readonly machine: Instance | undefined;
  /** Parts of it may be unknown. */
  readonly connection: Arguments;
}

export interface NamedHosts {
  /** In the order in which they are tried. */
  readonly hosts: readonly NamedHost[];
  readonly isCollection: boolean;
  /** False while it is unknown which hosts there are. */
  readonly complete: boolean;
}

const TAKES =
  '"on" takes a machine whose resource has a connection block, an object with a "connection" attribute, or a list or map of those.';

/** The hosts that an `on` argument names. Undefined if it is null. Call it inside `Evaluator.run` or `attempt`. */
export function hostsNamedBy(on: Expression, at: TraceScope, diagnostics: Diagnostics): NamedHosts | undefined {
  const whole = evaluate(on, at.scope, diagnostics);
  if (whole.kind === "null") return undefined;
  const hosts: NamedHost[] = [];
  let complete = true;
  let refused = false;
  const refuse = (path: readonly Step[], problem: string): void => {
    const steps = whole.deepMarks ? "" : path.map((step) => `[${JSON.stringify(step)}]`).join("");
    const subject = path.length === 0 ? "This" : steps ? `The element ${steps}` : "One element";
    if (!refused) diagnostics.push(error("Invalid on argument", `${TAKES} ${subject} ${problem}.`, on.range));
    refused = true;
  };
  const visit = (element: Trace, value: Value, path: readonly Step[]): void => {
    if (value.kind === "null") return;
    if (isCollection(value)) {
      for (const step of stepsOf(value) ?? [])
        visit(element.at(step), withMarks(valueAt(value, step), value.marks), [...path, step]);
      return;
    }
    if (!mayHoldHost(value.type)) refuse(path, `is of type ${describeType(value.type)}`);
    else if (value.kind === "unknown" && value.type.kind !== "object") complete = false;
    else add(element, value, path);
  };
  const add = (element: Trace, value: Value, path: readonly Step[]): void => {
    const attribute = connectionAttribute(value);
    const machine = machineOf(element, attribute !== undefined);
    const connection = attribute
      ? connectionValue(attribute, on.range, diagnostics)
      : machine && machineConnection(machine, diagnostics);
    if (!connection) {
      if (value.kind === "unknown" && !machine) complete = false;
      else
        refuse(
          path,
          machine ? `is ${machine.block.instanceId(machine.key)}, which has no connection block` : "is neither",
        );
      return;
    }
    checkConnection(connection);
    hosts.push({ element, machine, connection });
  };
  visit(traceOf(on, at), whole, []);
  return { hosts, isCollection: isCollection(whole), complete };
}

/** What can be said of an `on` before anything is planned. */
export function checkOn(on: Expression, scope: Scope, diagnostics: Diagnostics): void {
  const { type } = evaluate(on, scope, diagnostics);
  if (mayHoldHost(type)) return;
  diagnostics.push(error("Invalid on argument", `${TAKES} This is of type ${describeType(type)}.`, on.range));
}

function mayHoldHost({ kind }: Type): boolean {
  return kind !== "string" && kind !== "number" && kind !== "bool";
}

/** `{ a = {...}, b = {...} }` is a map of hosts. `{ id = "i-1" }` and `{ connection = {...} }` are one host each. */
function isCollection(value: Value): boolean {
  if (!isMapping(value)) return isSequence(value);
  if (connectionAttribute(value) || value.entries.get("id")?.type.kind === "dynamic") return false;
  return [...value.entries.values()].every(({ type }) => mayHoldHost(type));
}

/** The origin of its `id`, else that of the address in its `connection` attribute or its only origin with a connection. */
function machineOf(element: Trace, hasAttribute: boolean): Instance | undefined {
  const byId = soleResource(idOrigins(element));
  if (byId) return byId;
  return hasAttribute ? soleResource(element.at("connection").at("host").origins()) : onlyConnected(element.origins());
}

function onlyConnected(origins: Origins): Instance | undefined {
  const connected = new Map<string, Instance>();
  for (const origin of originsIn(origins)) {
    if (origin.kind === "instance" && origin.block.node.config.connection && origin.block.address.mode === "managed")
      connected.set(origin.block.instanceId(origin.key), origin);
  }
  const [only, second] = connected.values();
  return second ? undefined : only;
}
