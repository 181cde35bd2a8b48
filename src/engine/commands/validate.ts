import { type BlockNode, type Node, type ProviderNode, usedProviders } from "../../config/graph/model.ts";
import type { ResourceConfig, RolloutConfig } from "../../config/model.ts";
import { isTunnel } from "../../config/tunnel.ts";
import { type Diagnostic, type Diagnostics, error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { decodeBody } from "../../schema/decode.ts";
import type { ResourceSchema } from "../../schema/schema.ts";
import { EMPTY_STATE } from "../../state/model.ts";
import { UNKNOWN } from "../../values/construct.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { conditionHolds } from "../actions/condition.ts";
import { validateAction } from "../actions/validate.ts";
import { checkConditions } from "../evaluate/conditions.ts";
import { Evaluator } from "../evaluate/evaluator.ts";
import { force } from "../evaluate/force.ts";
import type { ModuleInstance } from "../evaluate/module-instance.ts";
import { validateRolloutHooks } from "../hosts/rollout-hooks.ts";
import { validateTunnel } from "../hosts/tunnel-spec.ts";
import { resourceConfig, rolloutOf } from "../model/block-config.ts";
import type { EngineContext } from "../model/context.ts";
import { decodeProviderConfig } from "../providers/pool.ts";
import { reportProblems } from "../providers/subject.ts";
import { reportUnknownType } from "../providers/subjects.ts";
import { validateConfig } from "../providers/validate.ts";
import { warnOfDeprecatedAttributes } from "../resources/deprecated-attributes.ts";
import { preventsDestroy } from "../resources/prevent-destroy.ts";
import { rolloutSettings } from "../rollouts/settings.ts";
import { refuseStreamReferences } from "../runs/stream-references.ts";
import { type Session, withSession } from "./session.ts";
import { validateNamed, validateNested } from "./validate-provisioners.ts";

/** Finds what is wrong whatever the variables and the state are. It configures no provider. */
export async function validate(context: EngineContext): Promise<Diagnostic[]> {
  const work = (session: Session): Promise<boolean> => validateAll(session, true);
  return (await withSession(context, EMPTY_STATE, work, { validating: true })).diagnostics;
}

/** A plan leaves out `providerBlocks`, because it checks them with their real values. */
export async function validateAll(session: Session, providerBlocks: boolean): Promise<boolean> {
  const { diagnostics, graph } = session;
  const evaluator = new Evaluator(session, {
    kind: "validate",
    timestamp: undefined,
    diagnostics,
    value: () => undefined,
  });
  const nodes = [...graph.nodes, ...graph.runbooks.values()];
  for (const node of nodes) refuseStreamReferences(node, diagnostics);
  if (hasErrors(diagnostics)) return false;
  await session.slots.all(nodes, async (node) => {
    const [module] = evaluator.instancesOf(node.tree);
    const rollout = node.kind === "block" ? rolloutOf(node) : node.kind === "expand" && node.call.rollout;
    if (module && rollout) await evaluator.run(diagnostics, (own) => validateRollout(rollout, node, module, own));
    if (module) warnOfDeprecatedAttributes(session, node, module);
    if (module && (node.kind !== "provider" || providerBlocks)) await validateNode(session, node, module);
    return true;
  });
  await session.providers.releaseUnconfigured();
  return !hasErrors(diagnostics);
}

function validateRollout(config: RolloutConfig, node: Node, module: ModuleInstance, diagnostics: Diagnostics): void {
  rolloutSettings(config, module.scope(), diagnostics, true);
  const { repetition } =
    node.kind === "expand" ? node.call : node.kind === "block" ? node.config : { repetition: undefined };
  const isForNothing = node.kind === "block" && node.config.mode === "provisioner" && !node.attachment;
  const scope = module.scope({ anyInstance: repetition?.kind, self: isForNothing ? undefined : UNKNOWN });
  validateRolloutHooks(config, scope, diagnostics);
}

function validateNode(session: Session, node: Node, module: ModuleInstance): Promise<unknown> {
  if (node.kind === "provider") return validateProviderBlock(session, node, module);
  if (node.kind === "action") return validateAction(session.providers, node, module, session.diagnostics);
  const config = node.kind === "block" ? resourceConfig(node) : undefined;
  if (config && node.kind === "block") return validateResource(session, node, config, module);
  // Without its resource, a run would seem to lack the connection that it inherits.
  const isAdrift = node.kind === "block" && session.holdsUnresolvedReference(node.config.repetition?.expression.range);
  if (isAdrift) return Promise.resolve();
  return module.evaluator.run(session.diagnostics, (diagnostics) => {
    if (node.kind === "expand") module.call(node.call.name)?.expansion();
    else if (node.kind === "block") validateNamed(module.blockOf(node), diagnostics);
    else force(node, module, diagnostics);
  });
}

/** A block that no resource uses stops no plan, so its mistakes only warn. */
async function validateProviderBlock(session: Session, node: ProviderNode, module: ModuleInstance): Promise<void> {
  const found: Diagnostics = [];
  await validateProvider(session, node, module, found);
  const isUnused = hasErrors(found) && !usedProviders(session.graph.nodes).has(node);
  for (const each of found) session.diagnostics.push(isUnused ? { ...each, severity: "warning" } : each);
}

async function validateProvider(
  session: Session,
  node: ProviderNode,
  module: ModuleInstance,
  diagnostics: Diagnostics,
): Promise<void> {
  const { config, address } = node;
  const schema = session.providers.schema(address.source);
  // An empty block may be filled from the environment.
  if (!schema || !config || config.body.attributes.length + config.body.blocks.length === 0) return;
  const scope = module.scope({ anyInstance: config.forEach && "for_each" });
  const value = await module.evaluator.run(diagnostics, (own) =>
    decodeProviderConfig(node, schema.provider, scope, own),
  );
  if (!value) return;
  const provider = await session.providers.unconfigured(address.source);
  const { problems } = await provider.validateConfig(unmarkDeep(value));
  reportProblems(problems, { body: config.body, range: config.range, address: node.label }, diagnostics);
}

async function validateResource(
  session: Session,
  node: BlockNode,
  config: ResourceConfig,
  module: ModuleInstance,
): Promise<void> {
  const { diagnostics, providers } = session;
  const providerAddress = node.provider?.node.address;
  const providerSchema = providerAddress && providers.schema(providerAddress.source);
  const schema = session.schemaOf(node);
  if (!providerAddress || !providerSchema) return;
  if (!schema) return reportUnknownType(providerSchema, providerAddress, config, config.range, diagnostics);
  if (config.generated) return;
  const block = module.blockOf(node);
  const anyInstance = config.repetition?.kind;
  const value = await module.evaluator.run(diagnostics, (own) => {
    block.expansion();
    const scope = module.scope({ anyInstance });
    const withSelf = module.scope({ anyInstance, self: block.value(undefined) });
    // Whether a condition holds is for the plan to say: the block may have no instances.
    const conditions: Diagnostic[] = [];
    const unheard = { severity: "warning", summary: "" } as const;
    checkConditions(config.preconditions, scope, unheard, conditions);
    checkConditions(config.postconditions, withSelf, unheard, conditions);
    own.push(...conditions.filter((found) => found.severity === "error"));
    if (isTunnel(config)) return void validateTunnel(config, scope, own);
    validateNested(config, withSelf, own);
    for (const trigger of config.actionTriggers) conditionHolds(trigger, withSelf, own);
    preventsDestroy(config, module.scope(), own);
    validateIgnored(config, schema, own);
    return decodeBody(config.body, schema.block, scope, own);
  });
  if (!value) return;
  const provider = await providers.unconfigured(providerAddress.source);
  const place = { body: config.body, range: config.range, diagnostics };
  await validateConfig(
    { address: block.instance(undefined), provider, providerAddress, schema, meta: undefined, ...place },
    value,
  );
}

function validateIgnored(config: ResourceConfig, { block }: ResourceSchema, diagnostics: Diagnostic[]): void {
  const range = config.ignoreChangesRange;
  for (const [step, deeper] of config.ignoreChanges === "all" ? [] : config.ignoreChanges) {
    if (step?.kind !== "attribute" || block.blocks.has(step.name)) continue;
    const attribute = block.attributes.get(step.name);
    if (attribute?.computed && !attribute.optional && !deeper) {
      const detail = `The provider alone decides "${step.name}", so ignoring it has no effect. Remove it from ignore_changes.`;
      diagnostics.push(warning("Redundant ignore_changes element", detail, range));
    }
    if (attribute) continue;
    const detail = `ignore_changes lists "${step.name}", which ${config.type} does not have.`;
    const hint = didYouMean(step.name, [...block.attributes.keys(), ...block.blocks.keys()]);
    diagnostics.push(error("Unsupported attribute", detail + hint, range));
  }
}
