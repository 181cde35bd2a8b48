import type { State } from "../../state/model.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { Reporting } from "../model/services.ts";
import { Delegates } from "./delegates.ts";
import type { Hosts } from "./hosts.ts";

/** For a command during which the state does not change. `evaluator` has the values of that state. */
export function standingDelegates(
  session: Reporting,
  hosts: Hosts,
  state: Pick<State, "instances">,
  evaluator: Evaluator,
): Delegates {
  const quiet = evaluator.quietCopy((block, key) => evaluator.blockAt(block.address)?.value(key));
  return new Delegates({ session, hosts, before: quiet, now: () => ({ state, evaluator: quiet }) });
}
