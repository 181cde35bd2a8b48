import { compareInstances } from "../../addresses/address.ts";
import type { Operation } from "../order/operations.ts";
import type { Health } from "./health.ts";
import { isLapsed, type Rollout, type RolloutMember } from "./model.ts";
import { refersTo, runOf } from "./operation-kinds.ts";

/** The gates, and what brings back a member that is down. None of these waits for a pass over the other members. */
export function urgentOperations(healths: ReadonlyMap<Rollout, Health>): Operation[] {
  return [...healths].flatMap(([{ members }, health]) =>
    members.flatMap((member) => [...member.gates, ...(member.role === "staying" ? repairsOf(member, health) : [])]),
  );
}

function repairsOf(member: RolloutMember, health: Health): readonly Operation[] {
  const { paced, rebuilt, records } = member;
  const condition = health.conditionOf(member);
  if (condition === "up") return [];
  if (condition === "broken" || rebuilt) return paced;
  const lapsed = records.filter(isLapsed);
  const restoring = paced.filter((operation) => {
    const run = runOf(operation);
    return run && lapsed.some(({ address }) => compareInstances(address, run.address) === 0);
  });
  return paced.filter((operation) => restoring.some((run) => run === operation || refersTo(run, operation)));
}
