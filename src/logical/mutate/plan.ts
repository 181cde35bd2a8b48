import { warning } from "../../diagnostics/diagnostic.ts";
import { decideRun } from "../../engine/runs/decision.ts";
import { compareInputs } from "../../engine/runs/inputs.ts";
import { attribute, withAttributes } from "../../providers/builtin/attributes.ts";
import { unknownValue } from "../../values/construct.ts";
import { identical } from "../../values/identical.ts";
import { STRING } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import type { Planned } from "../block-types.ts";
import type { Session } from "../session.ts";
import { type Mutation, readMutation } from "./mutation.ts";
import { kept, type Stored, storedIn, withPending, withStored } from "./state.ts";

/** The note on a replacement whose old machine is going away, and so may be dead already. */
export const MACHINE_LEAVES = "machine leaves";

export function planMutation(prior: Value, proposed: Value, session: Session): Planned {
  if (proposed.kind === "null") return { value: proposed };
  const replacedBy = prior.kind === "null" ? undefined : changedIdentity(prior, proposed);
  if (replacedBy) return { value: withPending(proposed), replacedBy, note: MACHINE_LEAVES };
  const mutation = readMutation(proposed, session);
  for (const { detail, range } of mutation.missing) {
    const advice = "The apply fails here unless an earlier step writes it.";
    session.diagnostics.push(warning("File not found", `${detail} ${advice}`, range));
  }
  const stored = prior.kind === "null" ? undefined : storedIn(prior, session);
  if (!stored || mutation.missing.length > 0 || isDue(stored, prior, mutation)) return { value: withPending(proposed) };
  const value = withStored(proposed, kept(stored.run, mutation));
  const recordStays = proposed.whollyKnown && identical(attribute(value, "record"), attribute(prior, "record"));
  return { value: recordStays ? value : withAttributes(value, { record: unknownValue(STRING) }) };
}

/** As for a named run: a machine is known by its id and, without one, by its address. */
function changedIdentity(prior: Value, proposed: Value): "machine_id" | "host" | undefined {
  const differs = (name: string): boolean => !identical(attribute(prior, name), attribute(proposed, name));
  const bothHave = (name: string): boolean => [prior, proposed].every((side) => attribute(side, name).kind !== "null");
  if (bothHave("machine_id") && differs("machine_id")) return "machine_id";
  return differs("host") && !(bothHave("machine_id") && bothHave("host")) ? "host" : undefined;
}

/** True also where that hangs on an unknown input. */
export function isDue({ run, drift }: Stored, prior: Value, { given, inputs, uploads }: Mutation): boolean {
  const { action } = decideRun({
    record: run,
    differs: compareInputs(run, inputs).differs,
    sameMember: true,
    otherMachine: false,
    tainted: false,
    requested: false,
    settled: false,
    when: "create",
  });
  // A refresh sees only the arguments in state, so what it found does not count where they have been edited since.
  const filesDrifted = drift.files !== undefined && uploads.some(({ tracked }) => tracked);
  const expect = given.get("expect");
  const expectFailed =
    drift.expect !== undefined && (!expect.whollyKnown || identical(attribute(prior, "expect"), expect));
  return action !== "no-op" || filesDrifted || expectFailed;
}
