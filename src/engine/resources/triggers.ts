import { formatName, type InstanceKey } from "../../addresses/address.ts";
import { unwrapped } from "../../config/graph/attachment.ts";
import type { ResourceConfig } from "../../config/model.ts";
import { referencesIn } from "../../config/references.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { textOf } from "../../diagnostics/range.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import type { Expression } from "../../syntax/tree.ts";
import { identical } from "../../values/equality.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { valueAt } from "../../values/path.ts";
import { EPHEMERAL, type PathStep } from "../../values/value.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { memberAt } from "../evaluate/namespaces.ts";
import type { PlanDraft } from "../model/draft.ts";
import { newSalt, saltedHash } from "../model/hashing.ts";
import { memo } from "../model/maps.ts";
import type { ResourceChange } from "../model/plan.ts";
import { valueInput } from "../runs/inputs.ts";

function triggeringResource(block: BlockInstance, expression: Expression): BlockInstance | undefined {
  const first = referencesIn(expression).find((reference) => reference.kind !== "count" && reference.kind !== "each");
  return first?.kind === "block" && first.block.mode === "managed"
    ? block.module.block(formatName(first.block))
    : undefined;
}

export function hasValueTriggers(block: BlockInstance, config: ResourceConfig): boolean {
  return config.replaceTriggeredBy.some((expression) => !triggeringResource(block, expression));
}

/** Terraform's rule: the resource is being updated or replaced, and the attribute, if one is named, changes. */
export function triggeredByResource(
  draft: PlanDraft,
  block: BlockInstance,
  config: ResourceConfig,
  key: InstanceKey,
  diagnostics: Diagnostics,
): boolean {
  return config.replaceTriggeredBy.some(isTriggering(draft, block, key, diagnostics));
}

function isTriggering(
  draft: PlanDraft,
  block: BlockInstance,
  key: InstanceKey,
  diagnostics: Diagnostics,
): (expression: Expression) => boolean {
  return (expression) => {
    const source = triggeringResource(block, expression);
    if (!source) return false;
    const steps = stepsOf(unwrapped(expression), block.scope(block.member(key)), diagnostics).slice(1);
    const [first] = steps;
    const expansion = source.expansion();
    const keyed = first?.kind === "index" && source.node.config.repetition !== undefined;
    const reportUnplanned = (id: string): void => {
      const detail = `${id} is left out of this plan, so it is not known whether it changes. Include it too.`;
      diagnostics.push(error("Invalid replace_triggered_by expression", detail, expression.range));
    };
    if (!keyed && steps.length === 0) {
      const actions = actionsOf(draft, source);
      if (actions.size === 0 && expansion.members.size > 0) reportUnplanned(source.id);
      return actions.has("update") || actions.has("replace");
    }
    const member = keyed ? memberAt(expansion, first.key) : expansion.members.get(undefined);
    const change = member && draft.changes.get(source.instanceId(member.key));
    if (!member)
      diagnostics.push(
        error("Invalid replace_triggered_by expression", `${source.id} has no such instance.`, expression.range),
      );
    else if (!change) reportUnplanned(source.instanceId(member.key));
    if (change?.action !== "update" && change?.action !== "replace") return false;
    const path = keyed ? steps.slice(1) : steps;
    const [before, after] = [change.before, change.after].map((value) => valueAt(unmarkDeep(value), path));
    return path.length === 0 || (before && after ? !identical(before, after) : before !== after);
  };
}

/** For a deferred instance: the entries that this plan triggers, each with the hash of its value in `before`. */
export function owedTriggers(
  draft: PlanDraft,
  block: BlockInstance,
  before: BlockInstance,
  config: ResourceConfig,
  key: InstanceKey,
): [string, string][] {
  return config.replaceTriggeredBy.filter(isTriggering(draft, block, key, [])).map((expression) => {
    const input = valueInput(evaluate(expression, before.scope(before.member(key)), []));
    const salt = newSalt();
    return [nameOf(expression), `${salt}:${saltedHash(salt, input.kind === "text" ? input.text : "")}`];
  });
}

/** What is left of the recorded triggers once a plan has found that none of them calls for a replacement. */
export function withoutOwedTriggers(
  block: BlockInstance,
  config: ResourceConfig,
  recorded: ReadonlyMap<string, string>,
): ReadonlyMap<string, string> | undefined {
  const owed = config.replaceTriggeredBy.filter((expression) => triggeringResource(block, expression)).map(nameOf);
  const kept = config.replaceTriggeredBy.length > 0 ? [...recorded].filter(([name]) => !owed.includes(name)) : [];
  return kept.length > 0 ? new Map(kept) : undefined;
}

function nameOf(expression: Expression): string {
  return textOf(unwrapped(expression).range).replaceAll(/\s/g, "");
}

const actionsCache = new WeakMap<BlockInstance, ReadonlySet<ResourceChange["action"]>>();

function actionsOf(draft: PlanDraft, source: BlockInstance): ReadonlySet<ResourceChange["action"]> {
  return memo(actionsCache, source, () => {
    const keys = [...source.expansion().members.keys()];
    return new Set(keys.flatMap((key) => draft.changes.get(source.instanceId(key))?.action ?? []));
  });
}

function stepsOf(expression: Expression, scope: Scope, diagnostics: Diagnostics): PathStep[] {
  if (expression.kind !== "attribute" && expression.kind !== "index") return [];
  const step: PathStep =
    expression.kind === "attribute"
      ? { kind: "attribute", name: expression.name }
      : { kind: "index", key: evaluate(expression.key, scope, diagnostics) };
  return [...stepsOf(expression.source, scope, diagnostics), step];
}

export interface ValueTriggers {
  /** A value that was on record has changed, or may. */
  readonly changed: boolean;
  /** To record. A value that is unknown keeps its earlier entry. */
  readonly hashes: ReadonlyMap<string, string> | undefined;
}

/** The entries of `replace_triggered_by` that are values, and the resources among them that are owed. */
export function valueTriggers(
  block: BlockInstance,
  config: ResourceConfig,
  key: InstanceKey,
  recorded: ReadonlyMap<string, string> | undefined,
  diagnostics: Diagnostics,
): ValueTriggers {
  const hashes = new Map<string, string>();
  let changed = false;
  for (const expression of config.replaceTriggeredBy) {
    const name = nameOf(expression);
    const isResource = triggeringResource(block, expression) !== undefined;
    if (isResource && !recorded?.has(name)) continue;
    const value = evaluate(expression, block.scope(block.member(key)), diagnostics);
    if (value.deepMarks & EPHEMERAL) {
      diagnostics.push(
        error("Ephemeral value not allowed", "Its earlier value cannot be kept for comparison.", expression.range),
      );
    }
    const input = valueInput(value);
    const earlier = recorded?.get(name);
    const salt = earlier?.split(":")[0] ?? newSalt();
    const hash = input.kind === "text" ? `${salt}:${saltedHash(salt, input.text)}` : undefined;
    changed ||= earlier !== undefined && hash !== earlier;
    const entry = hash ?? earlier;
    if (entry !== undefined && !isResource) hashes.set(name, entry);
  }
  return { changed, hashes: hashes.size > 0 ? hashes : undefined };
}
