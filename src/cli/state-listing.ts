import type { Target } from "../addresses/address.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import type { StoredInstance } from "../state/model.ts";
import { parseJson } from "../values/json.ts";
import type { Invocation } from "./command.ts";
import type { FlagSet } from "./flags.ts";
import { BACKEND_VARIABLE_FLAGS, STATE_FLAGS } from "./shared-flags.ts";
import { instancesIn, locateState, notInState, requireState, targetArgument } from "./state-access.ts";

export const LISTING_FLAGS = {
  state: STATE_FLAGS.state,
  id: { kind: "string", value: "ID", help: 'List only those whose "id" attribute is this.' },
  ...BACKEND_VARIABLE_FLAGS,
} as const satisfies FlagSet;

/** The instances that the arguments and `-id` choose. */
export async function listedInstances(invocation: Invocation<typeof LISTING_FLAGS>): Promise<StoredInstance[]> {
  const { args, flags } = invocation;
  const targets = args.map(targetArgument);
  const location = await locateState(invocation, flags);
  const state = requireState(await location.backend.read(location.workspace), location);
  const within = (target: Target): StoredInstance[] => {
    const found = instancesIn(state, target);
    return found.length > 0 ? found : fail(`Unknown ${kindOf(target)}`, notInState(target));
  };
  const listed = targets.length === 0 ? instancesIn(state, undefined) : targets.flatMap(within);
  return flags.id ? listed.filter((instance) => idOf(instance) === flags.id) : listed;
}

function kindOf(target: Target): string {
  if (target.kind === "module") return "module";
  return target.key === undefined ? "resource" : "resource instance";
}

function idOf({ current }: StoredInstance): unknown {
  if (!current) return undefined;
  const attributes = parseJson(current.attributes);
  return current.flatAttributes?.get("id") ?? (attributes instanceof Map ? attributes.get("id") : undefined);
}
