import { join } from "node:path";
import { fail, hasCode } from "../diagnostics/diagnostic.ts";
import { isBlank, sameContent } from "../state/edit.ts";
import { serialiseState } from "../state/format.ts";
import { EMPTY_STATE, type State } from "../state/model.ts";
import type { Backend } from "./backend.ts";
import { replaceFile } from "./durable-file.ts";
import { inDoubtWarning } from "./in-doubt.ts";
import { DEFAULT_WORKSPACE, type Surroundings } from "./store.ts";
import { currentWorkspace, selectWorkspace } from "./workspace.ts";

export interface MigrationOptions extends Surroundings {
  readonly forceCopy: boolean;
  readonly lock: boolean;
  readonly lockTimeoutMs: number;
  /** Undefined when questions cannot be asked. Resolves to undefined when no answer came. */
  readonly confirm: ((question: string, choices: string) => Promise<boolean | undefined>) | undefined;
  readonly report: (line: string) => void;
}

interface Copy {
  readonly from: string;
  readonly to: string;
  readonly state: State;
  /** What the user was told is at the destination. */
  readonly existing: State;
}

/** Copies each workspace's state, with its lineage and serial. Resolves to the workspaces that were copied. */
export async function migrate(source: Backend, target: Backend, options: MigrationOptions): Promise<string[]> {
  const copies = await neededCopies(source, target, options);
  if (copies.length === 0) return [];
  if (!options.forceCopy && !(await agreed(copies, source, target, options))) {
    for (const { from } of copies)
      options.report(`Not copied: the old state was left behind at ${source.placeOf(from)}.`);
    return [];
  }
  for (const copy of copies) await carryOut(copy, source, target, options);
  if (!target.hasWorkspaces) selectWorkspace(options.dataDirectory, DEFAULT_WORKSPACE);
  return copies.map(({ from }) => from);
}

async function neededCopies(source: Backend, target: Backend, options: MigrationOptions): Promise<Copy[]> {
  const all = await source.workspaces();
  const chosen = target.hasWorkspaces ? all : [currentWorkspace(options.dataDirectory, options.environment)];
  for (const left of all.filter((name) => !chosen.includes(name))) {
    options.report(`The ${target.type} backend holds one workspace, so "${left}" stays at ${source.placeOf(left)}.`);
  }
  const present = await target.workspaces();
  const copies: Copy[] = [];
  for (const from of chosen) {
    const to = target.hasWorkspaces ? from : DEFAULT_WORKSPACE;
    const state = await readUnlessLost(source, from, options);
    if (isBlank(state) && present.includes(to)) continue;
    const existing = await readUnlessLost(target, to, undefined);
    const same = state.lineage === existing.lineage && sameContent(state, existing) && present.includes(to);
    if (!same) copies.push({ from, to, state, existing });
  }
  return copies;
}

/** A backup without its state is just what an earlier migration leaves. */
async function readUnlessLost(backend: Backend, workspace: string, told: MigrationOptions | undefined): Promise<State> {
  try {
    return await backend.read(workspace);
  } catch (cause) {
    if (!hasCode(cause, ["missing-state"])) throw cause;
    told?.report(`${backend.placeOf(workspace)} is missing or empty. Its backup is not copied.`);
    return EMPTY_STATE;
  }
}

async function agreed(
  copies: readonly Copy[],
  source: Backend,
  target: Backend,
  options: MigrationOptions,
): Promise<boolean> {
  const lines = copies.map(({ from, to, existing }) => {
    const loss = `, REPLACING the state there (${existing.instances.size} instances, serial ${existing.serial})`;
    return `  ${source.placeOf(from)} to ${target.placeOf(to)}${isBlank(existing) ? "" : loss}`;
  });
  const question = `Do you want to copy existing state to the new backend?\n${lines.join("\n")}`;
  const { confirm } = options;
  const advice = "The backend has not changed. Pass -force-copy to say yes.";
  if (!confirm) fail("Cannot ask about copying state", `${question}\n\nInput is turned off. ${advice}`);
  const otherwise = copies.every(({ existing }) => isBlank(existing))
    ? "start with an empty state"
    : "use what the new backend holds, and an empty state where it holds none";
  const answer = await confirm(question, `Enter "yes" to copy, or "no" to ${otherwise}.`);
  return answer ?? fail("Error asking about copying state", `The input ended. ${advice}`);
}

async function carryOut(copy: Copy, source: Backend, target: Backend, options: MigrationOptions): Promise<void> {
  const locking = { lock: options.lock, lockTimeoutMs: options.lockTimeoutMs, operation: "migration" };
  const restoring = { state: copy.state, overDamage: false };
  const from = await source.open(copy.from, { ...locking, restoring });
  try {
    const to = await target.open(copy.to, { ...locking, restoring });
    try {
      if (!isBlank(to.state) && !to.restored) await setAside(to.state, copy, target, options);
      await to.replace(from.state);
    } finally {
      await to.close();
    }
    options.report(`Copied ${source.placeOf(copy.from)} to ${target.placeOf(copy.to)}.`);
    if (from.inDoubt.length > 0) options.report(inDoubtWarning(from.inDoubt).detail);
  } finally {
    await from.close();
  }
}

async function setAside(found: State, copy: Copy, target: Backend, options: MigrationOptions): Promise<void> {
  if (!sameContent(found, copy.existing)) {
    fail("State changed during migration", `${target.placeOf(copy.to)} was written meanwhile. Run init again.`);
  }
  const path = join(options.dataDirectory, "stemform", `replaced-${copy.to}-${found.serial}.tfstate`);
  await replaceFile(path, serialiseState(found));
  options.report(`The state that was at ${target.placeOf(copy.to)} is kept in ${path}.`);
}
