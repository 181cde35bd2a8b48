import { compareKeys, formatBlock, type InstanceKey } from "../../addresses/address.ts";
import type { State } from "../../state/model.ts";
import { Evaluator, type Phase } from "../evaluate/evaluator.ts";
import type { Hosts } from "../hosts/hosts.ts";
import { Tunnels } from "../hosts/tunnels.ts";
import { append } from "../model/maps.ts";
import { Openings } from "../providers/ephemerals.ts";
import { Subjects } from "../providers/subjects.ts";
import type { Session } from "./session.ts";

/** Evaluates against a state as it stands: no refresh and no plan. `unstored` expands a block that it lacks. */
export function stateEvaluator(
  session: Session,
  state: State,
  unstored?: Phase["narrow"],
  { lenient = true } = {},
): Evaluator {
  const keys = new Map<string, InstanceKey[]>();
  for (const { address, current } of state.instances.values())
    if (current) append(keys, formatBlock(address), address.key);
  session.noteVariables();
  return new Evaluator(session, {
    kind: "apply",
    timestamp: undefined,
    lenient,
    diagnostics: session.diagnostics,
    value: (block, key) => session.storedValue(state.instances.get(block.instanceId(key))),
    keys: (block) => keys.get(block.id)?.sort(compareKeys),
    narrow: unstored,
  });
}

export function openingsOf(session: Session, evaluator: Evaluator, hosts: Hosts): Openings {
  const subjects = new Subjects(session.providers, evaluator, session.diagnostics);
  return new Openings(session, evaluator, subjects, new Tunnels(session, hosts));
}
