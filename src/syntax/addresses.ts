import type { BlockName, InstanceAddress, InstanceKey, ModulePath, ModuleStep, Target } from "../addresses/address.ts";
import { type ProviderConfigAddress, type ProviderSource, TERRAFORM_REGISTRY } from "../addresses/provider.ts";
import { parseExpression } from "./parse.ts";
import { literalKey, traversalOf } from "./traversal.ts";
import type { Expression } from "./tree.ts";

interface Segment {
  readonly name: string;
  key: InstanceKey;
}

type KeyReader = (key: Expression) => InstanceKey;

export function parseTarget(text: string): Target | undefined {
  return targetOf(parseAddress(text));
}

export function parseInstanceAddress(text: string): InstanceAddress | undefined {
  const target = parseTarget(text);
  if (target?.kind !== "block") return undefined;
  const { module, mode, type, name, key } = target;
  return { module, mode, type, name, key };
}

/** `module.a.action.TYPE.NAME`, with or without a key. */
export function parseActionAddress(text: string): InstanceAddress | undefined {
  const segments = segmentsOf(parseAddress(text), literalKey);
  const module = segments && takeModules(segments);
  const [keyword, type, name, extra] = segments ?? [];
  if (!module || keyword?.name !== "action" || !type || !name || extra) return undefined;
  if (keyword.key !== undefined || type.key !== undefined) return undefined;
  return { module, mode: "action", type: type.name, name: name.name, key: name.key };
}

/** The empty text is the root module. */
export function parseModulePath(text: string): ModulePath | undefined {
  if (text === "") return [];
  const target = parseTarget(text);
  return target?.kind === "module" ? target.module : undefined;
}

/** `provisioner.x` and `verify.x` are Stemform's blocks; `resource.verify.x` is a resource of that type. */
export function targetOf(expression: Expression, readKey: KeyReader = literalKey): Target | undefined {
  const segments = segmentsOf(expression, readKey);
  const module = segments && takeModules(segments);
  if (!segments || !module) return undefined;
  if (segments.length === 0) return { kind: "module", module };
  const block = blockNamed(segments.map(({ name }) => name));
  if (!block || segments.slice(0, -1).some(({ key }) => key !== undefined)) return undefined;
  return { kind: "block", module, ...block, key: segments.at(-1)?.key };
}

/** `module.a.provider["registry.terraform.io/hashicorp/aws"].west`, as state holds it. */
export function parseProviderConfigAddress(text: string): ProviderConfigAddress | undefined {
  const segments = segmentsOf(parseAddress(text), literalKey);
  const path = segments && takeModules(segments);
  if (!segments || !path || path.some(({ key }) => key !== undefined)) return undefined;
  const [provider, alias, extra] = segments;
  if (provider?.name !== "provider" || typeof provider.key !== "string" || extra) return undefined;
  const source = parseProviderSource(provider.key);
  if (!source || typeof alias?.key === "number") return undefined;
  const address = { module: path.map(({ name }) => name), source, alias: alias?.name };
  return alias?.key === undefined ? address : { ...address, key: alias.key };
}

/** `[HOST/][NAMESPACE/]TYPE`, in any case. */
export function parseProviderSource(text: string): ProviderSource | undefined {
  const [type = "", namespace = "hashicorp", host = TERRAFORM_REGISTRY, extra] = text
    .toLowerCase()
    .split("/")
    .reverse();
  if (extra !== undefined || !isProviderName(type) || type.startsWith("terraform-")) return undefined;
  if (namespace !== "-" && !isProviderName(namespace.replace(/(?<=.)_+(?=.)/g, "-"))) return undefined;
  if (!/^[\p{L}\p{N}][\p{L}\p{N}.-]*(?::\d{1,5})?$/u.test(host)) return undefined;
  return { host: host.replace(/:443$/, ""), namespace, type };
}

/** Letters and digits, with single dashes between them. */
export function isProviderName(text: string): boolean {
  return /^[a-z\d]+(?:-[a-z\d]+)*$/i.test(text) || /^[\p{L}\p{N}]+(?:-[\p{L}\p{N}]+)*$/u.test(text);
}

function parseAddress(text: string): Expression {
  return parseExpression({ name: "<address>", text }, []);
}

function segmentsOf(expression: Expression, readKey: KeyReader): Segment[] | undefined {
  const traversal = traversalOf(expression);
  if (!traversal) return undefined;
  let last: Segment = { name: traversal.root.name, key: undefined };
  const segments = [last];
  for (const step of traversal.steps) {
    if (step.kind === "index") {
      if (last.key !== undefined) return undefined;
      last.key = readKey(step.key);
      if (last.key === undefined) return undefined;
    } else {
      last = { name: step.name, key: undefined };
      segments.push(last);
    }
  }
  return segments;
}

/** Removes the leading `module.NAME` pairs. */
function takeModules(segments: Segment[]): ModuleStep[] | undefined {
  const path: ModuleStep[] = [];
  while (segments[0]?.name === "module") {
    const [keyword, step] = segments.splice(0, 2);
    if (!step || keyword?.key !== undefined) return undefined;
    path.push(step);
  }
  return path;
}

function blockNamed([first, second, third, extra]: readonly string[]): BlockName | undefined {
  if (first === undefined || second === undefined || extra !== undefined) return undefined;
  if (first === "data" || first === "ephemeral" || first === "resource") {
    return third === undefined
      ? undefined
      : { mode: first === "resource" ? "managed" : first, type: second, name: third };
  }
  if (third !== undefined) return undefined;
  return { mode: first === "provisioner" || first === "verify" ? first : "managed", type: first, name: second };
}
