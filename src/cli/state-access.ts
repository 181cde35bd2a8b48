import { compareInstances, formatTarget, type Target, targetContains } from "../addresses/address.ts";
import { backendModule } from "../api/backend-module.ts";
import type { Backend, OpenOptions, OpenState } from "../backends/backend.ts";
import { inDoubtWarning } from "../backends/in-doubt.ts";
import { connectBackend, selectBackend } from "../backends/select.ts";
import { IMPLICIT_LOCAL } from "../backends/settings.ts";
import { DEFAULT_WORKSPACE } from "../backends/store.ts";
import { currentWorkspace } from "../backends/workspace.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { waitingForLock } from "../render/progress/lines.ts";
import { isBlank } from "../state/edit.ts";
import type { State, StoredInstance } from "../state/model.ts";
import { parseTarget } from "../syntax/addresses.ts";
import type { Invocation } from "./command.ts";
import type { FlagSet } from "./flags.ts";
import { variableFlags } from "./operation.ts";
import {
  BACKEND_VARIABLE_FLAGS,
  LOCK_FLAGS,
  lockTimeoutMs,
  REMOTE_VERSION_FLAGS,
  STATE_FLAGS,
} from "./shared-flags.ts";

/** The flags of every command that edits the state by hand. */
export const EDIT_FLAGS = {
  ...LOCK_FLAGS,
  state: STATE_FLAGS.state,
  backup: STATE_FLAGS.backup,
  ...REMOTE_VERSION_FLAGS,
  ...BACKEND_VARIABLE_FLAGS,
} as const satisfies FlagSet;

type Place = Pick<Invocation, "workingDirectory" | "dataDirectory" | "environment"> &
  Partial<Pick<Invocation, "terminal" | "given">>;
type Locking = Pick<Invocation<typeof LOCK_FLAGS>, "flags" | "terminal" | "interruption">;

interface PathFlags {
  readonly state?: string | undefined;
  readonly "state-out"?: string | undefined;
  readonly backup?: string | undefined;
}

export interface StateLocation {
  readonly backend: Backend;
  readonly workspace: string;
}

/** These commands mend a state, so of the configuration only the backend has to be in order. */
export function configuredBackend(place: Place, flags: PathFlags = {}): Promise<Backend> {
  const { workingDirectory, dataDirectory, environment } = place;
  const paths = { statePath: flags.state, stateOutPath: flags["state-out"], backupPath: flags.backup };
  const notice = (text: string): void => place.terminal?.notice(text);
  const options = { workingDirectory, dataDirectory, environment, notice, ...paths };
  const module = backendModule(place, variableFlags({ given: place.given ?? [] }));
  if (flags.state) return connectBackend(IMPLICIT_LOCAL, options);
  return selectBackend({ ...options, module });
}

/** `-state` names a local file, whatever the backend and the workspace. */
export async function locateState(place: Place, flags: PathFlags = {}): Promise<StateLocation> {
  const workspace = flags.state ? DEFAULT_WORKSPACE : currentWorkspace(place.dataDirectory, place.environment);
  return { backend: await configuredBackend(place, flags), workspace };
}

/** Takes no lock. */
export async function readCurrentState(place: Place, flags: PathFlags = {}): Promise<State> {
  const { backend, workspace } = await locateState(place, flags);
  return backend.read(workspace);
}

export async function withOpenState<T>(
  { flags, terminal, interruption }: Locking,
  { backend, workspace }: StateLocation,
  options: Pick<OpenOptions, "operation" | "datedBackup" | "restoring">,
  work: (open: OpenState) => Promise<T>,
): Promise<T> {
  const open = await backend.open(workspace, {
    ...options,
    lock: flags.lock,
    lockTimeoutMs: lockTimeoutMs(flags),
    signal: interruption(),
    onWait: (holder) => terminal.notice(waitingForLock(holder)),
  });
  try {
    if (open.inDoubt.length > 0) terminal.diagnostics([inDoubtWarning(open.inDoubt)]);
    return await work(open);
  } finally {
    await open.close();
  }
}

export function wasWritten(state: State): boolean {
  return state.lineage !== "" || !isBlank(state);
}

export function requireState(state: State, { backend, workspace }: StateLocation): State {
  if (wasWritten(state)) return state;
  return fail(
    "No state file was found",
    `There is nothing at ${backend.placeOf(workspace)}. Run this where you ran apply, or name a file with -state.`,
  );
}

export function targetArgument(text: string): Target {
  return (
    parseTarget(text) ??
    fail(
      "Invalid address",
      `${text} is not an address such as aws_instance.web[0], provisioner.join or module.db. Keep the shell from eating the quotes of a key: 'aws_instance.web["a"]'.`,
    )
  );
}

export function instancesIn(state: State, target: Target | undefined): StoredInstance[] {
  return [...state.instances.values()]
    .filter(({ address }) => !target || targetContains(target, address))
    .sort((left, right) => compareInstances(left.address, right.address));
}

export function notInState(target: Target): string {
  return `The state has nothing at ${formatTarget(target)}. "stemform state list" shows what it has.`;
}
