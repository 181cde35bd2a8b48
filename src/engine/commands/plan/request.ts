import { formatInstance, formatStatic, formatStaticModule, formatTarget } from "../../../addresses/address.ts";
import { allImports } from "../../../config/imports.ts";
import { error, warning } from "../../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../../diagnostics/suggestion.ts";
import type { Planning } from "../../dependencies/planning.ts";
import { isCovered, labelOf, namesBlock } from "../../dependencies/targets.ts";
import { lazy } from "../../model/maps.ts";
import { allModules, staticPath, within } from "../../model/module-paths.ts";
import { isPartial } from "../../model/plan.ts";
import { reportImportWithoutTarget } from "../../resources/imports.ts";

/** What can be said against the options and the refactoring blocks before anything is read. */
export function checkRequest(planning: Planning): void {
  checkRefactoringBlocks(planning);
  if (isPartial(planning.options)) checkTargeting(planning);
}

function checkRefactoringBlocks({ options, session }: Planning): void {
  const { diagnostics, graph, context } = session;
  const { root } = context.configuration;
  const modulesWithBlocks = lazy(() => {
    const trees = new Set([...graph.blocks.values()].map(({ tree }) => tree));
    for (const { parent } of trees) if (parent) trees.add(parent);
    return new Set([...trees].map((tree) => formatStaticModule(staticPath(tree))));
  });
  for (const { label, config } of options.mode === "normal" ? allImports(root) : []) {
    if (!graph.blocks.has(label)) reportImportWithoutTarget(label, config.range, diagnostics);
  }
  for (const tree of allModules(root)) {
    for (const { from, range } of tree.module.removed) {
      const declared = from.kind === "block" ? graph.blocks : modulesWithBlocks();
      if (!declared.has(labelOf(within(staticPath(tree), from)))) continue;
      const summary = `Removed ${from.kind === "block" ? "resource" : "module"} still exists`;
      diagnostics.push(
        error(summary, `${formatTarget(from)} is still declared. Delete its block, or this one.`, range),
      );
    }
  }
}

function checkTargeting({ draft, options, session }: Planning): void {
  const { diagnostics, graph } = session;
  const labels = [...graph.blocks.keys()];
  diagnostics.push(
    warning(
      "Resource targeting is in effect",
      "Only a part of the configuration is planned. Plan again without -target or -exclude to see the rest.",
    ),
  );
  const known = [...labels, ...draft.storedByBlock.keys(), ...Array.from(draft.origins.values(), formatStatic)];
  for (const target of [...options.targets, ...options.excludes]) {
    if (known.some((label) => namesBlock(target, label))) continue;
    const name = formatTarget(target);
    diagnostics.push(
      warning(
        "Address matches nothing",
        target.kind === "block" && graph.runbooks.has(formatStatic(target))
          ? `${name} has when = manual, so no plan has it. Use "stemform run".`
          : `Neither the configuration nor the state has ${name}.${didYouMean(name, labels)}`,
      ),
    );
  }
  const left = [...draft.origins].flatMap(([id, origin]) => {
    const address = draft.instances.get(id)?.address;
    const covered = address && isCovered(options, origin) && isCovered(options, address);
    return covered ? [] : [`  ${formatInstance(origin)} to ${id}`];
  });
  if (left.length === 0) return;
  const detail = `These have moved, and a partial plan must include both addresses of each:\n${left.sort().join("\n")}`;
  diagnostics.push(error("Moved resource instances excluded by targeting", detail));
}

export function checkReplaceRequests({ deferrals, draft, options, session }: Planning): void {
  if (draft.requested.size === 0) return;
  const runs = new Set(
    draft.runs.flatMap(({ address }) => [formatInstance(address), formatInstance({ ...address, key: undefined })]),
  );
  const deferred = new Set(options.replace.filter((address) => deferrals.keeperOf({ address })).map(formatInstance));
  for (const id of draft.requested) {
    if (draft.changes.has(id) || runs.has(id) || deferred.has(id)) continue;
    const keyed = [...draft.changes.keys()].find((other) => other.startsWith(`${id}[`));
    const hint = keyed ? ` Name one instance, such as ${keyed}.` : didYouMean(id, [...draft.changes.keys(), ...runs]);
    session.diagnostics.push(warning("Nothing to replace", `-replace=${id} matches no instance in this plan.${hint}`));
  }
}
