import type { Operation, OperationGraph, Preference } from "./operations.ts";

/** Brings together, by name, operations that must go first and operations that must follow them. */
export class Barriers {
  private readonly groups = new Map<string, { readonly first: Operation[]; readonly following: Operation[] }>();

  constructor(private readonly describe: string) {}

  first(name: string, operation: Operation): void {
    this.group(name).first.push(operation);
  }

  following(name: string, operation: Operation): void {
    this.group(name).following.push(operation);
  }

  connect(graph: OperationGraph, strength: "required" | "preferred", list: Preference["list"] = "after"): void {
    for (const { first, following } of this.groups.values()) {
      if (first.length === 0 || following.length === 0) continue;
      const join = graph.join(this.describe);
      for (const { id } of first) join[list].push(id);
      const gate = strength === "required" ? join : graph.join(this.describe);
      if (gate !== join) graph.prefer(gate, join, list);
      for (const operation of following) operation.after.push(gate.id);
    }
  }

  private group(name: string): { readonly first: Operation[]; readonly following: Operation[] } {
    const group = this.groups.get(name) ?? { first: [], following: [] };
    this.groups.set(name, group);
    return group;
  }
}
