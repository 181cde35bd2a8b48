import type { BlockNode, Edge } from "../../config/graph/model.ts";
import { nearestBlocks, upstreamBlocks } from "../../config/graph/upstream.ts";
import type { Planning } from "../dependencies/planning.ts";
import { isNarrow, narrowKey } from "../dependencies/written-keys.ts";
import type { Member } from "../evaluate/expansion.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import type { ResourceChange, RunChange } from "../model/plan.ts";
import { textsIn } from "./machines.ts";
import { looksSecret, type SpecSetting } from "./spec.ts";

/** What a plan can trust of the scripts and sources on disk, given that earlier steps may yet write them. */
export function plannedFiles(
  { draft, session }: Planning,
  node: BlockNode,
  files: LocalFiles,
): (member: Member) => SpecSetting {
  const changing = [...upstreamBlocks(node)].filter((block) => draft.pending.has(block.label));
  const writersBehind = (edges: readonly Edge[]): BlockNode[] =>
    [...nearestBlocks(edges)].filter((block) =>
      draft.pending.get(block.label)?.some((change) => runsLocally(block, change)),
    );
  const edges = node.edges.filter((edge) => edge.role === "order" || edge.role === "value");
  const isSingle = (edge: Edge): boolean => isNarrow(edge) && edge.to.kind === "block";
  const afterAll = writersBehind(edges.filter((edge) => !isSingle(edge))).length > 0;
  const afterOne = edges.filter(isSingle).flatMap((edge) =>
    writersBehind([edge]).map(({ label }) => ({
      edge,
      keys: new Set(draft.pending.get(label)?.map(({ address }) => address.key)),
    })),
  );
  let named: Set<string> | undefined;
  const namedByChanges = (): Set<string> =>
    new Set(
      changing
        .flatMap((block) => draft.pending.get(block.label) ?? [])
        .flatMap((change) => textsIn(change.after, 1))
        .map((text) => files.absolute(text)),
    );
  return (member) => ({
    files,
    mayAppear: changing.length > 0,
    mayChange(path) {
      named ??= namedByChanges();
      return (
        afterAll ||
        afterOne.some(({ edge, keys }) => keys.has(narrowKey(edge, member))) ||
        named.has(files.absolute(path))
      );
    },
    looksSecret: (text) => looksSecret(text, session.secrets),
  });
}

function runsLocally({ config }: BlockNode, { action }: ResourceChange | RunChange): boolean {
  if (config.mode === "provisioner") return config.provisionerType === "local-exec";
  const creates = action === "create" || action === "replace";
  return (
    creates &&
    config.mode === "managed" &&
    config.provisioners.some(({ type, when }) => type === "local-exec" && when === "create")
  );
}
