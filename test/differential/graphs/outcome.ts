import { type Document, normaliseState } from "../harness-normalise.ts";

export interface StateFile {
  resources: Document[];
  outputs: Record<string, Document>;
}

/** A node of an apply graph. Most only pass order along, and have no `operation`. */
export interface OrderNode {
  operation?: { kind: "write" | "delete"; address: string; deposed?: string };
  after: number[];
}

/** What one tool made of one step. */
export interface Outcome {
  verdict: "ok" | "plan failed" | "apply failed";
  errors: string[];
  plan?: { changes: Document[]; outputs: Record<string, Document>; views: Document };
  /** What OpenTofu had planned when it gave up. It lacks whatever lies behind the error. */
  refusedPlan?: Outcome["plan"];
  state: StateFile;
  effects: string[];
  graph: OrderNode[];
}

/** An outcome with names in place of random ids, and its parts by address. A root output's is "output.NAME". */
export interface Comparable extends Pick<Outcome, "verdict" | "errors" | "effects"> {
  changes: Record<string, Document>;
  plannedOutputs: Record<string, Document>;
  views: Document;
  objects: Record<string, Document>;
  outputs: Record<string, Document>;
}

export const NO_STATE: StateFile = { resources: [], outputs: {} };

export function stateText({ resources, outputs }: StateFile) {
  const head = { version: 4, terraform_version: "1.11.0", serial: 1, lineage: "generated" };
  return JSON.stringify({ ...head, outputs, resources });
}

/** The rest of what policy and cost tools read in a plan's JSON, by address. */
export function viewsOf(plan: Document, owns = (_address: string) => true) {
  const resourcesIn = (module: Document = {}): Document[] => [
    ...(module.resources ?? []).filter(({ deposed_key }: Document) => !deposed_key),
    ...(module.child_modules ?? []).flatMap(resourcesIn),
  ];
  const byAddress = (items: Document[] = []) =>
    Object.fromEntries(
      items.map((item) => [item.address.to_display ?? item.address, item]).filter(([key]) => owns(key)),
    );
  return {
    checks: byAddress(plan.checks),
    planned: byAddress(resourcesIn(plan.planned_values?.root_module)),
    prior: byAddress(resourcesIn(plan.prior_state?.values?.root_module)),
    drift: byAddress(plan.resource_drift),
  };
}

export function objectsOf({ resources }: StateFile) {
  return resources.flatMap(({ module, mode, type, name, instances }) =>
    instances.map((object: Document) => {
      const key = object.index_key === undefined ? "" : `[${JSON.stringify(object.index_key)}]`;
      return { address: `${module ? `${module}.` : ""}${mode === "data" ? "data." : ""}${type}.${name}${key}`, object };
    }),
  );
}

/** Once the stored dependencies lead OpenTofu into a cycle, a history only gets any further without them. */
export function stateAfter(outcome: Outcome | undefined) {
  const state = structuredClone(outcome?.state ?? NO_STATE);
  if (outcome?.errors[0]?.startsWith("Cycle:")) for (const { object } of objectsOf(state)) delete object.dependencies;
  return state;
}

/** What the `taint` command does, without the cost of a process. */
export function withTaints(state: StateFile, addresses: string[]) {
  const copy = structuredClone(state);
  for (const { address, object } of objectsOf(copy)) {
    if (addresses.includes(address) && !object.deposed) object.status = "tainted";
  }
  return copy;
}

/** Names each object after where and when it first appeared, in place of its random id and deposed key. */
export class Names {
  private readonly names = new Map<string, string>();

  learn(state: StateFile, step: number) {
    for (const { address, object } of objectsOf(state)) {
      const { id } = object.attributes;
      if (id && !this.names.has(id)) this.names.set(id, `${address.replaceAll('"', "")}@${step}`);
      if (object.deposed) this.names.set(object.deposed, this.of(id));
    }
  }

  /** A deposed key that never reached a state belongs to the object that was current. */
  operation({ kind, address, deposed }: NonNullable<OrderNode["operation"]>, before: StateFile) {
    const old = deposed !== undefined && objectsOf(before).some(({ object }) => object.deposed === deposed);
    return `${kind} ${address}${old ? ` (deposed ${this.of(deposed)})` : ""}`;
  }

  comparable({ verdict = "ok", errors = [], plan, state, effects = [] }: Partial<Outcome>): Comparable {
    const text = JSON.stringify({ plan, state, effects })
      .replace(/[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, (id) => this.of(id))
      .replace(/(?<="deposed":")\w+/g, (key) => this.of(key));
    const masked = JSON.parse(text);
    const keyed = (address: string, { deposed }: Document) => (deposed ? `${address} (deposed ${deposed})` : address);
    const objects = objectsOf(masked.state).map(({ address, object }) => [keyed(address, object), object]);
    normaliseState(masked.state);
    const byAddress = (outputs = {}) =>
      Object.fromEntries(Object.entries(outputs).map(([name, output]) => [`output.${name}`, output]));
    return {
      verdict,
      errors,
      changes: Object.fromEntries(
        masked.plan?.changes.map((item: Document) => [keyed(item.address, item), item]) ?? [],
      ),
      plannedOutputs: byAddress(masked.plan?.outputs),
      views: masked.plan?.views,
      effects: masked.effects.sort(),
      objects: Object.fromEntries(objects),
      outputs: byAddress(masked.state.outputs),
    };
  }

  private of(id: string) {
    return this.names.get(id) ?? id;
  }
}
