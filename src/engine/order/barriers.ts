import { append, memo } from "../model/maps.ts";
import type { Operation, OperationGraph, Preference } from "./operations.ts";
import { narrowingFor, type PacedMember, WITHOUT_ANY_MEMBER } from "./pacing.ts";

interface Group {
  readonly first: Operation[];
  readonly following: Operation[];
}

export interface BarrierOptions {
  readonly strength: "required" | "preferred";
  readonly list?: Preference["list"];
  /**
   * Who is spared the wait for the members of a rollout: nobody, the other members of that rollout (the default), or
   * also what is in no rollout.
   */
  readonly spares?: "nobody" | "members" | "all";
}

/** Links, by name, operations that must go first and operations that must follow them, with n + m edges. */
export class Barriers {
  private readonly groups = new Map<string, Group>();

  constructor(private readonly label: string) {}

  first(name: string, operation: Operation): void {
    this.group(name).first.push(operation);
  }

  following(name: string, operation: Operation): void {
    this.group(name).following.push(operation);
  }

  connect(graph: OperationGraph, { strength, list = "after", spares = "members" }: BarrierOptions): void {
    const barrier = (operations: readonly Operation[]): Operation[] => {
      if (operations.length === 0) return [];
      const join = graph.join(this.label);
      for (const { id } of operations) join[list].push(id);
      if (strength === "required") return [join];
      const gate = graph.join(this.label);
      graph.prefer(gate, join, list);
      return [gate];
    };
    for (const { first, following } of this.groups.values()) {
      if (first.length === 0 || following.length === 0) continue;
      const ofMember = new Map<PacedMember | undefined, Operation[]>();
      for (const operation of spares === "nobody" ? [] : first) {
        if (WITHOUT_ANY_MEMBER.drops(operation)) append(ofMember, operation.pacing?.member, operation);
      }
      const made = new Map<string | PacedMember, Operation[]>();
      for (const operation of following) {
        const member = operation.pacing?.member;
        const narrowing = ofMember.size > 0 && (member || spares === "all") ? narrowingFor(operation) : undefined;
        const shared = memo(made, narrowing?.id ?? "", () => barrier(first.filter((each) => !narrowing?.drops(each))));
        const own = member ? memo(made, member, () => barrier(ofMember.get(member) ?? [])) : [];
        for (const { id } of [...shared, ...own]) operation.after.push(id);
      }
    }
  }

  private group(name: string): Group {
    return memo(this.groups, name, () => ({ first: [], following: [] }));
  }
}
