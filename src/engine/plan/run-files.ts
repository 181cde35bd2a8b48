import type { BlockNode } from "../../config/graph/model.ts";
import { nearestBlocks, upstreamBlocks } from "../../config/graph/upstream.ts";
import type { LocalFiles } from "../provision/local-files.ts";
import { looksSecret, type SpecSetting } from "../provision/run-spec.ts";
import { textsIn } from "./machines.ts";
import type { Planning } from "./planning.ts";

/** What a plan can trust of the scripts and sources on disk, given that earlier steps may yet write them. */
export function plannedFiles({ draft, session }: Planning, node: BlockNode, files: LocalFiles): SpecSetting {
  const changing = [...upstreamBlocks(node)].filter((block) => draft.pending.has(block.label));
  const awaited = nearestBlocks(node.edges.filter((edge) => edge.role === "order" || edge.role === "value"));
  const afterLocalCommand = changing.some(
    (block) =>
      awaited.has(block) &&
      block.config.mode === "provisioner" &&
      block.config.provisionerType === "local-exec" &&
      !block.attachment &&
      !block.config.repetition,
  );
  let named: Set<string> | undefined;
  const namedByChanges = (): Set<string> =>
    new Set(
      changing
        .flatMap((block) => draft.pending.get(block.label) ?? [])
        .flatMap((change) => textsIn(change.after, 1))
        .map((text) => files.absolute(text)),
    );
  return {
    files,
    mayAppear: changing.length > 0,
    mayChange(path) {
      named ??= namedByChanges();
      return afterLocalCommand || named.has(files.absolute(path));
    },
    looksSecret: (text) => looksSecret(text, session.secrets),
  };
}
