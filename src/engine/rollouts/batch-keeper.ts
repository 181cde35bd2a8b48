import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { memo } from "../model/maps.ts";
import type { Reporting } from "../model/services.ts";
import type { Operation } from "../order/operations.ts";
import type { Outcome } from "../schedule/scheduler.ts";
import { namesIn } from "./batches.ts";
import type { GroupCheck } from "./group-gates.ts";
import type { Health } from "./health.ts";
import { needsBatch, type Rollout, type RolloutMember } from "./model.ts";
import type { Recheck } from "./rechecks.ts";
import type { BatchStart } from "./sequence.ts";

/** Decides whether each batch may start. */
export class BatchKeeper {
  /** For each member that did not get through its turn: the failed operations that are the cause. */
  private readonly failed = new Map<Rollout, Map<RolloutMember, Operation[]>>();

  constructor(
    private readonly reporting: Pick<Reporting, "emit">,
    private readonly operations: readonly Operation[],
    private readonly outcomeOf: (id: number) => Outcome | undefined,
  ) {}

  admit(start: BatchStart, diagnostics: Diagnostics): boolean {
    const { batched, index } = start;
    const { rollout, batches } = batched;
    const batch = batches[index];
    const reason = this.reasonToStop(start);
    if (reason === undefined) {
      const members = batch ? namesIn(batch) : [];
      this.reporting.emit({ kind: "batch", rollout: rollout.name, index, count: batches.length, members });
      return true;
    }
    const where = index === 0 ? "has not started" : `stopped before batch ${index + 1} of ${batches.length}`;
    diagnostics.push(error(`The rollout of ${rollout.name} ${where}`, reason, rollout.range));
    return false;
  }

  /** A gate is tried again only where it has passed: in this apply or, if its turn is still to come, before it. */
  shouldRecheck({ member, gate, purpose }: Recheck, health: Health | undefined): boolean {
    const outcome = this.outcomeOf(gate.id);
    if (purpose === "guard" || (purpose === "soak" && outcome !== undefined)) return true;
    if (this.failed.get(member.rollout)?.has(member)) return false;
    return outcome === undefined
      ? health?.passes(member) === true && !member.rekeyed && !member.rebuilt && !member.swapped
      : outcome === "done";
  }

  /** A check of the whole group is not worth its time once the rollout is bound to stop. */
  shouldCheckGroup({ rollout, members, batch }: GroupCheck): boolean {
    const hasFailed = ({ id }: Operation): boolean => (this.outcomeOf(id) ?? "done") !== "done";
    const failed = new Set(this.failed.get(rollout)?.keys());
    for (const member of batch.some(hasFailed) ? members.slice(0, 1) : []) failed.add(member);
    return failed.size <= rollout.maxFailures;
  }

  private reasonToStop({
    batched: { rollout, batches, health },
    index,
    finished,
    rechecks,
    groupChecks,
  }: BatchStart): string | undefined {
    const failed = memo(this.failed, rollout, () => new Map<RolloutMember, Operation[]>());
    for (const [member, operations] of finished) {
      const undone = operations.filter(({ id }) => (this.outcomeOf(id) ?? "done") !== "done");
      if (undone.length > 0 && !failed.has(member)) failed.set(member, this.causesOf(undone));
    }
    const failing = (purpose: Recheck["purpose"]): string[] => [
      ...new Set(
        rechecks
          .filter((each) => each.purpose === purpose && this.outcomeOf(each.operation.id) === "failed")
          .map(({ member }) => member.name),
      ),
    ];
    const blocking = failing("guard");
    if (blocking.length > 0) {
      const [fault, it] =
        blocking.length === 1
          ? ["needs no change and fails its gate", "it"]
          : ["need no change and fail their gates", "them"];
      return (
        `${blocking.sort().join(", ")} ${fault}, so no other member is taken down. ` +
        `Mend ${it}, correct the configuration, replace ${it} with -replace, or take ${it} out of the configuration. In an emergency, -rollout=false changes everything at once.`
      );
    }
    const rest = (): string => {
      const isUntouched = ({ paced }: RolloutMember): boolean =>
        paced.every(({ id }) => (this.outcomeOf(id) ?? "skipped") === "skipped");
      const left = rollout.members.filter((member) => needsBatch(member) && isUntouched(member)).length;
      if (left === 0) return "Once the cause is mended, apply again to go on.";
      return `${left === 1 ? "1 member is" : `${left} members are`} untouched. Once the cause is mended, apply again to go on.`;
    };
    const died = failing("previous");
    if (died.length > 0) return `${died.join(", ")} passed the gate at first, and fails it now. ${rest()}`;
    if (failed.size > rollout.maxFailures) return `${describe(failed, rollout.maxFailures)} ${rest()}`;
    const unwell = groupChecks.flatMap(({ operation: { id, task } }) =>
      this.outcomeOf(id) === "failed" && "block" in task ? task.block.id : [],
    );
    if (unwell.length > 0) {
      const way = index === 0 ? " In an emergency, -rollout=false changes everything at once." : "";
      return `The whole group fails ${[...new Set(unwell)].join(", ")}. ${rest()}${way}`;
    }
    const kind = batches[index]?.kind;
    const joiners = new Map(kind === "leaving" ? [...failed].filter(([member]) => health.hasYetToJoin(member)) : []);
    if (joiners.size > 0) return `${describe(joiners)} No member leaves until the new ones have joined. ${rest()}`;
    const dead = new Map(kind === "joining" ? [...failed].filter(([{ role }]) => role === "leaving") : []);
    return dead.size > 0 ? `${describe(dead)} No member joins until one that is down has left. ${rest()}` : undefined;
  }

  /** Follows skipped operations back to those that failed. */
  private causesOf(undone: readonly Operation[]): Operation[] {
    const reached = new Set(undone);
    for (const { id, after } of reached) {
      if (this.outcomeOf(id) !== "skipped") continue;
      for (const before of after.flatMap((other) => this.operations[other] ?? [])) reached.add(before);
    }
    return [...reached].filter(({ id }) => this.outcomeOf(id) === "failed");
  }
}

function describe(members: ReadonlyMap<RolloutMember, readonly Operation[]>, maxFailures?: number): string {
  const isOwn = (member: RolloutMember, { pacing, task }: Operation): boolean =>
    pacing?.member === member || task.kind === "recheck";
  const failed = [...members].filter(
    ([member, causes]) => causes.length === 0 || causes.some((cause) => isOwn(member, cause)),
  );
  const held = [...members].filter((entry) => !failed.some(([member]) => member === entry[0]));
  const names = (entries: typeof held): string => entries.map(([{ name }]) => name).join(", ");
  const causes = [
    ...new Set(held.flatMap(([, operations]) => operations.map(({ label }) => label.replace(/^\w+ /, "")))),
  ];
  return [
    failed.length > 0 &&
      `${names(failed)} failed${maxFailures === undefined ? "" : `, and max_failures is ${maxFailures}`}.`,
    held.length > 0 && `${names(held)} ${held.length === 1 ? "was" : "were"} held back by ${causes.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
