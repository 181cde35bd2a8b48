import { formatInstance } from "../../addresses/address.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { FAILED, type OperationContext, type Result } from "../model/operation-context.ts";
import type { ResourceChange } from "../model/plan.ts";
import { evaluateResource } from "../providers/configuration.ts";
import { readIdentity, readStored } from "../providers/stored.ts";
import { type Wanted, write } from "./apply.ts";
import type { Applying } from "./applying.ts";
import { planObject } from "./calls/plan.ts";

export async function isKnownIn(applying: Applying, block: BlockInstance, change: ResourceChange): Promise<boolean> {
  const subject = await applying.subjects.at(change.address, change.provider, [], block);
  return (subject && (await evaluateResource(block, change.address.key, subject)))?.whollyKnown === true;
}

/** Updates a resource that lists a group to what `seen` says, which is a step on the way to what was planned. */
export async function writeInterim(
  applying: Applying,
  wanted: Wanted,
  seen: BlockInstance,
  context: OperationContext,
): Promise<Result> {
  const { block, config, change: planned } = wanted;
  const { address, provider, createBeforeDestroy } = planned;
  const subject = await applying.subjects.at(address, provider, context.diagnostics, seen);
  const value = subject && (await evaluateResource(seen, address.key, subject));
  const stored = applying.recorder.object(address);
  if (!subject || !value || !stored) return FAILED;
  const identity = readIdentity(stored, subject.provider.schema.identity(address.type));
  const prior = { value: readStored(stored, subject.schema), private: stored.private, identity };
  const { ignoreChanges } = config;
  const input = { config: value, prior, tainted: false, forceReplace: undefined, ignoreChanges, createBeforeDestroy };
  const change = await planObject(subject, input);
  if (!change) return FAILED;
  if (change.action === "replace") {
    const detail = "The plan updates it in place, and with the members as they are now its provider would replace it.";
    context.diagnostics.push(error(`${formatInstance(address)} cannot follow the rollout`, detail, config.range));
    return FAILED;
  }
  const result = await write(applying, { block: seen, config, change: { ...change, action: "update" } }, context);
  if (result.result !== "failed") block.set(address.key, seen.value(address.key));
  return result;
}
