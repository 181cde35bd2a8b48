// A history as data. Positions wrap around and `coherent` drops what does not fit, so every history can be played,
// whatever the generator puts in or the shrinker takes out.

/** How a cluster is written. It stays the same through a history. */
export interface Layout {
  /**
   * "provider": machines of the fake provider. The others are standing hosts, named by `terraform_data` ("data"), by
   * plain objects ("objects"), or by `count` or `for_each` with an indexed address ("indexed").
   */
  fleet: "provider" | "data" | "objects" | "indexed";
  keyed: "count" | "for_each";
  /** How `resource =` gets from the machines to the members. "values" makes a list of a map; "bracket" is `[a.x]`. */
  form: "direct" | "for" | "functions" | "values" | "bracket";
  /** Standing hosts' addresses: written out, the `output` of a known input, or truly unknown while planning. */
  source: "known" | "output" | "hidden";
  hostFrom: "input" | "output";
  /** A new address replaces the `terraform_data`. */
  replaces: boolean;
  withId: boolean;
  addresses: "fixed" | "fresh" | "reused";
  createBeforeDestroy: boolean;
  /** A chain of resources for each machine. A record is updated in place, and a certificate is replaced. */
  parts: ("record" | "certificate")[];
  /** One resource lists all the machines. */
  list: boolean;
  rollout: Rollout | undefined;
  machinesInModule: boolean;
  blocksInModule: boolean;
  viaLocal: boolean;
}

export interface Rollout {
  batch: (number | `${number}%`)[];
  gate: "none" | "member" | "quorum";
  maxFailures: number;
  paceNew: boolean;
  inResource: boolean;
  /** A `before` drains each member at a balancer, and an `after` enables it. */
  hooks?: boolean;
  /** The member that `last` picks, by its position. */
  leader?: number;
  /** A second gate checks the whole group. */
  groupGate?: boolean;
  soak?: boolean;
  /** A rollout that is `inResource` stands in the call of the machine module instead. */
  inCall?: boolean;
}

/** A named provisioner. Its run starts a service, and its undo stops it. */
export interface BlockShape {
  where: "own" | "local" | "control";
  undo: boolean;
  /** Its `depends_on` to the block before it. */
  after: "none" | "indexed" | "whole";
  peers: "none" | "known" | "ids";
  /** What its command mentions, beside the release. */
  mentions: "nothing" | "address" | "key" | "part";
  uploads: "none" | "kept" | "pruned";
}

export interface Block extends BlockShape {
  service: string;
  name: string;
  /** Grows when the block gets another address without a `moved`. */
  generation: number;
  release: number;
  files: string[];
}

export interface Member {
  key: string;
  /** What is up or down: a standing host, or the key of the provider's successive machines. */
  host: string;
  address: string;
}

/** The configuration at one point of a history. */
export interface Config extends Layout {
  members: Member[];
  blocks: Block[];
  image: number;
  size: number;
  moves: [from: string, to: string][];
  /** How many hosts, keys and services have been named. */
  named: number;
}

export const MEMBER_EDITS = ["grow", "shrink", "swap", "trade", "rotate", "rekey", "renew", "readdress"] as const;

export type Edit =
  | { kind: (typeof MEMBER_EDITS)[number] | "release" | "dropBlock" | "addFile" | "dropFile"; at: number }
  | { kind: "image" | "resize" | "revert" | "moveMachines" }
  | { kind: "rename" | "moveBlocks"; at: number; moved: boolean }
  | { kind: "addBlock"; at: number; shape: BlockShape };

/**
 * A fault lasts for one apply, except that the dead stay dead. After "sick" a run succeeds and its service is not
 * up. After "late" the service passes its gate and dies `delay` batches later.
 */
export type Fault =
  | { kind: "run" | "undo"; member: number; block: number }
  | { kind: "create" | "sick" | "die" | "vanish" | "drain" | "enable"; member: number }
  | { kind: "late"; member: number; delay: number }
  | { kind: "control" }
  | { kind: "kill"; after: number };

export interface Flag {
  kind: "target" | "exclude" | "replace";
  what: "machine" | "run" | "block";
  member: number;
  block: number;
}

export interface Step {
  edits: Edit[];
  faults: Fault[];
  flag: Flag | undefined;
}

export interface History {
  /** Decides how the steps of its applies interleave. */
  schedule: number;
  layout: Layout;
  members: number;
  blocks: BlockShape[];
  /** The position of the block that has the rollout. */
  rolled: number;
  /** The first step is the first apply. */
  steps: Step[];
  /** Play it in a second spelling too. */
  twin: boolean;
}

/** The service of the block that has the rollout. It is the one that gates ask about, and it is never dropped. */
export const ROLLED = "svc";

export const nth = <T>(items: readonly T[], position: number): T => items[position % items.length] as T;
export const hasMachines = ({ fleet }: Layout): boolean => fleet === "provider" || fleet === "data";
export const hasGate = ({ rollout }: Layout): boolean => rollout !== undefined && rollout.gate !== "none";
export const keyOf = ({ members }: Config, host: string) => members.find((member) => member.host === host)?.key;
export const blockOf = ({ blocks }: Config, service: string) => blocks.find((block) => block.service === service);

/** Turns off each choice that means nothing, or is no valid configuration, beside the others. */
export function coherent(given: Layout): Layout {
  const layout = structuredClone(given);
  const { fleet, rollout } = layout;
  if (fleet !== "data") Object.assign(layout, { hostFrom: "input", replaces: false });
  if (fleet !== "objects") layout.withId = false;
  if (fleet === "provider") layout.source = "known";
  else Object.assign(layout, { addresses: "fixed", parts: [], list: false });
  if (!hasMachines(layout)) {
    Object.assign(layout, { form: "direct", createBeforeDestroy: false, machinesInModule: false });
    if (rollout) rollout.inResource = false;
  }
  // Two machines cannot hold one address.
  if (fleet === "provider" && layout.createBeforeDestroy && layout.addresses === "fixed") layout.addresses = "fresh";
  if (layout.form === "values" && layout.keyed === "count") layout.form = "for";
  // One member alone never makes a quorum.
  if (rollout?.gate === "quorum") rollout.paceNew = false;
  if (rollout?.inResource) layout.form = "direct";
  if (rollout && !rollout.inResource) rollout.inCall = false;
  if (rollout?.gate === "none") Object.assign(rollout, { groupGate: false, soak: false });
  if (mustBeFlat(layout)) Object.assign(layout, { machinesInModule: false, blocksInModule: false, viaLocal: false });
  if (rollout?.inCall) layout.machinesInModule = true;
  return layout;
}

export function mustBeFlat({ form, rollout }: Layout): boolean {
  return form === "bracket" || rollout?.inResource === true;
}

/** The same cluster with every choice of spelling made the other way. */
export function respelled(layout: Layout): Layout {
  const { machinesInModule, blocksInModule, viaLocal, form } = layout;
  return coherent({
    ...layout,
    form: form === "bracket" ? "for" : form,
    machinesInModule: !machinesInModule,
    blocksInModule: !blocksInModule,
    viaLocal: !viaLocal,
  });
}

export function newBlock(layout: Layout, given: BlockShape, service: string): Block {
  const shape = { ...given };
  // With neither a resource nor an id, only the connection says which host a member is.
  if (!hasMachines(layout) && !layout.withId) shape.where = "own";
  if (shape.where !== "own") shape.uploads = "none";
  if (shape.peers === "ids" && layout.fleet !== "provider") shape.peers = "known";
  const partsByKey = layout.parts.length > 0 && layout.form !== "values" && layout.form !== "bracket";
  if (shape.mentions === "part" && !partsByKey) shape.mentions = "nothing";
  const files = shape.uploads === "none" ? [] : ["base", "extra"];
  return { ...shape, service, name: `${service}_0`, generation: 0, release: 1, files };
}
