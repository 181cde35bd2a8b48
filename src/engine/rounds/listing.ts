import { compareInstances, formatInstance, formatModule, formatName } from "../../addresses/address.ts";
import { compareText } from "../../addresses/text-order.ts";
import type { BlockNode, Node } from "../../config/graph/model.ts";
import type { ModuleTree, Repetition } from "../../config/model.ts";
import type { StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { type Cause, labelOf } from "../dependencies/deferrals.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { Deferred } from "../model/deferral.ts";
import { objectKey } from "../model/plan.ts";

/** What the plan says that it leaves to later rounds. */
export function listDeferred(planning: Planning): Deferred[] {
  const { deferrals, draft } = planning;
  const blocks = [...deferrals.nodes.keys()].flatMap((node) =>
    node.kind === "block" ? listBlock(planning, node) : [],
  );
  const ends = [...draft.instances.values()].flatMap((instance) => listEnd(planning, instance));
  return [...blocks, ...ends].sort((left, right) => compareText(left.label, right.label));
}

function listBlock({ deferrals, draft, subjects }: Planning, node: BlockNode): Deferred[] {
  const causes = deferrals.nodes.get(node) ?? [];
  const isDirect = (cause: Cause): boolean =>
    deferrals.decisions.causes.get(node.label) === cause ||
    (cause.kind === "provider" && cause.subject === node.provider?.node.label) ||
    (cause.kind === "keys" && node.label.startsWith(`${cause.subject}.`));
  const cause = causes.find(isDirect) ?? causes[0];
  if (!cause) return [];
  const { mode, type, name, repetition } = node.config;
  const module = anyInstanceOf(node.tree);
  return [
    {
      label: node.label,
      name: { mode, type, name },
      address: [module, formatName(node.config) + anyKey(repetition)].filter(Boolean).join("."),
      module,
      provider: node.provider && subjects.spelled(node.provider.node.address),
      ends: false,
      cause: shown(cause, isDirect(cause) ? undefined : [...deferrals.decisions.causes]),
      direct: isDirect(cause),
      existing: (draft.storedByBlock.get(node.label) ?? []).toSorted(compareInstances),
    },
  ];
}

function listEnd({ deferrals }: Planning, instance: StoredInstance): Deferred[] {
  const { address, provider, current, deposed } = instance;
  const { postponed } = deferrals.decisions;
  const keeper: Node | undefined = deferrals.keeperOf(instance);
  if (keeper?.kind === "block" || address.mode === "data") return [];
  const keys =
    address.mode === "provisioner"
      ? [current ?? [], ...deposed.values()].flat().map((object) => decodeRun(object, address).salt)
      : [undefined, ...deposed.keys()].map((key) => objectKey({ address, deposed: key }));
  const [cause] = (keeper && deferrals.nodes.get(keeper)) ?? keys.flatMap((key) => postponed.get(key) ?? []);
  if (!cause) return [];
  const { mode, type, name } = address;
  return [
    {
      label: formatInstance(address),
      name: { mode, type, name },
      address: formatInstance(address),
      module: formatModule(address.module),
      provider: mode === "provisioner" ? undefined : provider,
      ends: true,
      cause: shown(cause, undefined),
      direct: !keeper || cause.subject === labelOf(keeper),
      existing: [address],
    },
  ];
}

/** What depends on a held block names that block, and not the one that it is held for. */
function shown(cause: Cause, among: readonly (readonly [string, Cause])[] | undefined): Deferred["cause"] {
  const { needs: _needs, ...rest } = cause;
  const held = cause.kind === "held" ? among?.find(([, other]) => other === cause)?.[0] : undefined;
  return { ...rest, subject: held ?? cause.subject };
}

function anyInstanceOf({ parent, call }: ModuleTree): string {
  if (!parent || !call) return "";
  return [anyInstanceOf(parent), `module.${call.name}${anyKey(call.repetition)}`].filter(Boolean).join(".");
}

function anyKey(repetition: Repetition | undefined): string {
  return repetition && repetition.kind !== "enabled" ? "[*]" : "";
}
