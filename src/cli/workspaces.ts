import type { Backend } from "../backends/backend.ts";
import { checkedWorkspace, selectWorkspace } from "../backends/workspace.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { EMPTY_STATE, type State } from "../state/model.ts";
import type { Invocation } from "./command.ts";
import type { LOCK_FLAGS } from "./shared-flags.ts";
import { withOpenState } from "./state-access.ts";

/** The workspace that a command is asked to switch to. */
export function workspaceToSelect({ args, environment }: Pick<Invocation, "args" | "environment">): string {
  const name = checkedWorkspace(args[0] ?? "");
  const forced = environment.TF_WORKSPACE;
  if (forced && forced !== name) {
    fail(
      "The workspace is set by TF_WORKSPACE",
      `While that is "${forced}", no other can be selected. Unset it first.`,
    );
  }
  return name;
}

export function noSuchWorkspace(name: string, present: readonly string[]): never {
  const hint = didYouMean(name, present) || ` Make it with "stemform workspace new ${name}".`;
  return fail(`Workspace "${name}" doesn't exist`, `The workspaces are ${present.join(", ")}.${hint}`);
}

export async function createWorkspace(
  invocation: Invocation<typeof LOCK_FLAGS>,
  backend: Backend,
  workspace: string,
  seed?: State,
): Promise<void> {
  // To a terraform_remote_state, an empty state says that all is gone, and a missing one is an error.
  if (seed || !(await backend.reserveWorkspace(workspace))) {
    await withOpenState(invocation, { backend, workspace }, { operation: "workspace-new" }, async (open) => {
      // Somebody else may have made it, and applied, since the list was read.
      if (open.state.serial > 0) fail(`Workspace "${workspace}" already exists`, "It was made just now.");
      await open.replace(seed ?? EMPTY_STATE);
    });
  }
  selectWorkspace(invocation.dataDirectory, workspace);
  invocation.terminal.print(invocation.terminal.style.green(`Created and switched to workspace "${workspace}"!`));
}
