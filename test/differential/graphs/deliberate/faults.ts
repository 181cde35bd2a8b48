// Ways to turn Stemform's outcome of a step into that of a faulty engine. Addresses are written as in the examples.
import type { Document } from "../../harness-normalise.ts";
import type { Witnessed } from "../ours.ts";
import { objectsOf } from "../outcome.ts";

export type Fault = (ours: Witnessed) => void;

/** The examples write `h_` for the prefix that is different in each history. */
export function withoutHistory(text: string) {
  return text.replace(/h\d+_/g, "h_");
}

function find<T>(items: T[], isWanted: (item: T) => boolean) {
  const found = items.find(isWanted);
  if (found === undefined) throw new Error("The outcome lacks what the fault is to spoil.");
  return found;
}

function keyOf(table: object, name: string) {
  return find(Object.keys(table), (key) => withoutHistory(key) === name);
}

function objectAt({ state }: Witnessed, address: string) {
  return find(objectsOf(state), (item) => withoutHistory(item.address) === address).object;
}

export function losesObject(address: string): Fault {
  return (ours) => {
    const object = objectAt(ours, address);
    for (const resource of ours.state.resources)
      resource.instances = resource.instances.filter((each) => each !== object);
  };
}

export function storesObject(address: string, fields: Document): Fault {
  return (ours) => Object.assign(objectAt(ours, address), fields);
}

/** `fields` go into the entry's `change`, all but `previous_address`. */
export function plansChange(address: string, { previous_address: previous, ...fields }: Document): Fault {
  return ({ plan }) => {
    const entry = find(plan?.changes ?? [], (item) => withoutHistory(item.address) === address);
    Object.assign(entry.change, fields);
    if (previous) entry.previous_address = previous.replace("h_", /h\d+_/.exec(entry.address)?.[0]);
  };
}

export function omitsChange(address: string): Fault {
  return ({ plan }) => {
    const entry = find(plan?.changes ?? [], (item) => withoutHistory(item.address) === address);
    plan?.changes.splice(plan.changes.indexOf(entry), 1);
  };
}

export function plansOutput(name: string, fields: Document): Fault {
  return ({ plan }) => plan && Object.assign(plan.outputs[keyOf(plan.outputs, name)], fields);
}

export function storesOutput(name: string, value: Document): Fault {
  return ({ state }) => Object.assign(state.outputs[keyOf(state.outputs, name)], { value });
}

export function losesOutput(name: string): Fault {
  return ({ state }) => Reflect.deleteProperty(state.outputs, keyOf(state.outputs, name));
}

function nodeOf({ graph }: Witnessed, label: string) {
  return find(graph, ({ operation }) => withoutHistory(`${operation?.kind} ${operation?.address}`) === label);
}

export function alsoWaits(operation: string, other: string): Fault {
  return (ours) => nodeOf(ours, operation).after.push(ours.graph.indexOf(nodeOf(ours, other)));
}

/** The creation never starts, and so there is no object. */
export function skipsCreation(address: string): Fault {
  return (ours) => {
    const skipped = ours.graph.indexOf(nodeOf(ours, `write ${address}`));
    ours.timeline = ours.timeline.filter(({ node }) => node !== skipped);
    losesObject(address)(ours);
  };
}
