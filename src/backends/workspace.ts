import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail } from "../diagnostics/diagnostic.ts";
import { readText } from "./durable-file.ts";
import { DEFAULT_WORKSPACE, type Environment } from "./store.ts";

export function currentWorkspace(dataDirectory: string, environment: Environment): string {
  const name = environment.TF_WORKSPACE || readText(join(dataDirectory, "environment"))?.trim() || DEFAULT_WORKSPACE;
  return checkedWorkspace(name);
}

export function selectWorkspace(dataDirectory: string, name: string): void {
  mkdirSync(dataDirectory, { recursive: true });
  writeFileSync(join(dataDirectory, "environment"), name);
}

/** The name becomes one segment of a path or a URL. */
export function checkedWorkspace(name: string): string {
  if (/^[\w.~$&+:=@-]+$/.test(name) && name !== "." && name !== "..") return name;
  return fail(
    "Invalid workspace name",
    `${JSON.stringify(name)} cannot name a workspace. Use letters, digits, "-", "_" and ".".`,
  );
}
