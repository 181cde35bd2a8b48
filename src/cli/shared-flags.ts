import { fail } from "../diagnostics/diagnostic.ts";
import { parseDuration } from "../language/duration.ts";
import type { FlagSet } from "./flags.ts";

export const LOCK_FLAGS = {
  lock: { kind: "boolean", default: true, help: "Do not lock the state. Unsafe if anyone else may use it meanwhile." },
  "lock-timeout": { kind: "string", value: "0s", help: "Wait this long for the state's lock." },
} as const satisfies FlagSet;

export const STATE_FLAGS = {
  state: { kind: "string", value: "FILE", help: "Use this local state file instead of terraform.tfstate." },
  "state-out": { kind: "string", value: "FILE", help: "Write the local state here." },
  backup: { kind: "string", value: "FILE", help: 'Back up the local state here, or nowhere with "-".' },
} as const satisfies FlagSet;

export const VARIABLE_FLAGS = {
  var: { kind: "list", value: "NAME=VALUE", help: "Set a variable. May be repeated." },
  "var-file": { kind: "list", value: "FILE", help: "Read variables from a file. May be repeated." },
} as const satisfies FlagSet;

/** For a command that needs only the state. Without them, it goes by the backend's settings that `init` recorded. */
export const BACKEND_VARIABLE_FLAGS = {
  var: { kind: "list", value: "NAME=VALUE", help: "Set a variable that the backend's settings read." },
  "var-file": { kind: "list", value: "FILE", help: "Read such variables from a file." },
} as const satisfies FlagSet;

export const FOLDING_FLAGS = {
  "consolidate-warnings": { kind: "boolean", default: true, help: "Show every warning, not one of each kind." },
  "consolidate-errors": { kind: "boolean", help: "Show one error of each kind." },
} as const satisfies FlagSet;

export const TEST_FLAGS = {
  "test-directory": { kind: "string", value: "DIR", help: "Look for test files here, in place of tests/." },
} as const satisfies FlagSet;

/** It concerns only HCP Terraform, but scripts pass it whatever the backend. */
export const REMOTE_VERSION_FLAGS = { "ignore-remote-version": { kind: "boolean" } } as const satisfies FlagSet;

export const INPUT_FLAGS = {
  input: { kind: "boolean", default: true, help: "Never ask a question." },
} as const satisfies FlagSet;

export function durationFlag(name: string, text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds !== undefined && milliseconds >= 0) return milliseconds;
  return fail("Invalid option value", `-${name} takes a duration such as 30s or 5m, not "${text}".`);
}

export function lockTimeoutMs(flags: { readonly "lock-timeout"?: string | undefined }): number {
  return durationFlag("lock-timeout", flags["lock-timeout"] ?? "0s");
}
