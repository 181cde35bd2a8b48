import { hostname, userInfo } from "node:os";
import { TERRAFORM_VERSION } from "../config/version.ts";
import { fail, messageOf } from "../diagnostics/diagnostic.ts";
import { casualId } from "./digest.ts";

/** As the stock tools store it. OpenTofu unlocks DynamoDB only if its own JSON of this is equal, so order matters. */
export interface LockInfo {
  readonly ID: string;
  readonly Operation: string;
  readonly Info: string;
  readonly Who: string;
  readonly Version: string;
  readonly Created: string;
  readonly Path: string;
}

const STOCK_OPERATIONS: ReadonlyMap<string, string> = new Map([
  ["plan", "OperationTypePlan"],
  ["apply", "OperationTypeApply"],
  ["destroy", "OperationTypeApply"],
  ["refresh", "OperationTypeRefresh"],
]);

export function newLockInfo(operation: string): LockInfo {
  return {
    ID: casualId(),
    Operation: STOCK_OPERATIONS.get(operation) ?? operation,
    Info: `Stemform, process ${process.pid}`,
    Who: `${userName()}@${hostname()}`,
    Version: TERRAFORM_VERSION,
    // Go writes no trailing zeros in a fraction of a second.
    Created: new Date().toISOString().replace(/\.?0*Z$/, "Z"),
    Path: "",
  };
}

/** For a lock whose details cannot be read. */
export function unknownHolder(): LockInfo {
  return { ID: "", Operation: "", Info: "", Who: "another process", Version: "", Created: "", Path: "" };
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no account.
    return "";
  }
}

export function parseLockInfo(text: string | undefined): LockInfo | undefined {
  let fields: Map<string, unknown>;
  try {
    fields = new Map(Object.entries(JSON.parse(text ?? "")));
  } catch {
    return undefined;
  }
  const field = (name: keyof LockInfo): string => String(fields.get(name) ?? "").replace(/\p{Cc}/gu, " ");
  if (field("ID") === "") return undefined;
  return {
    ID: field("ID"),
    Operation: field("Operation"),
    Info: field("Info"),
    Who: field("Who"),
    Version: field("Version"),
    Created: field("Created"),
    Path: field("Path"),
  };
}

export function describeLock(info: LockInfo): string {
  const names = ["ID", "Path", "Operation", "Who", "Version", "Created", "Info"] as const;
  return ["Lock Info:", ...names.map((name) => `  ${`${name}:`.padEnd(11)}${info[name]}`.trimEnd())].join("\n");
}

/** The check before a lock is broken: only the one that the user named may go. */
export function requireLockId(holder: LockInfo | undefined, id: string, place: string): void {
  if (!holder) fail("Failed to unlock state", `${place} is not locked.`);
  if (holder.ID === id) return;
  fail("Failed to unlock state", `The lock on ${place} does not have the ID "${id}".\n\n${describeLock(holder)}`);
}

export function failToUnlock(id: string, cause: unknown): never {
  return fail(
    "Error releasing the state lock",
    `${messageOf(cause)}\n\nIf the lock is still there, remove it with "stemform force-unlock ${id}".`,
  );
}
