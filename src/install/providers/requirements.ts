import { formatSource, type ProviderSource, providerId } from "../../addresses/provider.ts";
import { compareText } from "../../addresses/text-order.ts";
import type { ModuleTree } from "../../config/model.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { State } from "../../state/model.ts";
import { allowsVersion, canonicalConstraints } from "../versions.ts";
import { LOCK_FILE, type Lock } from "./lock-file.ts";

/** All that the modules and the state ask of one provider. */
export interface Requirement {
  readonly source: ProviderSource;
  readonly explicitHost: boolean;
  readonly constraints: readonly string[];
  readonly range: Range | undefined;
}

export function providersInState(state: State | undefined): ProviderSource[] {
  const sources = new Map<string, ProviderSource>();
  for (const { provider } of state?.instances.values() ?? []) sources.set(providerId(provider.source), provider.source);
  return [...sources].sort(([left], [right]) => compareText(left, right)).map(([, source]) => source);
}

/** Sorted by address. */
export function collectRequirements(root: ModuleTree, state?: State): Requirement[] {
  const merged = new Map<string, Requirement>();
  function add(next: Requirement): void {
    const earlier = merged.get(providerId(next.source)) ?? { ...next, constraints: [] };
    merged.set(providerId(next.source), {
      source: next.explicitHost && !earlier.explicitHost ? next.source : earlier.source,
      explicitHost: earlier.explicitHost || next.explicitHost,
      constraints: [...new Set([...earlier.constraints, ...next.constraints])],
      range: earlier.range ?? next.range,
    });
  }
  function visit({ module, children }: ModuleTree): void {
    for (const requirement of module.requirements.values()) add(requirement);
    for (const child of children.values()) visit(child);
  }
  for (const source of providersInState(state)) add({ source, explicitHost: false, constraints: [], range: undefined });
  visit(root);
  return [...merged].sort(([left], [right]) => compareText(left, right)).map(([, requirement]) => requirement);
}

export function checkLockedVersion(lock: Lock, { constraints, range }: Requirement): void {
  if (allowsVersion(constraints, lock.version)) return;
  const problem = `${LOCK_FILE} selects ${formatSource(lock.source)} ${lock.version}`;
  const detail = `${problem}, which "${canonicalConstraints(constraints)}" does not allow. Run "stemform init -upgrade".`;
  fail("Inconsistent dependency lock file", detail, range);
}
