import type { InstanceKey } from "../../addresses/address.ts";
import { modulePrefix } from "../../config/graph/model.ts";
import type { ResourceConfig } from "../../config/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { nullValue } from "../../values/construct.ts";
import type { Value } from "../../values/value.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { ActionReason } from "../model/plan.ts";
import { checkPostconditions, evaluateResource } from "../providers/configuration.ts";
import { deferredData, readData } from "../providers/data.ts";
import { storedData } from "../providers/stored.ts";
import { validateConfig } from "../providers/validate.ts";
import { awaitsChange } from "./awaited.ts";
import type { PreDestroyPlan } from "./pre-destroy-plan.ts";

/** A data source inside a `check` block can only warn. */
export async function tolerating(
  { module, node }: BlockInstance,
  config: ResourceConfig,
  diagnostics: Diagnostics,
  work: (own: Diagnostics) => Promise<boolean>,
): Promise<boolean> {
  if (config.check === undefined) return work(diagnostics);
  const own: Diagnostics = [];
  const name = `check.${config.check}`;
  if (!(await work(own))) {
    const subject = { kind: "check", block: modulePrefix(node.tree) + name, address: module.qualify(name) } as const;
    const messages = own
      .filter(({ severity }) => severity === "error")
      .map(({ summary, detail }) => module.evaluator.mask(detail ? `${summary}: ${detail}` : summary));
    module.evaluator.checks.report(subject, "data", { status: "fail", messages });
  }
  const lowered = { severity: "warning", code: "failed-check-read", checked: module.qualify(name) } as const;
  diagnostics.push(...own.map((found) => (found.severity === "error" ? { ...found, ...lowered } : found)));
  return true;
}

export function planData(
  planning: Planning,
  block: BlockInstance,
  config: ResourceConfig,
  key: InstanceKey,
): Promise<boolean> {
  const { draft, options, session } = planning;
  return tolerating(block, config, session.diagnostics, async (diagnostics) => {
    const subject = await planning.subjects.configured(block, key, diagnostics);
    const value = subject && (await evaluateResource(block, key, subject));
    if (!subject || !value) return false;
    const { address, providerAddress: provider } = subject;
    const defer = (reason: ActionReason, after = deferredData(subject.schema, value)): Value => {
      const previousAddress = draft.origins.get(block.instanceId(key));
      const values = { previousAddress, before: nullValue(after.type), after, replacePaths: [] };
      draft.addResource({ address, provider, action: "read", reason, createBeforeDestroy: false, ...values });
      return after;
    };
    const waits = options.mode === "normal" && awaitsChange(planning, draft.pending, block, config);
    if (!value.whollyKnown || waits) {
      if (options.mode !== "normal") return true;
      if (!(await validateConfig(subject, value))) return false;
      draft.store(address, provider, undefined);
      block.set(key, defer(value.whollyKnown ? "read_because_dependency_pending" : "read_because_config_unknown"));
      return checkPostconditions(block, key, diagnostics);
    }
    const result = await session.watch({ id: undefined, kind: "read", address }, () => readData(subject, value));
    draft.store(address, provider, result && storedData(subject, result));
    if (config.check !== undefined && options.mode === "normal") defer("read_because_check_nested", result);
    if (!result) return false;
    block.set(key, result);
    return checkPostconditions(block, key, diagnostics);
  });
}

/** A destroy must not fail on a data source that the stock tools leave unread, such as one whose subject is gone. */
export function readBeforeDestroy(
  { draft, options, session, subjects }: Planning,
  preDestroy: PreDestroyPlan,
  block: BlockInstance,
  config: ResourceConfig,
  key: InstanceKey,
): Promise<boolean> {
  return tolerating(block, config, session.diagnostics, async (diagnostics) => {
    const subject = await subjects.configured(block, key, diagnostics);
    if (!subject) return false;
    const { address, providerAddress } = subject;
    const due = await preDestroy.dueRead(block, config, subject);
    const connects = preDestroy.connectsWith(block.node);
    if (!due && !connects) {
      if (options.refresh) draft.store(address, providerAddress, undefined);
      return true;
    }
    const quiet = { ...subject, diagnostics: [] };
    const asItIs = connects ? await evaluateResource(block, key, quiet) : undefined;
    const value = asItIs?.whollyKnown ? asItIs : due;
    if (!value) return true;
    const reader = due ? subject : quiet;
    const result = await session.watch({ id: undefined, kind: "read", address }, () => readData(reader, value));
    if (!result) return !due;
    draft.store(address, providerAddress, storedData(subject, result));
    block.set(key, result);
    return true;
  });
}
