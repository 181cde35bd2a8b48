import type { RolloutConfig } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { parseDuration } from "../../language/duration.ts";
import { evaluate, evaluateAs } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import type { Expression } from "../../syntax/tree.ts";
import { formatNumber, toSafeInteger } from "../../values/number.ts";
import { BOOL, NUMBER, STRING } from "../../values/type.ts";
import { isSequence, type Value } from "../../values/value.ts";
import type { BatchSize, Rollout, RolloutMember, RolloutSettings } from "./model.ts";

/** While validating, an unknown argument is no mistake. */
export function rolloutSettings(
  config: RolloutConfig,
  scope: Scope,
  diagnostics: Diagnostics,
  validating = false,
): RolloutSettings {
  const read = <T>(
    name: string,
    expression: Expression,
    value: Value,
    parsed: T | undefined,
    rule: string,
  ): T | undefined => {
    if (parsed !== undefined || (validating && !value.whollyKnown)) return parsed;
    diagnostics.push(
      error(
        `Invalid ${name} argument`,
        value.whollyKnown ? rule : "It must be known while planning.",
        expression.range,
      ),
    );
    return undefined;
  };
  const batch = evaluate(config.batch, scope, diagnostics);
  const entries = (isSequence(batch) ? batch.items : [batch]).map(batchSize);
  const usable = entries.length > 0 && entries.every((entry) => entry !== undefined) ? entries : undefined;
  const sizes = read(
    "batch",
    config.batch,
    batch,
    usable,
    'It must be a whole number from 1, a percentage such as "25%", or a list of those.',
  );
  let maxFailures: number | undefined;
  if (config.maxFailures) {
    const value = evaluateAs(config.maxFailures, NUMBER, scope, diagnostics);
    const number = value.kind === "number" ? (toSafeInteger(value.value) ?? -1) : -1;
    maxFailures = read(
      "max_failures",
      config.maxFailures,
      value,
      number < 0 ? undefined : number,
      "It must be a whole number, zero or more.",
    );
  }
  let paceNew: boolean | undefined;
  if (config.paceNew) {
    const value = evaluateAs(config.paceNew, BOOL, scope, diagnostics);
    paceNew = read(
      "pace_new",
      config.paceNew,
      value,
      value.kind === "bool" ? value.value : undefined,
      "It must be true or false.",
    );
  }
  let soakMs: number | undefined;
  if (config.soak) {
    const value = evaluateAs(config.soak, STRING, scope, diagnostics);
    const duration = value.kind === "string" ? (parseDuration(value.value) ?? -1) : value.kind === "null" ? 0 : -1;
    const rule = 'It must be a duration with a unit, such as "90s" or "5m".';
    soakMs = read("soak", config.soak, value, duration < 0 ? undefined : duration, rule);
  }
  return {
    sizes: sizes ?? [{ count: 1 }],
    maxFailures: maxFailures ?? 0,
    paceNew: paceNew ?? true,
    soakMs: soakMs ?? 0,
  };
}

function batchSize(value: Value): BatchSize | undefined {
  const text = value.kind === "string" ? value.value : value.kind === "number" ? formatNumber(value.value) : "";
  if (/^[1-9]\d*$/.test(text)) return { count: Number(text) };
  const percent = /^\d+(\.\d+)?%$/.test(text) ? Number.parseFloat(text) : 0;
  return percent > 0 && percent <= 100 ? { percent } : undefined;
}

/**
 * The size of each batch: the smallest that any of the rollouts allows. A percentage is of the members that stay, or for
 * a batch that leaves, of all. It is rounded down, and at least one.
 */
export function batchSizes({
  settings,
  members,
}: Pick<Rollout, "settings"> & { readonly members: readonly Pick<RolloutMember, "role">[] }): (
  index: number,
  leaving: boolean,
) => number {
  const staying = members.filter(({ role }) => role !== "leaving").length;
  return (index, leaving) => {
    const allowed = settings.map(({ sizes }) => {
      const size = sizes[index] ?? sizes.at(-1) ?? { count: 1 };
      return "count" in size ? size.count : Math.floor((size.percent * (leaving ? members.length : staying)) / 100);
    });
    return Math.max(1, Math.min(...allowed));
  };
}
