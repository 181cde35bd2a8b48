import { formatName, formatTarget, type Target } from "../../addresses/address.ts";
import type { Configuration, ModuleTree } from "../../config/model.ts";
import type { Override } from "../../config/tests/model.ts";
import { type Diagnostic, warning } from "../../diagnostics/diagnostic.ts";

/** A warning for each override that none of the configurations has a use for. */
export function strayOverrides(overrides: Iterable<Override>, configurations: readonly Configuration[]): Diagnostic[] {
  return [...overrides]
    .filter(({ target }) => !configurations.some(({ root }) => declares(root, target)))
    .map(({ target, targetRange }) => {
      const detail = `The configuration has no ${formatTarget(target)}, so this block overrides nothing.`;
      return warning("Invalid override target", detail, targetRange);
    });
}

function declares(root: ModuleTree, target: Target): boolean {
  const owner = target.module.reduce<ModuleTree | undefined>((tree, { name }) => tree?.children.get(name), root);
  return owner !== undefined && (target.kind === "module" || owner.module.blocks.has(formatName(target)));
}
