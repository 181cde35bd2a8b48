import type { Invocation } from "./command.ts";
import type { FlagSet, FlagValues } from "./flags.ts";
import { FOLDING_FLAGS, INPUT_FLAGS, LOCK_FLAGS, STATE_FLAGS, VARIABLE_FLAGS } from "./shared-flags.ts";

/** For every command that evaluates the configuration against the state. */
export const READING_FLAGS = { ...VARIABLE_FLAGS, ...INPUT_FLAGS, state: STATE_FLAGS.state } as const satisfies FlagSet;

export const VIEW_FLAGS = {
  json: { kind: "boolean", help: "Print a stream of JSON messages, one a line." },
  "show-sensitive": { kind: "boolean", help: "Show sensitive values, and what sensitive runs print." },
  "compact-warnings": { kind: "boolean", help: "Show only the summary of each warning." },
  concise: { kind: "boolean", help: "Leave out the lines about refreshing." },
  ...FOLDING_FLAGS,
  deprecation: {
    kind: "string",
    value: "module:all",
    help: "Warn of what is deprecated in all, local or none of the modules.",
  },
} as const satisfies FlagSet;

export const LIVE_FLAGS = {
  live: { kind: "boolean", default: true, help: "On a terminal, print plain lines instead of the live view." },
} as const satisfies FlagSet;

const TARGET_FLAGS = {
  target: { kind: "list", value: "ADDRESS", help: "Only this, and what it depends on. May be repeated." },
  exclude: { kind: "list", value: "ADDRESS", help: "All but this, and what depends on it. May be repeated." },
  "target-file": { kind: "list", value: "FILE", help: "Read addresses for -target from this file, one a line." },
  "exclude-file": { kind: "list", value: "FILE", help: "The same for -exclude." },
} as const satisfies FlagSet;

export const WORK_FLAGS = {
  parallelism: { kind: "count", default: 10, help: "How many resources to work on at a time." },
  "run-parallelism": { kind: "count", default: 64, help: "How many named runs to execute at a time." },
  "accept-host-key": { kind: "list", value: "HOST", help: "Trust this host's new key in place of the recorded one." },
} as const satisfies FlagSet;

export const MODE_FLAGS = {
  destroy: { kind: "boolean", help: "Destroy everything, undoing the runs first." },
  "refresh-only": { kind: "boolean", help: "Only bring the state up to date with what exists." },
  replace: { kind: "list", value: "ADDRESS", help: "Replace this instance, or repeat this run. May be repeated." },
  resume: { kind: "boolean", help: "Continue a tainted instance from the provisioner that failed." },
  rollout: { kind: "boolean", default: true, help: "Change everything at once, with no batches or gates." },
  defer: { kind: "boolean", default: true, help: "Refuse what cannot be planned yet, in place of further rounds." },
  invoke: { kind: "list", value: "ADDRESS", help: "Invoke this action, and change no resource." },
} as const satisfies FlagSet;

export const REFRESH_FLAGS = {
  "minimal-refresh": { kind: "boolean", help: "Refresh only the objects that would be changed." },
  refresh: { kind: "boolean", default: true, help: "Trust the state: read no remote object, and ask no host." },
} as const satisfies FlagSet;

export const OPERATION_FLAGS = {
  ...TARGET_FLAGS,
  ...READING_FLAGS,
  ...WORK_FLAGS,
  ...LOCK_FLAGS,
  ...STATE_FLAGS,
  ...VIEW_FLAGS,
} as const satisfies FlagSet;

type AllFlags = typeof OPERATION_FLAGS & typeof MODE_FLAGS & typeof REFRESH_FLAGS & typeof LIVE_FLAGS;

/** An invocation with any of the flags above. */
export type OperationInvocation = Omit<Invocation, "flags"> & { readonly flags: Partial<FlagValues<AllFlags>> };
