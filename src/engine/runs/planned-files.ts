import { formatInstance, formatModule } from "../../addresses/address.ts";
import { objectEdges } from "../../config/graph/attachment.ts";
import type { BlockNode, Edge } from "../../config/graph/model.ts";
import { nearestBlocks, upstreamBlocks } from "../../config/graph/upstream.ts";
import { isMapping, type Value } from "../../values/value.ts";
import type { Planning } from "../dependencies/planning.ts";
import { namesOne, writtenKey } from "../dependencies/written-keys.ts";
import type { Member } from "../evaluate/expansion.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import type { ResourceChange, RunChange, RunNeeds } from "../model/plan.ts";
import { looksSecret, type SpecSetting } from "./spec.ts";

/** What a plan can trust of the scripts and sources on disk, given that earlier steps may yet write them. */
export function plannedFiles(
  { draft, session }: Planning,
  node: BlockNode,
  files: LocalFiles,
): (member: Member, needs: RunNeeds) => SpecSetting {
  const changing = [...upstreamBlocks(node)].filter((block) => draft.pending.has(block.label));
  const writersBehind = (edges: readonly Edge[]): BlockNode[] =>
    [...nearestBlocks(edges)].filter((block) =>
      draft.pending.get(block.label)?.some((change) => runsLocally(block, change)),
    );
  // The machines that the block is over count for their own member alone, however they are reached.
  const ofMembers = new Set(writersBehind(objectEdges(node)));
  const edges = node.edges.filter((edge) => edge.role === "order" || edge.role === "value");
  const isSingle = (edge: Edge): boolean => namesOne(edge) && edge.to.kind === "block";
  const whole = edges.filter((edge) => !isSingle(edge));
  const afterAll = whole.some((edge) =>
    writersBehind([edge]).some((block) => edge.role === "order" || !ofMembers.has(block)),
  );
  const afterOne = edges.filter(isSingle).flatMap((edge) =>
    writersBehind([edge]).map(({ label }) => ({
      edge,
      keys: new Set(draft.pending.get(label)?.map(({ address }) => address.key)),
    })),
  );
  const byOrigin = writersBehind(whole).filter((block) => ofMembers.has(block));
  const writing = new Set(
    byOrigin.flatMap(({ label }) => [
      label,
      ...(draft.pending.get(label) ?? []).flatMap(({ address }) => [
        formatInstance(address),
        formatModule(address.module),
      ]),
    ]),
  );
  let named: Set<string> | undefined;
  const namedByChanges = (): Set<string> =>
    new Set(
      changing
        .flatMap((block) => draft.pending.get(block.label) ?? [])
        .flatMap((change) => ownTexts(change.after))
        .map((text) => files.absolute(text)),
    );
  return (member, needs) => {
    let followsWriter: boolean | undefined;
    return {
      files,
      mayAppear: changing.length > 0,
      mayChange(path) {
        named ??= namedByChanges();
        followsWriter ??=
          afterAll ||
          afterOne.some(({ edge, keys }) => keys.has(writtenKey(edge, member)?.key)) ||
          [...needs.instances, ...needs.blocks].some((id) => writing.has(id));
        return followsWriter || (named.size > 0 && named.has(files.absolute(path)));
      },
      looksSecret: (text) => looksSecret(text, session.secrets),
    };
  };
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

/** The attributes that may be the path of a file, as `filename` is in a `local_file`. */
function ownTexts(object: Value): string[] {
  return isMapping(object)
    ? [...object.entries.values()].flatMap((item) => (item.kind === "string" ? item.value : []))
    : [];
}
