import { formatInstance, type Target } from "../../addresses/address.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { StoredInstance } from "../../state/model.ts";
import { parseJson } from "../../values/json.ts";
import { defineCommand } from "../command.ts";
import { NO_VARIABLE_FLAGS, STATE_FLAGS } from "../shared-flags.ts";
import { instancesIn, locateState, notInState, requireState, targetArgument } from "../state-access.ts";

export const command = defineCommand({
  usage: "[ADDRESS...]",
  arguments: [0, Number.POSITIVE_INFINITY],
  description:
    "Lists the instances and named runs in the state, or those within the given addresses. It takes no lock.",
  flags: {
    state: STATE_FLAGS.state,
    id: { kind: "string", value: "ID", help: 'List only those whose "id" attribute is this.' },
    ...NO_VARIABLE_FLAGS,
  },
  examples: [
    ["stemform state list", "List everything"],
    ["stemform state list module.db provisioner.join", "List one module and one provisioner's runs"],
  ],
  async run(invocation) {
    const { args, flags, terminal } = invocation;
    const targets = args.map(targetArgument);
    const location = await locateState(invocation, flags);
    const state = requireState(await location.backend.read(location.workspace), location);
    const within = (target: Target): StoredInstance[] => {
      const found = instancesIn(state, target);
      return found.length > 0 ? found : fail(`Unknown ${kindOf(target)}`, notInState(target));
    };
    const listed = targets.length === 0 ? instancesIn(state, undefined) : targets.flatMap(within);
    const wanted = flags.id ? listed.filter((instance) => idOf(instance) === flags.id) : listed;
    terminal.write(wanted.map(({ address }) => `${formatInstance(address)}\n`).join(""));
    return 0;
  },
});

function kindOf(target: Target): string {
  if (target.kind === "module") return "module";
  return target.key === undefined ? "resource" : "resource instance";
}

function idOf({ current }: StoredInstance): unknown {
  if (!current) return undefined;
  const attributes = parseJson(current.attributes);
  return current.flatAttributes?.get("id") ?? (attributes instanceof Map ? attributes.get("id") : undefined);
}
