import { formatInstance, formatStatic } from "../../addresses/address.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { unmarkDeep } from "../../values/marks.ts";
import type { Value } from "../../values/value.ts";
import { actionExpansion } from "../evaluate/action.ts";
import { resourceConfig } from "../model/block-config.ts";
import { type Invocation, isBeforeEvent, isDestroyEvent } from "../model/invocation.ts";
import { DONE, FAILED, type OperationContext, type Result, UNCHANGED } from "../model/operation-context.ts";
import { checkPreconditions } from "../providers/configuration.ts";
import { reportError, reportProblems, type Subject } from "../providers/subject.ts";
import type { Applying } from "../resources/applying.ts";
import { stripControls } from "../secrets/controls.ts";
import { conditionHolds } from "./condition.ts";
import { actionConfig } from "./subject.ts";

/** Invokes an action, and follows its trigger's `on_failure`. */
export async function invoke(applying: Applying, invocation: Invocation, context: OperationContext): Promise<Result> {
  const { plan, recorder, session } = applying;
  const { caller, trigger } = invocation;
  const result = await attempt(applying, invocation, context);
  if (result.result !== "failed") return result;
  if (caller && trigger?.onFailure === "taint" && trigger.event === "after_create") {
    const provider = recorder.writer.state.instances.get(formatInstance(caller))?.provider;
    const stored = recorder.object(caller);
    if (provider && stored) await recorder.record([recorder.put(caller, provider, { ...stored, tainted: true })]);
  }
  // As in Terraform, no action holds up the destroy of everything.
  const goesOn = trigger?.onFailure === "continue" || plan.options.mode === "destroy";
  if (!goesOn || result.problem === undefined || session.context.signal.aborted) return result;
  for (const [index, found] of context.diagnostics.entries())
    context.diagnostics[index] = { ...found, severity: "warning" };
  return { ...result, result: "tolerated" };
}

/** A failure has a `problem` if the action itself failed, and none if it could not be started. */
async function attempt(applying: Applying, invocation: Invocation, context: OperationContext): Promise<Result> {
  const { session, subjects } = applying;
  const { address, caller } = invocation;
  const { diagnostics, step } = context;
  const due = await isDue(applying, invocation, diagnostics);
  if (!due) return due === false ? UNCHANGED : FAILED;
  const found = await subjects.at(address, invocation.provider, diagnostics);
  const { body, range } = session.graph.actions.get(formatStatic(address))?.config ?? {};
  const subject = found && { ...found, body, range };
  const config = subject && (await finalConfig(applying, invocation, subject));
  if (!subject || !config) return FAILED;
  applying.evaluator.noteSecrets(config);
  context.start();
  const clean = (text: string): string => session.secrets.mask(stripControls(text));
  const { problems } = await subject.provider.invokeAction(address.type, unmarkDeep(config), (message) => {
    const text = session.context.showSensitive ? stripControls(message) : clean(message);
    session.emit({ kind: "output", step, stream: "stdout", lines: text.split(/\r\n?|\n/) });
  });
  const name = formatInstance(address) + (caller ? `, called from ${formatInstance(caller)}` : "");
  reportProblems(problems, { body, range, address: name }, diagnostics);
  const failure = problems.find(({ severity }) => severity === "error");
  return failure
    ? { result: "failed", problem: clean([failure.summary, failure.detail].filter(Boolean).join(": ")) }
    : DONE;
}

/** Undefined after an error. A resource's preconditions also guard the actions that go before it. */
async function isDue(
  { evaluator }: Applying,
  { caller, trigger }: Invocation,
  diagnostics: Diagnostics,
): Promise<boolean | undefined> {
  const block = caller && evaluator.blockAt(caller);
  const config = trigger && resourceConfig(block?.node)?.actionTriggers[trigger.triggerIndex];
  if (!block || !config || isDestroyEvent(trigger.event)) return true;
  if (isBeforeEvent(trigger.event) && !(await checkPreconditions(block, caller.key, diagnostics))) return undefined;
  return evaluator.run(diagnostics, (own) => {
    const holds = conditionHolds(config, block.scope(block.member(caller.key), block.value(caller.key)), own);
    const detail = `It is still unknown at ${trigger.event} of ${formatInstance(caller)}. Use values that are known by then.`;
    if (holds === "unknown" && own.length === 0)
      own.push(error("Invalid action condition", detail, config.condition?.range));
    return holds === true;
  });
}

/** By the time of a destroy, what the action reads may have changed or gone, so it keeps its planned values. */
async function finalConfig(
  { evaluator }: Applying,
  invocation: Invocation,
  subject: Subject,
): Promise<Value | undefined> {
  const { address, caller, trigger } = invocation;
  if (isDestroyEvent(trigger?.event)) return invocation.config;
  const node = evaluator.graph.actions.get(formatStatic(address));
  const module = evaluator.moduleAt(address.module);
  const member = await evaluator.attempt(
    () => node && module && actionExpansion(node, module).members.get(address.key),
  );
  if (!node || !module || !member)
    return reportError(
      subject,
      "Action instance is gone",
      "Its count or for_each has changed since the plan. Plan again.",
    );
  const config = await actionConfig(
    { node, module, member },
    subject,
    caller && evaluator.blockAt(caller)?.value(caller.key),
  );
  if (!config || config.whollyKnown) return config;
  const detail = `${formatInstance(address)} reads something that is not known yet. If that comes from the object that triggers it, use an after_ event.`;
  return reportError(subject, "Action configuration unknown during apply", detail);
}
