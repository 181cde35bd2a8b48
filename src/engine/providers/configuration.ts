import type { InstanceKey } from "../../addresses/address.ts";
import type { Condition } from "../../config/model.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import { decodeBody } from "../../schema/decode.ts";
import type { Value } from "../../values/value.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { checkConditions } from "../evaluate/conditions.ts";
import type { Subject } from "./subject.ts";

/** A resource instance's configuration, once its preconditions hold. */
export async function evaluateResource(
  block: BlockInstance,
  key: InstanceKey,
  subject: Subject,
): Promise<Value | undefined> {
  const { evaluator } = block.module;
  const config = await evaluator.run(subject.diagnostics, (diagnostics) => {
    const scope = block.scope(block.member(key));
    if (block.node.selfReference) diagnostics.push(block.node.selfReference);
    check(block, key, "precondition", scope, diagnostics);
    return hasErrors(diagnostics)
      ? undefined
      : decodeBody(subject.body ?? block.node.config.body, subject.schema.block, scope, diagnostics);
  });
  if (config) evaluator.noteSecrets(config);
  return config;
}

export function checkPreconditions(block: BlockInstance, key: InstanceKey, diagnostics: Diagnostics): Promise<boolean> {
  return checkAlone(block, key, "precondition", diagnostics);
}

/** Call it after giving the block the instance's new value. */
export function checkPostconditions(
  block: BlockInstance,
  key: InstanceKey,
  diagnostics: Diagnostics,
): Promise<boolean> {
  return checkAlone(block, key, "postcondition", diagnostics);
}

type Part = "precondition" | "postcondition";

function conditionsOf({ node: { config } }: BlockInstance, part: Part): readonly Condition[] {
  if (!("preconditions" in config)) return [];
  return part === "precondition" ? config.preconditions : config.postconditions;
}

async function checkAlone(
  block: BlockInstance,
  key: InstanceKey,
  part: Part,
  diagnostics: Diagnostics,
): Promise<boolean> {
  if (conditionsOf(block, part).length === 0) return true;
  const passed = await block.module.evaluator.run(diagnostics, (own) => {
    check(
      block,
      key,
      part,
      block.scope(block.member(key), part === "postcondition" ? block.value(key) : undefined),
      own,
    );
    return true;
  });
  return passed ?? false;
}

function check(block: BlockInstance, key: InstanceKey, part: Part, scope: Scope, diagnostics: Diagnostics): void {
  const { evaluator } = block.module;
  const conditions = conditionsOf(block, part);
  if (conditions.length === 0 || evaluator.phase.destroying) return;
  const address = block.instanceId(key);
  const failure = {
    severity: evaluator.conditionSeverity,
    summary: `Resource ${part} failed`,
    address,
    checked: address,
  };
  const outcome = checkConditions(conditions, scope, failure, diagnostics);
  evaluator.checks.report({ kind: "resource", block: block.node.label, address }, part, outcome);
}
