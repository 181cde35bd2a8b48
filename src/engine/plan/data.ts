import { formatModule, type InstanceKey } from "../../addresses/address.ts";
import { type BlockNode, type Edge, modulePrefix } from "../../config/graph/model.ts";
import { blocksBehind, upstreamBlocks } from "../../config/graph/upstream.ts";
import type { ResourceConfig } from "../../config/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { nullValue } from "../../values/construct.ts";
import type { Value } from "../../values/value.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { checkPostconditions, evaluateResource } from "../evaluate/resource.ts";
import { deferredData, readData } from "../lifecycle/data.ts";
import { storedData } from "../lifecycle/stored.ts";
import { validateConfig } from "../lifecycle/validate.ts";
import { memo } from "../maps.ts";
import type { ActionReason } from "./model.ts";
import type { Planning } from "./planning.ts";

/** A data source inside a `check` block can only warn. */
export async function tolerating(
  { module, node }: BlockInstance,
  config: ResourceConfig,
  diagnostics: Diagnostics,
  work: (own: Diagnostics) => Promise<boolean>,
): Promise<boolean> {
  if (config.check === undefined) return work(diagnostics);
  const own: Diagnostics = [];
  if (!(await work(own))) {
    const name = `check.${config.check}`;
    const subject = { kind: "check", block: modulePrefix(node.tree) + name, address: module.qualify(name) } as const;
    const messages = own.filter(({ severity }) => severity === "error").map(({ summary }) => summary);
    module.evaluator.checks.report(subject, "data", { status: "fail", messages });
  }
  diagnostics.push(...own.map((found) => ({ ...found, severity: "warning" as const })));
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
      const values = { before: nullValue(after.type), after, replacePaths: [] };
      draft.addResource({ address, provider, action: "read", reason, createBeforeDestroy: false, ...values });
      return after;
    };
    const waits = options.mode === "normal" && memo(pendingCache, block, () => awaitsChange(planning, block, config));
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

const pendingCache = new WeakMap<BlockInstance, boolean>();

/** Whether a change is pending in a resource that it names directly, or in anything behind a `depends_on`. */
function awaitsChange({ draft }: Planning, block: BlockInstance, config: ResourceConfig): boolean {
  const { node, module } = block;
  const conditional = config.preconditions.length + config.postconditions.length > 0;
  const awaited = conditional ? upstreamBlocks(node) : directlyAwaited(node);
  return [...awaited].some(
    (other) =>
      other.config.mode !== "data" &&
      draft.pending
        .get(other.label)
        ?.some((change) => other.tree !== node.tree || formatModule(change.address.module) === module.id),
  );
}

function directlyAwaited(node: BlockNode): Set<BlockNode> {
  const edges: Edge[] = node.edges.filter(
    ({ role, to }) => role === "order" || (role === "value" && to.kind === "block" && to.config.mode === "managed"),
  );
  const enclosing = (from: readonly Edge[]): Edge | undefined =>
    from.find(({ role, to }) => role === "structure" && to.kind === "expand");
  for (let call = enclosing(node.edges); call; call = enclosing(call.to.edges)) {
    edges.push(...call.to.edges.filter((edge) => edge.role === "order"));
  }
  const named = (edge: Edge): boolean => edge.to.kind === "block" && edge.to.config.mode !== "verify";
  const awaited = blocksBehind(edges.filter((edge) => !named(edge)));
  for (const { to } of edges) if (to.kind === "block") awaited.add(to);
  return awaited;
}
