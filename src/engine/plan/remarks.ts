import { formatInstance, formatTarget, targetContains } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import { nearestBlocks } from "../../config/graph/upstream.ts";
import { error, warning } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { isTerraformOrder } from "../order/own-instances.ts";
import type { Planning } from "./draft.ts";
import { reportImportWithoutTarget } from "./imports.ts";
import { allModules, staticPath, within } from "./moves.ts";
import { namesBlock } from "./selection.ts";

/** What can be said against the options and the refactoring blocks before anything is read. */
export function checkRequest({ draft, options, selection, session }: Planning): void {
  const { diagnostics, graph, context } = session;
  const { root } = context.configuration;
  const labels = [...graph.blocks.keys()];
  for (const { block, range } of options.mode === "normal" ? root.module.imports : []) {
    if (!graph.blocks.has(block)) reportImportWithoutTarget(block, range, diagnostics);
  }
  for (const tree of allModules(root)) {
    for (const { from, range } of tree.module.removed) {
      if (!labels.some((label) => namesBlock(within(staticPath(tree), from), label))) continue;
      const summary = `Removed ${from.kind === "block" ? "resource" : "module"} still exists`;
      diagnostics.push(
        error(summary, `${formatTarget(from)} is still declared. Delete its block, or this one.`, range),
      );
    }
  }
  if (!selection.partial) return;
  diagnostics.push(
    warning(
      "Resource targeting is in effect",
      "Only a part of the configuration is planned. Plan again without -target or -exclude to see the rest.",
    ),
  );
  for (const target of [...options.targets, ...options.excludes]) {
    if ([...labels, ...draft.storedByBlock.keys()].some((label) => namesBlock(target, label))) continue;
    const name = formatTarget(target);
    diagnostics.push(
      warning(
        "Address matches nothing",
        `Neither the configuration nor the state has ${name}.${didYouMean(name, labels)}`,
      ),
    );
  }
  const left = [...draft.origins].flatMap(([id, origin]) => {
    const address = draft.instances.get(id)?.address;
    const covered = [origin, address].map(
      (end) =>
        end &&
        (options.targets.length > 0
          ? options.targets.some((target) => targetContains(target, end))
          : !options.excludes.some((target) => targetContains(target, end))),
    );
    return covered.every(Boolean) ? [] : [`  ${formatInstance(origin)} to ${id}`];
  });
  if (left.length === 0) return;
  const detail = `These have moved, and a partial plan must include both addresses of each:\n${left.sort().join("\n")}`;
  diagnostics.push(error("Moved resource instances excluded by targeting", detail));
}

export function checkReplaceRequests({ draft, session }: Planning): void {
  if (draft.requested.size === 0) return;
  const runs = new Set(
    draft.runs.flatMap(({ address }) => [formatInstance(address), formatInstance({ ...address, key: undefined })]),
  );
  for (const id of draft.requested) {
    if (draft.changes.has(id) || runs.has(id)) continue;
    const keyed = [...draft.changes.keys()].find((other) => other.startsWith(`${id}[`));
    const hint = keyed ? ` Name one instance, such as ${keyed}.` : didYouMean(id, [...draft.changes.keys(), ...runs]);
    session.diagnostics.push(warning("Nothing to replace", `-replace=${id} matches no instance in this plan.${hint}`));
  }
}

/** Says which waits were lowered from ready to created. */
export function loweringNotes({ draft, session }: Planning): string[] {
  const provisions = (node: BlockNode): boolean =>
    "provisioners" in node.config &&
    node.config.provisioners.some((provisioner) => provisioner.when === "create") &&
    (draft.pending.get(node.label) ?? []).some((change) => change.action !== "delete");
  return [...session.graph.blocks.values()]
    .filter((node) => node.lowered.length > 0 && !isTerraformOrder(node) && provisions(node))
    .map((node) => {
      const needed = Array.from(nearestBlocks(node.lowered), (block) =>
        block === node ? "its other instances" : block.label,
      );
      return `The provisioners of ${node.label} need ${needed.join(" and ")}, so those wait only until ${node.label} is created, not until it is ready.`;
    });
}
