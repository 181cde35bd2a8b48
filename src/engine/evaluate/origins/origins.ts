import type { InstanceKey } from "../../../addresses/address.ts";
import type { OutputConfig } from "../../../config/model.ts";
import type { BlockInstance } from "../block-instance.ts";
import type { ModuleCallInstance, ModuleInstance } from "../module-instance.ts";

export interface InstanceOrigin {
  readonly kind: "instance";
  readonly block: BlockInstance;
  readonly key: InstanceKey;
}

export type Origin =
  | InstanceOrigin
  /** `module.node["a"]` itself, or with `output` a value that only came out of it. */
  | { readonly kind: "module"; readonly module: ModuleInstance; readonly output?: OutputConfig }
  /** Every instance of a block or a module call whose keys are not known. */
  | { readonly kind: "unexpanded"; readonly owner: BlockInstance | ModuleCallInstance };

/**
 * The instances that a value was computed from. Parts are shared and never copied, so a peer list that each of n
 * members reads costs n and not n x n.
 */
export interface Origins {
  readonly origin: Origin | undefined;
  readonly parts: readonly Origins[];
  /** The value is known already, so nothing in it has to be waited for. */
  readonly known: boolean;
  /** It is neither an instance nor a whole attribute of one: it was picked out of an attribute, or made by a function. */
  readonly computed: boolean;
}

export const NO_ORIGINS: Origins = { origin: undefined, parts: [], known: true, computed: false };

export function only(origin: Origin, known: boolean, computed = false): Origins {
  return { origin, parts: [], known, computed };
}

export function union(all: readonly Origins[]): Origins {
  const parts = [...new Set(all)].filter((part) => part !== NO_ORIGINS);
  if (parts.length < 2) return parts[0] ?? NO_ORIGINS;
  const known = parts.every((part) => part.known);
  return { origin: undefined, parts, known, computed: parts.some((part) => part.computed) };
}

/** Goes through each origin once. `seen` may be shared between calls, to skip what an earlier one gave. */
export function* originsIn(origins: Origins, seen = new Set<Origins>()): Generator<Origin> {
  const pending = [origins];
  for (let part = pending.pop(); part; part = pending.pop()) {
    if (seen.has(part)) continue;
    seen.add(part);
    if (part.origin) yield part.origin;
    for (const inner of part.parts) pending.push(inner);
  }
}

/** Makes a function that sums origins up, and that does so only once for each shared part. */
export function summarising<T>(sum: (origin: Origin | undefined, parts: readonly T[]) => T): (origins: Origins) => T {
  const sums = new WeakMap<Origins, { readonly value: T }>();
  const summarise = (origins: Origins): T => {
    const found = sums.get(origins) ?? { value: sum(origins.origin, origins.parts.map(summarise)) };
    sums.set(origins, found);
    return found.value;
  };
  return summarise;
}

const managedOrigin = summarising<InstanceOrigin | "several" | undefined>((origin, parts) => {
  if (origin?.kind === "unexpanded") return "several";
  if (origin?.kind === "instance") return origin.block.address.mode === "managed" ? origin : undefined;
  const [first, ...rest] = parts.filter((part) => part !== undefined);
  const isFirst = (other: InstanceOrigin | "several"): boolean =>
    first !== "several" && other !== "several" && other.block === first?.block && other.key === first.key;
  return rest.every(isFirst) ? first : "several";
});

/** The resource instance that a value came from, if there is just one. */
export function soleResource(origins: Origins): InstanceOrigin | undefined {
  const found = managedOrigin(origins);
  return found === "several" ? undefined : found;
}

/** The address of an instance or a module instance. */
export function originId(origin: Origin): string | undefined {
  if (origin.kind === "instance") return origin.block.instanceId(origin.key);
  return origin.kind === "module" ? origin.module.id : undefined;
}

/** Finds the origins that only one of several readers has. */
export class ExclusiveOrigins<Reader> {
  /** Undefined stands for several readers. */
  private readonly ofPart = new Map<Origins, Reader | undefined>();
  private readonly ofOrigin = new Map<string, { readonly origin: Origin; readonly reader: Reader | undefined }>();

  /** Each part changes hands at most twice, so all the calls together take linear time. */
  add(reader: Reader, origins: Origins): void {
    const pending: [Origins, Reader | undefined][] = [[origins, reader]];
    for (const [part, arriving] of pending) {
      const seen = this.ofPart.has(part);
      if (seen && (this.ofPart.get(part) === arriving || this.ofPart.get(part) === undefined)) continue;
      const holder = seen ? undefined : arriving;
      this.ofPart.set(part, holder);
      for (const inner of part.parts) pending.push([inner, holder]);
      const id = part.origin && originId(part.origin);
      if (!part.origin || id === undefined) continue;
      const earlier = this.ofOrigin.get(id);
      this.ofOrigin.set(id, { origin: part.origin, reader: earlier && earlier.reader !== holder ? undefined : holder });
    }
  }

  readerOf(id: string): Reader | undefined {
    return this.ofOrigin.get(id)?.reader;
  }

  *entries(): Generator<readonly [Reader, Origin]> {
    for (const { origin, reader } of this.ofOrigin.values()) if (reader !== undefined) yield [reader, origin];
  }
}
