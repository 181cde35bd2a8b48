import { formatInstance, formatTarget } from "../addresses/address.ts";
import { fail, warning } from "../diagnostics/diagnostic.ts";
import type { Invocation } from "./command.ts";
import type { FlagSet } from "./flags.ts";
import { STATE_FLAGS } from "./shared-flags.ts";
import { EDIT_FLAGS, instancesIn, locateState, notInState, targetArgument, withOpenState } from "./state-access.ts";

export const TAINT_FLAGS = {
  ...EDIT_FLAGS,
  ...STATE_FLAGS,
  "allow-missing": { kind: "boolean", help: "Succeed even if there is no such instance." },
} as const satisfies FlagSet;

const MISSING = "No such resource instance";

/** Either way the user has decided about the instance, so how far its provisioners had got no longer counts. */
export async function setTainted(invocation: Invocation<typeof TAINT_FLAGS>, tainted: boolean): Promise<number> {
  const { args, flags, terminal } = invocation;
  const operation = tainted ? "taint" : "untaint";
  const target = targetArgument(args[0] ?? "");
  const name = formatTarget(target);
  if (target.kind !== "block" || (target.mode !== "managed" && target.mode !== "provisioner")) {
    fail("Invalid address", `Only an instance of a resource or of a named provisioner can be tainted, not ${name}.`);
  }
  const location = await locateState(invocation, flags);
  const found = await withOpenState(invocation, location, { operation }, async (open) => {
    const instance = open.state.instances.get(name);
    if (!instance?.current) {
      const other = instancesIn(open.state, target).find(({ current }) => current);
      const detail = other ? `${name} needs a key, as in ${formatInstance(other.address)}.` : notInState(target);
      if (!flags["allow-missing"]) fail(MISSING, detail);
      terminal.diagnostics([warning(MISSING, detail)]);
      return false;
    }
    const { current } = instance;
    if (!tainted && !current.tainted) fail("Resource instance is not tainted", `${name} has no taint to remove.`);
    const changed = { ...instance, current: { ...current, tainted, notes: { triggers: current.notes?.triggers } } };
    await open.replace({ ...open.state, instances: new Map(open.state.instances).set(name, changed) });
    return true;
  });
  if (found)
    terminal.print(`Resource instance ${name} has been ${tainted ? "marked as tainted" : "successfully untainted"}.`);
  return 0;
}
