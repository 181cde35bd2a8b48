import { formatInstance, formatStatic } from "../../addresses/address.ts";
import { warning } from "../../diagnostics/diagnostic.ts";
import type { Planning } from "../dependencies/planning.ts";
import { isCovered } from "../dependencies/targets.ts";
import type { RunChange } from "../model/plan.ts";

const MOST_LISTED = 10;

/** Points out the undos of a partial plan that leave a living machine without something that it should have. */
export function checkCollateralUndos({ draft, options, selection, session }: Planning): void {
  const destroying = options.mode === "destroy";
  const isCollateral = ({ action, address, previousObject, undoes }: RunChange): boolean => {
    const node = session.graph.blocks.get(formatStatic(address));
    if (action !== "undo" || !node) return false;
    const machine = draft.changes.get(previousObject ?? "")?.action;
    if (!destroying) return machine === "replace" && !selection.includes(address, node);
    return undoes && node.attachment !== undefined && machine === undefined && !isCovered(options, address);
  };
  const names = draft.runs.filter(isCollateral).map(({ address }) => `  ${formatInstance(address)}\n`);
  if (names.length === 0) return;
  const list =
    names.slice(0, MOST_LISTED).join("") +
    (names.length > MOST_LISTED ? `  and ${names.length - MOST_LISTED} more\n` : "");
  session.diagnostics.push(
    destroying
      ? warning(
          "Runs are undone on machines that stay",
          `These depend on what is destroyed, as a list of peers does, and are undone all at once:\n${list}To take one member out, remove it from the configuration and apply.`,
        )
      : warning(
          "Runs are undone and not repeated",
          `The machines of these are replaced, but the runs are left out of this plan:\n${list}Include them, or apply again afterwards.`,
        ),
  );
}
