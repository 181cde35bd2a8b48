import type { Json } from "../values/json.ts";
import { Fields } from "./fields.ts";
import { hookFields, readHook } from "./hook-codec.ts";
import { hostJson, readHost } from "./host-codec.ts";
import { objectJson } from "./object-json.ts";
import type { MemberHook, RecordedHooks } from "./run-record.ts";

const NO_HOOKS: RecordedHooks = { before: [], last: [], owed: undefined };

/** Undefined if there is nothing to keep. */
export function changedHooks(
  hooks: RecordedHooks | undefined,
  change: Partial<RecordedHooks>,
): RecordedHooks | undefined {
  const changed = { ...(hooks ?? NO_HOOKS), ...change };
  return changed.before.length + changed.last.length > 0 || changed.owed ? changed : undefined;
}

export function hooksJson({ before, last, owed }: RecordedHooks): Json {
  return objectJson({ before: before.map(hookJson), last: last.map(hookJson), after_owed: owed });
}

export function readHooks(fields: Fields): RecordedHooks {
  return {
    before: fields.list("before").map(readMemberHook),
    last: fields.list("last").map(readMemberHook),
    owed: fields.raw("after_owed") === undefined ? undefined : fields.oneOf("after_owed", ["out", "unsure"]),
  };
}

function hookJson(hook: MemberHook): Json {
  const { instance, inCall, host } = hook;
  return objectJson({ ...hookFields(hook), instance, in_call: inCall || undefined, host: host && hostJson(host) });
}

function readMemberHook(json: Json): MemberHook {
  const fields = new Fields(json, "a hook");
  const host = fields.child("host");
  return {
    ...readHook(fields),
    instance: fields.text("instance"),
    inCall: fields.flag("in_call"),
    host: host && readHost(host),
  };
}
