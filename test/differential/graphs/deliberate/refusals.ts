// OpenTofu refuses to plan, and Stemform goes ahead.
import { type Difference, instanceOf } from "../difference.ts";
import { type Excuse, failsOnlyAsWritten, isResult, type Setting } from "./setting.ts";

function refusesWith(pattern: RegExp, { theirs }: Setting) {
  return theirs.verdict !== "ok" && theirs.errors.every((text) => pattern.test(text));
}

/**
 * OpenTofu did nothing, so all that Stemform did differs. What OpenTofu had planned by then must still agree: only
 * for the addresses that are `unplanned` may its plan lack an entry.
 */
function followsFromGoingAhead(difference: Difference, setting: Setting, unplanned: (address: string) => boolean) {
  const { area, address, path, theirs, breach } = difference;
  if (setting.required.size > 0 || !failsOnlyAsWritten(setting)) return false;
  if (area === "changes" || area === "plannedOutputs") return !path && !theirs && unplanned(instanceOf(address));
  return area === "verdict" || isResult(difference) || breach?.kind === "extra";
}

/** In a destroy, OpenTofu meets the cycle before it has a plan. */
function isDestroyWithoutPlan({ step, theirs }: Setting) {
  return step.destroy && Object.keys(theirs.changes).length === 0;
}

export const REFUSALS: Record<string, Excuse> = {
  "an order where OpenTofu finds a cycle": (difference, setting) =>
    refusesWith(/^Cycle: .*\(destroy/, setting) &&
    followsFromGoingAhead(difference, setting, () => isDestroyWithoutPlan(setting)),

  // OpenTofu makes a plain plan first, and fails where that does.
  "a destroy does not fail on a pending edit": (difference, setting) =>
    setting.step.destroy &&
    refusesWith(
      /^(no change found for|Moved object still exists|Invalid index|Error in function call|Output refers to sensitive) /,
      setting,
    ) &&
    followsFromGoingAhead(difference, setting, (address) => {
      const change = setting.ours.plannedOutputs[address] ?? setting.ours.changes[difference.address].change;
      return change.actions.every((action: string) => /^(delete|forget|no-op)$/.test(action));
    }),

  "a refresh does not fail on an instance that is not there yet": (difference, setting) =>
    setting.step.refresh === "only" &&
    setting.ours.verdict === "ok" &&
    refusesWith(/^(Invalid index|Error in function call) /, setting) &&
    followsFromGoingAhead(difference, setting, (address) => address.startsWith("output.")),

  "replace_triggered_by may name a resource without instances": (difference, setting) => {
    const { theirs, ours, blocks } = setting;
    const named = theirs.errors.map((text) => {
      const [, name, module] = /^no change found for (\S+) in (module\S+)?/.exec(text) ?? [];
      return module ? `${module}.${name}` : name;
    });
    const isPlanned = (name: string) =>
      Object.values(ours.changes).some(({ address, change }) => `${address}[`.startsWith(`${name}[`) && change.after);
    const readsNamed = (address: string) => named.some((name) => blocks.reads(address, name));
    return (
      refusesWith(/^no change found for /, setting) &&
      !named.some(isPlanned) &&
      followsFromGoingAhead(difference, setting, readsNamed)
    );
  },

  "a moved block wins over a module's implied move": (difference, setting) => {
    const { theirs, ours, blocks } = setting;
    const [, from, to] =
      /declared that (\S+) moved to (\S+), but .* declares that \2\[0\] moved/.exec(theirs.errors[0]) ?? [];
    const local = (address: string) => address.slice(address.lastIndexOf("module."));
    const isWritten = (address: string) => blocks.all.some(({ text }) => text.includes(`from = ${local(address)}\n`));
    // The instance that the block names is the one that stays.
    const staysAsWritten = (address: string) =>
      !address.startsWith(`${to}.`) || !ours.changes[address]?.previous_address?.startsWith(`${to}[0].`);
    return (
      refusesWith(/^Ambiguous move statements /, setting) &&
      from !== undefined &&
      isWritten(from) &&
      !isWritten(`${to}[0]`) &&
      followsFromGoingAhead(difference, setting, staysAsWritten)
    );
  },
};
