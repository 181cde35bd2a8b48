import type { BlockNode } from "../../config/graph/model.ts";
import { warning } from "../../diagnostics/diagnostic.ts";
import { decodeRun, RUN_PROVIDER, reencodeRun } from "../../state/run-codec.ts";
import type { RunRecord } from "../../state/run-record.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import { withProbed } from "./expect.ts";
import type { Inspected, Inspector } from "./inspection.ts";
import { runValue } from "./run-value.ts";
import { evaluateRun, type SpecSetting } from "./spec.ts";

/** Puts the outputs that a probe left into the prior state, as a refresh does with a resource. Gives the new record. */
export function storeProbed(
  { draft, session }: Planning,
  { block, key, spec }: Inspected,
  record: RunRecord,
  probed: ReadonlyMap<string, string>,
): RunRecord {
  const address = block.instance(key);
  const stored = draft.instances.get(block.instanceId(key))?.current;
  const names = [...probed.keys()].filter((name) => probed.get(name) !== record.output.get(name));
  if (!stored || names.length === 0) return record;
  const news = { output: withProbed(record.output, probed), sensitive: record.sensitive || spec.sensitive };
  draft.store(address, RUN_PROVIDER, reencodeRun(stored, { ...decodeRun(stored, address), ...news }));
  draft.probedOutputs.push({ address, names: names.sort() });
  session.secrets.collect(runValue({ ...record, ...news }));
  return { ...record, ...news };
}

/** In a plan that only refreshes: tries the `expect` blocks of one block's finished runs, for their outputs. */
export async function refreshOutputs(
  planning: Planning,
  inspector: Inspector,
  files: LocalFiles,
  node: BlockNode,
): Promise<void> {
  const { draft, evaluator, selection, session } = planning;
  const setting: SpecSetting = { files, mayAppear: true, mayChange: () => false, looksSecret: () => false };
  const expanded = await evaluator.attempt(() =>
    evaluator.blocksOf(node).map((block) => [block, block.expansion()] as const),
  );
  const runs: (readonly [Inspected, RunRecord])[] = [];
  for (const [block, { members }] of expanded) {
    for (const member of members.values()) {
      const { key } = member;
      const stored = draft.instances.get(block.instanceId(key))?.current;
      const record = stored && decodeRun(stored, block.instance(key));
      if (record?.status !== "done" || !selection.includes(block.instance(key), node)) continue;
      const spec = await evaluator.run([], (own) => evaluateRun(block, member, setting, own));
      if (spec && spec.identity === record.identity) runs.push([{ block, key, spec, setting }, record]);
    }
  }
  await Promise.all(
    runs.map(async ([run, record]) => {
      const { drift, output } = await inspector.inspect(run, record);
      const refreshed = output ? storeProbed(planning, run, record, output) : record;
      if (refreshed !== record) run.block.set(run.key, runValue(refreshed));
      if (!drift?.unmet) return;
      const id = run.block.instanceId(run.key);
      const detail = `${drift.unmet.problem}. A plan without -refresh-only shows more.`;
      session.diagnostics.push(warning(`The expect block of ${id} does not hold`, detail, run.spec.expect?.range()));
    }),
  );
}
