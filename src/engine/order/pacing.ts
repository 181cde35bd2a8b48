import type { Operation } from "./operations.ts";

/** A member of a rollout, as far as waits depend on it. */
export interface PacedMember {
  readonly rollout: { readonly id: number };
  /** Its machine is replaced, or something on it is undone, so all of its work belongs in one batch. */
  readonly rebuilt: boolean;
  /** It has been in service, and gives up a run whose block is gone. Its first runs may be that block, renamed. */
  readonly handsOver: boolean;
  /** Its runs and checks that wait for a gate. The member is in service without them. */
  readonly afterGate: ReadonlySet<Operation>;
}

/** How a rollout holds one of a member's operations. */
export interface Pacing {
  readonly member: PacedMember;
  /**
   * "paced" waits for the member's batch. "free" is the making of a new member, which anything may wait for. "idle"
   * changes nothing on the member, as with a check.
   */
  readonly kind: "paced" | "free" | "idle";
}

/** Leaves the work of members out of a wait for a whole group, since it happens in batches of their own. */
export interface Narrowing {
  readonly id: string;
  drops(operation: Operation): boolean;
}

export const WITHOUT_ANY_MEMBER: Narrowing = { id: "any", drops: ({ pacing }) => (pacing?.kind ?? "free") !== "free" };

export function withoutMembersOf({ id }: PacedMember["rollout"]): Narrowing {
  return {
    id: `${id}`,
    drops: (operation) => operation.pacing?.member.rollout.id === id && WITHOUT_ANY_MEMBER.drops(operation),
  };
}

/** Keeps the changes and checks that can have a pass of their own before the waiting ones. */
export function withoutRebuiltOf(rollout: PacedMember["rollout"]): Narrowing {
  const members = withoutMembersOf(rollout);
  const isKept = ({ pacing, task }: Operation): boolean =>
    (pacing?.kind === "paced" || task.kind === "verify") && pacing?.member.rebuilt === false;
  return { id: `${members.id} rebuilt`, drops: (operation) => members.drops(operation) && !isKept(operation) };
}

export function narrowingFor({ pacing }: Operation): Narrowing {
  return pacing ? withoutMembersOf(pacing.member.rollout) : WITHOUT_ANY_MEMBER;
}

export function isPaced({ pacing }: Operation): boolean {
  return pacing?.kind === "paced";
}
