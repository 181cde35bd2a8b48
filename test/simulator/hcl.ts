// A configuration as the text of its files.
import { type Block, type Config, hasGate, hasMachines, type Layout, ROLLED } from "./scenario.ts";

/** Where the commands really go. The defaults are what the fake transport understands. */
export interface Site {
  program: string;
  address(name: string): string;
}

export const CONTROL = "control";
const SIMULATED: Site = { program: "sim", address: (name) => name };

type Lines = (string | false | undefined | Lines)[];

const flat = (lines: Lines): string[] => lines.flatMap((line) => (Array.isArray(line) ? flat(line) : line || []));
const block = (head: string, ...body: Lines): string[] => [`${head} {`, ...flat(body).map((line) => `  ${line}`), "}"];
const text = (...lines: Lines): string => `${flat(lines).join("\n")}\n`;
const quote = (value: unknown): string => JSON.stringify(value);

const machineType = ({ fleet }: Layout): string => (fleet === "provider" ? "sim_machine" : "terraform_data");
const index = ({ keyed }: Layout, key: string): string => (keyed === "count" ? `[${key}]` : `[${quote(key)}]`);
const ownKey = ({ keyed }: Layout): string => (keyed === "count" ? "count.index" : "each.key");
const group = (layout: Layout): string => (layout.machinesInModule ? "module.node" : `${machineType(layout)}.node`);
const addressAttribute = ({ fleet, hostFrom }: Layout): string => (fleet === "provider" ? "address" : hostFrom);
const groupAttribute = (layout: Layout): string => (layout.machinesInModule ? "host" : addressAttribute(layout));
const runsAreList = ({ form, keyed }: Layout): boolean =>
  form === "values" || (keyed === "count" && form !== "bracket");

export function machineAddress(layout: Layout, key: string): string {
  const instance = `${group(layout)}${index(layout, key)}`;
  return layout.machinesInModule ? `${instance}.${machineType(layout)}.node` : instance;
}

export function blockAddress({ blocksInModule }: Layout, { name }: Block): string {
  return `${blocksInModule ? "module.cluster." : ""}provisioner.${name}`;
}

export function runAddress(config: Config, of: Block, key: string): string {
  const address = blockAddress(config, of);
  if (config.form === "bracket") return `${address}[${quote(machineAddress(config, key))}]`;
  if (config.form === "values") return `${address}[${config.members.findIndex((member) => member.key === key)}]`;
  return address + index(config, key);
}

/** Whether the members' addresses are known while planning, so that a peer list can be made of them. */
export function addressesAreKnown({ source, hostFrom, addresses }: Layout): boolean {
  return source === "known" && hostFrom === "input" && addresses === "fixed";
}

export function filesOf(config: Config, site: Site = SIMULATED): Record<string, string> {
  const files: Record<string, string> = {};
  const { machinesInModule, blocksInModule, viaLocal, parts } = config;
  const members = viaLocal ? "local.members" : membersOf(config);
  const lastPart = `sim_${parts.at(-1)}.part${parts.length - 1}`;
  const clusterInputs = [`hosts = ${members}`, parts.length > 0 && `parts = ${lastPart}`];
  files["main.tf"] = text(
    standingAddresses(config, site),
    hasMachines(config) && (machinesInModule ? machineCall(config) : flatMachine(config)),
    dependents(config),
    viaLocal && block("locals", `members = ${membersOf(config)}`),
    blocksInModule
      ? block('module "cluster"', 'source = "./cluster"', clusterInputs)
      : cluster(config, site, members, lastPart),
    config.moves.map(([from, to]) => block("moved", `from = ${from}`, `to = ${to}`)),
  );
  if (machinesInModule) files["machine/main.tf"] = machineModule(config);
  if (blocksInModule) {
    const typed = hasMachines(config) && config.form !== "direct";
    const type = `type = ${runsAreList(config) ? "list" : "map"}(object({ id = string, host = string }))`;
    files["cluster/main.tf"] = text(
      block('variable "hosts"', typed && type),
      parts.length > 0 && 'variable "parts" {}',
      cluster(config, site, "var.hosts", "var.parts"),
    );
  }
  return files;
}

/** A list or a map with one item for each member. */
function collection({ keyed, members }: Config, item: (member: Config["members"][number]) => string): string {
  if (keyed === "count") return `[${members.map(item).join(", ")}]`;
  return `{ ${members.map((member) => `${member.key} = ${item(member)}`).join(", ")} }`;
}

function repetition({ keyed, members }: Config): string {
  return keyed === "count" ? `count = ${members.length}` : `for_each = toset(${quote(members.map(({ key }) => key))})`;
}

function standingAddresses(config: Config, site: Site): Lines {
  if (config.fleet === "provider") return [];
  const written = collection(config, ({ address }) => quote(site.address(address)));
  if (config.source === "known") return block("locals", `addresses = ${written}`);
  if (config.source === "output") return block('resource "terraform_data" "fleet"', `input = ${written}`);
  return block('resource "sim_lookup" "fleet"', `question = jsonencode(${written})`);
}

function addressList({ source }: Layout): string {
  if (source === "known") return "local.addresses";
  return source === "output" ? "terraform_data.fleet.output" : "jsondecode(sim_lookup.fleet.answer)";
}

function machine(config: Config, head: Lines, key: string, address: string): Lines {
  const { fleet, image, rollout, createBeforeDestroy } = config;
  const body =
    fleet === "provider"
      ? [`member = ${key}`, `image = ${image}`, `size = ${config.size}`]
      : [`input = ${address}`, `triggers_replace = [${image}${config.replaces ? `, ${address}` : ""}]`];
  const lifecycle = flat([
    createBeforeDestroy && "create_before_destroy = true",
    rollout?.inResource && !rollout.inCall && paced(config, SIMULATED, machineName(config, "self")),
  ]);
  return block(
    `resource "${machineType(config)}" "node"`,
    head,
    body,
    fleet === "provider" && config.addresses === "fixed" && `address = "fixed-\${${key}}"`,
    block("connection", `host = self.${addressAttribute(config)}`),
    lifecycle.length > 0 && block("lifecycle", lifecycle),
  );
}

function flatMachine(config: Config): Lines {
  return machine(config, [repetition(config)], ownKey(config), `${addressList(config)}[${ownKey(config)}]`);
}

function machineCall(config: Config): Lines {
  const given = config.fleet === "provider" ? ownKey(config) : `${addressList(config)}[${ownKey(config)}]`;
  return block(
    'module "node"',
    'source = "./machine"',
    repetition(config),
    `name = ${given}`,
    config.rollout?.inCall &&
      block("lifecycle", paced(config, SIMULATED, config.fleet === "provider" ? "self.id" : "self.host")),
  );
}

function machineModule(config: Config): string {
  const self = `${machineType(config)}.node`;
  return text(
    'variable "name" {}',
    machine(config, [], "var.name", "var.name"),
    `output "id" { value = ${self}.id }`,
    `output "host" { value = ${self}.${addressAttribute(config)} }`,
  );
}

/** The resources for each machine, and the one for the whole group. */
function dependents(config: Config): Lines {
  const key = ownKey(config);
  const parts = config.parts.map((type, at) => {
    const previous = `sim_${config.parts[at - 1]}.part${at - 1}[${key}]`;
    const links =
      at === 0
        ? [`machine = ${group(config)}[${key}].id`]
        : [`machine = ${previous}.machine`, `basis = ${previous}.serial`];
    return block(`resource "sim_${type}" "part${at}"`, repetition(config), links);
  });
  const list = block('resource "sim_list" "all"', `machines = join(",", [for m in ${group(config)} : m.id])`);
  return [parts, config.list && list];
}

function membersOf(config: Config): string {
  const { fleet, form, keyed, withId } = config;
  const address = (key: string): string => addressList(config) + index(config, key);
  if (fleet === "indexed") return collection(config, ({ key }) => address(key));
  if (fleet === "objects") {
    return collection(config, ({ key, host }) => `{ ${withId ? `id = "${host}", ` : ""}host = ${address(key)} }`);
  }
  const all = group(config);
  const item = `{ id = m.id, host = m.${groupAttribute(config)} }`;
  if (form === "direct") return all;
  if (form === "bracket") return `[${all}]`;
  if (form === "values") return `[for m in values(${all}) : ${item}]`;
  if (keyed === "count") {
    return form === "for"
      ? `[for m in ${all} : ${item}]`
      : `flatten([for m in concat(slice(${all}, 0, 1), slice(${all}, 1, length(${all}))) : [${item}]])`;
  }
  return form === "for"
    ? `{ for k, m in ${all} : k => ${item} }`
    : `merge(zipmap(keys(${all}), [for m in values(${all}) : ${item}]), {})`;
}

function machineName(layout: Layout, machine: string): string {
  return `${machine}.${layout.fleet === "provider" ? "id" : addressAttribute(layout)}`;
}

/** `self` is the expression by which a hook names its member's box. */
function paced({ rollout }: Config, { program }: Site, self: string): Lines {
  if (!rollout) return [];
  const { batch, gate, groupGate, hooks, leader, maxFailures, paceNew, soak } = rollout;
  const hook = (name: string, verb: string): Lines =>
    block(name, `command = "${program} ${verb} ${ROLLED} for=\${${self}}"`);
  return block(
    "rollout",
    `batch = ${quote(batch.length === 1 ? batch[0] : batch)}`,
    gate !== "none" && `gate = ${groupGate ? "[verify.healthy, verify.group]" : "verify.healthy"}`,
    soak && 'soak = "1ns"',
    leader !== undefined && hook("last", "leads"),
    hooks && [hook("before", "drain"), hook("after", "enable")],
    maxFailures > 0 && `max_failures = ${maxFailures}`,
    !paceNew && "pace_new = false",
  );
}

/** The provisioners and the gate, over the members that the expression `members` gives. */
function cluster(config: Config, site: Site, members: string, parts: string): Lines {
  const { fleet, form, keyed, rollout } = config;
  const key = runsAreList(config) ? "count.index" : "each.key";
  const asGroup = hasMachines(config) && (form === "direct" || form === "bracket");
  const addressOf = (item: string): string =>
    fleet === "indexed" ? item : `${item}.${asGroup ? groupAttribute(config) : "host"}`;
  const address = addressOf(fleet === "indexed" ? `${members}[${key}]` : "self");
  const counted = keyed === "count" ? `count = length(${members})` : `for_each = ${members}`;
  const over = fleet === "indexed" ? counted : `resource = ${members}`;
  const inherits = asGroup && !config.machinesInModule && !config.blocksInModule && !config.viaLocal;
  const connection = (where: Block["where"]): Lines => [
    where === "control" && block("connection", `host = ${quote(site.address(CONTROL))}`),
    where === "own" && !inherits && block("connection", `host = ${address}`),
  ];
  const command = (where: Block["where"], ...words: Lines): string => {
    const target = where !== "own" && `for=\${${fleet === "provider" ? "self.id" : address}}`;
    const line = `"${flat([site.program, words, target]).join(" ")}"`;
    return where === "local" ? `command = ${line}` : `inline = [${line}]`;
  };
  const peers = (kind: Block["peers"]): string => {
    if (kind === "known" && !addressesAreKnown(config)) return config.members.map(({ host }) => host).join(",");
    const all = form === "bracket" ? group(config) : members;
    return `\${join(",", [for m in ${all} : ${kind === "ids" ? "m.id" : addressOf("m")}])}`;
  };
  const mention = { nothing: undefined, address, key, part: `${parts}[${key}].serial` };
  const provisioner = (each: Block, at: number): Lines => {
    const { where, service, after } = each;
    const previous = after !== "none" && config.blocks[at - 1];
    const note = mention[each.mentions];
    const words = [`release=${each.release}`, each.peers !== "none" && `peers=${peers(each.peers)}`];
    return block(
      `provisioner "${where === "local" ? "local" : "remote"}-exec" "${each.name}"`,
      over,
      previous && `depends_on = [provisioner.${previous.name}${after === "indexed" ? `[${key}]` : ""}]`,
      connection(where),
      each.uploads === "pruned" && "prune = true",
      each.files.map((file) => block("file", `destination = "${service}/${file}"`, `content = "${file}"`)),
      command(where, "start", service, words, note && `note=\${${note}}`),
      each.undo && block("destroy", command(where, "stop", service)),
      service === ROLLED && !rollout?.inResource && paced(config, site, fleet === "provider" ? "self.id" : address),
    );
  };
  const gateFrom = config.blocks.some(({ service, where }) => service === ROLLED && where === "local")
    ? "local"
    : "own";
  const gate = [over, 'timeout = "0s"', connection(gateFrom), command(gateFrom, "check", ROLLED)];
  return [
    config.blocks.map(provisioner),
    hasGate(config) && block('verify "healthy"', gate),
    rollout?.groupGate && block('verify "group"', 'timeout = "0s"', `command = "${site.program} count ${ROLLED}"`),
  ];
}
