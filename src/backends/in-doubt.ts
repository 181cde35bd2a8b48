import { type Diagnostic, warning } from "../diagnostics/diagnostic.ts";
import type { Intent } from "../engine/ports/state-store.ts";

const DOUBTS: Readonly<Record<Intent["action"], string>> = {
  create: "was being created, and may exist without being in the state",
  update: "was being updated",
  delete: "was being destroyed, and may be gone",
  provision: "was being provisioned",
  run: "was running",
  undo: "was being undone",
};

export function inDoubtWarning(intents: readonly Intent[]): Diagnostic {
  const lines = new Set(intents.map(({ action, address }) => `  ${address} ${DOUBTS[action]}`));
  const advice = intents.some(({ action }) => action === "create")
    ? "\n\nLook for what was being created. If it exists, import or delete it: an apply would make a second one."
    : "";
  return warning(
    "Some operations are in doubt",
    `An earlier apply stopped before it learned how these ended:\n${[...lines].join("\n")}${advice}`,
  );
}
