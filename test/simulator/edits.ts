// What each edit does to a configuration.
import { blockAddress, machineAddress } from "./hcl.ts";
import {
  type Config,
  type Edit,
  type History,
  hasMachines,
  type Layout,
  MEMBER_EDITS,
  type Member,
  mustBeFlat,
  newBlock,
  nth,
  ROLLED,
} from "./scenario.ts";

const MOST_MEMBERS = 6;
const MOST_BLOCKS = 4;

export function firstConfig(history: History, layout: Layout): Config {
  const config: Config = { ...layout, members: [], blocks: [], image: 1, size: 1, moves: [], named: 0 };
  for (let count = 0; count < history.members; count++) config.members.push(newMember(config, "k"));
  config.blocks = history.blocks.map((shape, at) =>
    newBlock(layout, shape, at === history.rolled % history.blocks.length ? ROLLED : `aux${++config.named}`),
  );
  return withKeys(config);
}

/** `applied` is the last configuration that was applied whole, and `settled` says that nothing was tried since. */
export function edited(before: Config, edits: readonly Edit[], applied: Config, settled: boolean): Config {
  let config = before;
  for (const edit of edits) {
    // Its `moved` blocks name each key, and a failed apply may have left others.
    if (edit.kind === "moveMachines" && !settled) continue;
    const next = structuredClone(config);
    change(next, edit, applied);
    withKeys(next);
    if (isUnambiguous(applied, config, next, settled)) config = next;
  }
  return config;
}

/**
 * A `terraform_data` that is updated in place keeps its identity, so outside a shift its new address means the same
 * host. An edit that means another host by it is left out, as is any edit of the hosts while some are half shifted.
 */
function isUnambiguous(applied: Config, previous: Config, next: Config, settled: boolean): boolean {
  if (next.fleet !== "data" || next.replaces) return true;
  if (isReaddressed(applied, next) && next.image !== applied.image) return false;
  if (JSON.stringify(previous.members) === JSON.stringify(next.members)) return true;
  const has = ({ members }: Config, { address }: Member) => members.some((other) => other.address === address);
  const isClear = (member: Member): boolean => {
    const old = applied.members.find(({ key }) => key === member.key);
    const same = applied.members.find(({ host }) => host === member.host);
    if (same && same.address !== member.address) return same === old;
    return !old || old.host === member.host || has(applied, member) || has(next, old);
  };
  return settled && next.members.every(isClear);
}

/** A host that gets a new address is only known again if its machine is not replaced meanwhile. */
export function isReaddressed(before: Config, after: Config): boolean {
  return before.members.some((old) => after.members.some((m) => m.host === old.host && m.address !== old.address));
}

function change(config: Config, edit: Edit, applied: Config): void {
  const { blocks } = config;
  const block = nth(blocks, "at" in edit ? edit.at : 0);
  if ("at" in edit && MEMBER_EDITS.some((kind) => kind === edit.kind)) changeMembers(config, edit.kind, edit.at);
  if (edit.kind === "image" && hasMachines(config)) config.image++;
  if (edit.kind === "resize" && config.fleet === "provider") config.size++;
  if (edit.kind === "release") block.release++;
  if (edit.kind === "addFile" && block.uploads !== "none") block.files.push(`file${++config.named}`);
  if (edit.kind === "dropFile") block.files.pop();
  if (edit.kind === "dropBlock" && block.service !== ROLLED) blocks.splice(blocks.indexOf(block), 1);
  if (edit.kind === "addBlock" && blocks.length < MOST_BLOCKS) {
    blocks.splice(edit.at % (blocks.length + 1), 0, newBlock(config, edit.shape, `aux${++config.named}`));
  }
  if (edit.kind === "revert" && applied.members.length > 0) {
    Object.assign(config, structuredClone({ members: applied.members, image: applied.image, size: applied.size }));
    for (const each of blocks) {
      each.release = applied.blocks.find(({ service }) => service === each.service)?.release ?? each.release;
    }
  }
  if (edit.kind === "rename") {
    const from = blockAddress(config, block);
    block.name = `${block.service}_${++config.named}`;
    if (edit.moved) config.moves.push([from, blockAddress(config, block)]);
    else block.generation++;
  }
  if (edit.kind === "moveBlocks" && !config.blocksInModule && !mustBeFlat(config)) {
    const flat = { ...config };
    config.blocksInModule = true;
    for (const each of blocks) {
      if (edit.moved) config.moves.push([blockAddress(flat, each), blockAddress(config, each)]);
      else each.generation++;
    }
  }
  if (edit.kind === "moveMachines" && hasMachines(config) && !config.machinesInModule && !mustBeFlat(config)) {
    const flat = { ...config };
    config.machinesInModule = true;
    const keys = new Set([...applied.members, ...config.members].map(({ key }) => key));
    for (const key of keys) config.moves.push([machineAddress(flat, key), machineAddress(config, key)]);
  }
}

function changeMembers(config: Config, kind: string, position: number): void {
  const { members, fleet, keyed } = config;
  // The provider's machines have no identity but their key, so under `count` only the last can come or go.
  const onlyLast = fleet === "provider" && keyed === "count";
  const at = onlyLast ? members.length - 1 : position % members.length;
  const member = nth(members, at);
  const fresh = (): Member => newMember(config, position % 2 === 0 ? "a" : "z");
  if (kind === "grow" && members.length < MOST_MEMBERS) {
    members.splice(onlyLast ? members.length : position % (members.length + 1), 0, fresh());
  }
  if (kind === "shrink" && members.length > 1) members.splice(at, 1);
  if (kind === "renew" && !onlyLast) config.members = members.map(fresh);
  if (kind === "swap" && !onlyLast) members[at] = fleet === "provider" ? fresh() : { ...fresh(), key: member.key };
  if (fleet === "provider") return;
  if (kind === "rekey" && keyed === "for_each") member.key = fresh().key;
  const keepsIdentity = config.withId || (fleet === "data" && !config.replaces);
  if (kind === "readdress" && keepsIdentity) member.address = `${member.host}-${++config.named}`;
  const ring = kind === "rotate" ? members : kind === "trade" ? [member, nth(members, at + 1)] : [];
  const hosts = ring.map(({ host, address }) => ({ host, address }));
  for (const [index, each] of ring.entries()) Object.assign(each, nth(hosts, index + 1));
}

function newMember(config: Config, prefix: string): Member {
  const number = ++config.named;
  return { key: `${prefix}${number}`, host: `h${number}`, address: `h${number}` };
}

function withKeys(config: Config): Config {
  if (config.keyed === "for_each") config.members.sort((left, right) => (left.key < right.key ? -1 : 1));
  for (const [index, member] of config.members.entries()) {
    if (config.keyed === "count") member.key = String(index);
    if (config.fleet === "provider") Object.assign(member, { host: member.key, address: `fixed-${member.key}` });
  }
  return config;
}
