import {
  compareInstances,
  formatInstance,
  formatModule,
  formatStatic,
  type InstanceAddress,
  targetContains,
} from "../../addresses/address.ts";
import { actionNamed, callersOf, readsCaller } from "../../config/graph/actions.ts";
import type { ActionNode } from "../../config/graph/model.ts";
import type { ActionEvent } from "../../config/model.ts";
import { type Diagnostics, error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { sensitivePaths } from "../../schema/sensitivity.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { EPHEMERAL, type Value } from "../../values/value.ts";
import type { Planning } from "../dependencies/planning.ts";
import { type ActionInstance, actionExpansion, triggeredAction } from "../evaluate/action.ts";
import type { ModuleInstance } from "../evaluate/module-instance.ts";
import { resourceConfig } from "../model/block-config.ts";
import { type Invocation, type InvocationCause, type InvokeRequest, isDestroyEvent } from "../model/invocation.ts";
import type { ResourceChange } from "../model/plan.ts";
import { received } from "../providers/received.ts";
import { reportError, reportProblems } from "../providers/subject.ts";
import { validateConfig } from "../providers/validate.ts";
import { conditionHolds } from "./condition.ts";
import { actionConfig, actionSubject } from "./subject.ts";

/** Call it once all changes are planned, since an action may read the resource that triggers it. */
export async function planInvocations(planning: Planning): Promise<Invocation[]> {
  const { draft, options, session } = planning;
  if (options.invoke) return planRequested(planning, options.invoke);
  if (session.graph.actions.size === 0) return [];
  const planned = new Map<ResourceChange, Invocation[]>();
  await session.slots.all(draft.resources, async (change) => {
    planned.set(change, await planTriggered(planning, change));
    return true;
  });
  return draft.resources.flatMap((change) => planned.get(change) ?? []);
}

/** A resumed object never got as far as its `after_create` actions. */
function eventsOf({ action, deposed, keepOld, resumeFrom }: ResourceChange): ActionEvent[] {
  const events: ActionEvent[] = [];
  if (action === "create" || action === "replace") events.push("before_create", "after_create");
  if (action === "update") events.push("before_update", "after_update");
  if (resumeFrom !== undefined) events.push("after_create");
  const destroys = action === "delete" ? deposed === undefined : action === "replace" && !keepOld;
  return destroys ? [...events, "before_destroy", "after_destroy"] : events;
}

async function planTriggered(planning: Planning, change: ResourceChange): Promise<Invocation[]> {
  const { evaluator, options, session } = planning;
  const { address: caller } = change;
  const block = evaluator.blockAt(caller);
  if (!block) return [];
  const diagnostics: Diagnostics = [];
  const invocations: Invocation[] = [];
  const due = eventsOf(change);
  for (const [triggerIndex, trigger] of resourceConfig(block.node)?.actionTriggers.entries() ?? []) {
    const events = trigger.events.filter((event) => due.includes(event));
    if (events.length === 0) continue;
    const holds = await evaluator.run(diagnostics, (own) =>
      conditionHolds(trigger, block.scope(block.member(caller.key), change.after), own),
    );
    for (const [actionIndex, reference] of holds ? trigger.actions.entries() : []) {
      if (planning.deferrals.has(actionNamed(session.graph, block.node.tree, reference))) {
        const detail = `${reference.name} cannot be planned until ${formatInstance(caller)}, which triggers it, has been applied. Read that object as "caller", and keep it out of count and for_each.`;
        diagnostics.push(error("Action cannot be planned yet", detail, reference.range));
        continue;
      }
      const action = await evaluator.run(diagnostics, (own) => triggeredAction(block, caller.key, reference, own));
      for (const event of action ? events : []) {
        const cause = { caller, trigger: { event, triggerIndex, actionIndex, onFailure: trigger.onFailure } };
        const object = isDestroyEvent(event) ? change.before : change.after;
        const invocation = action && (await planInvocation(planning, action, cause, object, diagnostics));
        if (invocation) invocations.push(invocation);
      }
    }
  }
  // The configuration may no longer describe an instance that it has dropped, and that must not keep it for ever.
  const isDropped = change.action === "delete" && options.mode === "normal";
  for (const found of diagnostics) {
    const consequence = `\n\n${formatInstance(caller)} will be destroyed without this action.`;
    const isExcused = isDropped && found.severity === "error";
    session.diagnostics.push(isExcused ? warning(found.summary, found.detail + consequence, found.range) : found);
  }
  return invocations;
}

async function planInvocation(
  { subjects }: Planning,
  action: ActionInstance,
  cause: InvocationCause,
  caller: Value | undefined,
  diagnostics: Diagnostics,
): Promise<Invocation | undefined> {
  const subject = await actionSubject(subjects, action, diagnostics);
  const config = subject && (await actionConfig(action, subject, caller));
  if (!subject || !config) return undefined;
  const { address, provider, providerAddress } = subject;
  const name = formatInstance(address);
  if (!cause.trigger && !config.whollyKnown) {
    const detail = `${name} reads something that is not known yet. Apply the configuration before you invoke it.`;
    return reportError(subject, "Partially applied configuration", detail);
  }
  if (isDestroyEvent(cause.trigger?.event) && (!config.whollyKnown || config.deepMarks & EPHEMERAL)) {
    const detail = `${name} goes with a destroy, so it is invoked just as it is planned. All that it reads must be known now, and not ephemeral. "caller" is the object that is destroyed.`;
    return reportError(subject, "Invalid configuration for a destroy action", detail);
  }
  if (!(await validateConfig(subject, config))) return undefined;
  const { problems } = await provider.planAction(address.type, unmarkDeep(config));
  if (reportProblems(problems, subject, diagnostics)) return undefined;
  const shown = received(subject, unmarkDeep(config), sensitivePaths(config));
  return { address, provider: providerAddress, config: shown, ...cause };
}

async function planRequested(planning: Planning, request: InvokeRequest): Promise<Invocation[]> {
  const { evaluator, session } = planning;
  const { diagnostics, graph } = session;
  const { action: address } = request;
  const name = formatInstance(address);
  const node = graph.actions.get(formatStatic(address));
  const module = evaluator.moduleAt(address.module);
  const members = await evaluator.run(diagnostics, () =>
    node && module?.isCalled() ? [...actionExpansion(node, module).members.values()] : [],
  );
  const chosen = members?.filter(({ key }) => address.key === undefined || key === address.key) ?? [];
  if (!node || !module || chosen.length === 0) {
    const detail = `The configuration has no instance of ${name}.${node ? "" : didYouMean(name, graph.actions.keys())}`;
    if (!hasErrors(diagnostics)) diagnostics.push(error("Action to invoke not found", detail));
    return [];
  }
  const invocations: Invocation[] = [];
  for (const caller of requestedCallers(planning, node, module, request)) {
    const object = caller && evaluator.blockAt(caller)?.value(caller.key);
    for (const member of chosen) {
      const cause = { caller, trigger: undefined };
      const invocation = await planInvocation(planning, { node, module, member }, cause, object, diagnostics);
      if (invocation) invocations.push(invocation);
    }
  }
  return invocations;
}

/** An action that reads `caller` is invoked for each object that could trigger it, and any other just once. */
function requestedCallers(
  { draft, session }: Planning,
  node: ActionNode,
  module: ModuleInstance,
  { callers: targets }: InvokeRequest,
): (InstanceAddress | undefined)[] {
  const { range } = node.config;
  if (!readsCaller(node.config)) {
    const detail = `With -invoke, -target chooses the caller, and ${node.label} does not read "caller".`;
    if (targets.length > 0) session.diagnostics.push(warning("-target has no effect", detail, range));
    return [undefined];
  }
  const callers = callersOf(session.graph, node)
    .flatMap(({ label }) => draft.storedByBlock.get(label) ?? [])
    .filter(
      (address) => formatModule(address.module) === module.id && draft.instances.get(formatInstance(address))?.current,
    )
    .filter((address) => targets.length === 0 || targets.some((target) => targetContains(target, address)));
  if (callers.length === 0) {
    const way = targets.length > 0 ? "Name one with -target." : "Apply the configuration before you invoke it.";
    const detail = `${node.label} reads "caller", and no object that triggers it was found. ${way}`;
    session.diagnostics.push(error("Action has no caller", detail, range));
  }
  return callers.sort(compareInstances);
}
