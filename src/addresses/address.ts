import { compareText } from "./text-order.ts";

/** A `count` index, a `for_each` key, or undefined for a block with neither. */
export type InstanceKey = number | string | undefined;

export interface ModuleStep {
  readonly name: string;
  readonly key: InstanceKey;
}

/** One instance of a module; empty for the root. */
export type ModulePath = readonly ModuleStep[];

export type BlockMode = "managed" | "data" | "ephemeral" | "provisioner" | "verify" | "action";

/** A block within its module. For named provisioners and checks, `type` repeats the mode. */
export interface BlockName {
  readonly mode: BlockMode;
  readonly type: string;
  readonly name: string;
}

export interface BlockAddress extends BlockName {
  readonly module: ModulePath;
}

export interface InstanceAddress extends BlockAddress {
  readonly key: InstanceKey;
}

/** What `-target`, `moved` and `state mv` name. A missing key means every instance. */
export type Target =
  { readonly kind: "module"; readonly module: ModulePath } | ({ readonly kind: "block" } & InstanceAddress);

const ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\" };

const PLAIN = /^[\w ./:-]*$/;

/** A string as an HCL literal. */
export function quote(text: string): string {
  if (PLAIN.test(text)) return `"${text}"`;
  const escaped = text.replace(/["\\]|[$%](?=\{)|(?! )[\p{C}\p{Z}]/gu, (found) => {
    if (found === "$" || found === "%") return found + found;
    const hex = (found.codePointAt(0) ?? 0).toString(16);
    return ESCAPES[found] ?? (hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`);
  });
  return `"${escaped}"`;
}

export function formatKey(key: InstanceKey): string {
  if (key === undefined) return "";
  return typeof key === "number" ? `[${key}]` : `[${quote(key)}]`;
}

export function formatModule(path: ModulePath): string {
  return path.map((step) => `module.${step.name}${formatKey(step.key)}`).join(".");
}

/** "aws_instance.web", "data.aws_ami.base", "provisioner.join" */
export function formatName({ mode, type, name }: BlockName): string {
  return mode === "data" || mode === "ephemeral" || mode === "action" ? `${mode}.${type}.${name}` : `${type}.${name}`;
}

export function formatBlock(address: BlockAddress): string {
  return address.module.length === 0 ? formatName(address) : `${formatModule(address.module)}.${formatName(address)}`;
}

const formatted = new WeakMap<InstanceAddress, string>();

/** The text is the key of most tables, and keeping it saves building and hashing it for each look-up. */
export function formatInstance(address: InstanceAddress): string {
  let text = formatted.get(address);
  if (text === undefined) {
    text = formatBlock(address) + formatKey(address.key);
    formatted.set(address, text);
  }
  return text;
}

/** The block's address without module keys, as a state's `dependencies` lists it. */
export function formatStatic(address: BlockAddress): string {
  return staticPrefix(address.module) + formatName(address);
}

/** What the `formatStatic` of every block in a module begins with. */
export function staticPrefix(path: ModulePath): string {
  return path.map((step) => `module.${step.name}.`).join("");
}

/** A module's address without keys. */
export function formatStaticModule(path: ModulePath): string {
  return staticPrefix(path).slice(0, -1);
}

export function formatTarget(target: Target): string {
  return target.kind === "module" ? formatModule(target.module) : formatInstance(target);
}

export function instanceOf({ module, mode, type, name }: BlockAddress, key: InstanceKey): InstanceAddress {
  return { module, mode, type, name, key };
}

export function compareKeys(left: InstanceKey, right: InstanceKey): number {
  if (left === right) return 0;
  if (left === undefined || right === undefined) return left === undefined ? -1 : 1;
  if (typeof left === "number") return typeof right === "number" ? left - right : -1;
  return typeof right === "number" ? 1 : compareText(left, right);
}

function compareModules(left: ModulePath, right: ModulePath): number {
  if (left.length !== right.length) return left.length - right.length;
  for (const [index, step] of left.entries()) {
    const other = right[index] ?? step;
    const order = compareText(step.name, other.name) || compareKeys(step.key, other.key);
    if (order !== 0) return order;
  }
  return 0;
}

const MODE_ORDER: Readonly<Record<BlockMode, number>> = {
  data: 0,
  ephemeral: 1,
  managed: 2,
  provisioner: 3,
  verify: 4,
  action: 5,
};

export function compareInstances(left: InstanceAddress, right: InstanceAddress): number {
  return (
    compareModules(left.module, right.module) ||
    MODE_ORDER[left.mode] - MODE_ORDER[right.mode] ||
    compareText(left.type, right.type) ||
    compareText(left.name, right.name) ||
    compareKeys(left.key, right.key)
  );
}

function sameName(left: BlockName, right: BlockName): boolean {
  return left.mode === right.mode && left.type === right.type && left.name === right.name;
}

export function targetContains(target: Target, address: InstanceAddress): boolean {
  const last = target.module.length - 1;
  const inModule = target.module.every((step, index) => {
    const other = address.module[index];
    const anyKey = step.key === undefined && target.kind === "module" && index === last;
    return other?.name === step.name && (anyKey || other.key === step.key);
  });
  if (!inModule || target.kind === "module") return inModule;
  return (
    target.module.length === address.module.length &&
    sameName(target, address) &&
    (target.key === undefined || target.key === address.key)
  );
}
