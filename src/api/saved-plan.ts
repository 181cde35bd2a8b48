import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { refuseEncryption } from "../backends/encryption.ts";
import { buildGraph } from "../config/graph.ts";
import { loadConfiguration } from "../config/load.ts";
import type { Configuration } from "../config/model.ts";
import { snapshotReader } from "../config/reader.ts";
import type { StaticInputs } from "../config/statics.ts";
import { type Diagnostics, error, fail, messageOf, throwIfErrors, warning } from "../diagnostics/diagnostic.ts";
import { neededVariables } from "../engine/commands/apply/needed-variables.ts";
import type { Plan } from "../engine/model/plan.ts";
import { decodePlanFile, encodePlanFile, type SavedPlan } from "../engine/model/plan-file.ts";
import type { State } from "../state/model.ts";
import { staticInputs } from "./configuration.ts";
import type { Place } from "./place.ts";
import { writePrivateFile } from "./private-file.ts";
import type { Project } from "./project.ts";

function readLockFile({ place }: Project): string | undefined {
  const path = join(place.workingDirectory, ".terraform.lock.hcl");
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

export async function savePlan(
  project: Project,
  plan: Plan,
  path: string,
  configuration: Pick<Configuration, "files" | "moduleDirectories">,
): Promise<void> {
  const backend = await project.stateLocation();
  const { workspace, place } = project;
  const bytes = encodePlanFile({ plan, configuration, workspace, lockFile: readLockFile(project), backend });
  writePrivateFile(resolve(place.workingDirectory, path), bytes, "plan file");
}

/** A plan or a state that the user named. */
export function readGivenFile({ workingDirectory, environment }: Place, path: string): Uint8Array {
  refuseEncryption(environment);
  try {
    return readFileSync(resolve(workingDirectory, path));
  } catch (cause) {
    const isFolder = (cause as NodeJS.ErrnoException).code === "EISDIR";
    const detail = isFolder ? `It is a directory. To work there, use "stemform -chdir=${path}".` : messageOf(cause);
    return fail(`Failed to read "${path}"`, detail);
  }
}

/** The plan, and the configuration as it was when the plan was made. */
export function loadPlan(
  bytes: Uint8Array,
  name: string,
  place: Place,
  diagnostics: Diagnostics,
): { saved: SavedPlan; configuration: Configuration } {
  const saved = decodePlanFile(bytes, name);
  const locate = (callPath: readonly string[]): string | undefined => saved.moduleDirectories.get(callPath.join("."));
  const statics: StaticInputs = {
    ...staticInputs(place, {}),
    variables: () => new Map([...saved.plan.variables].map(([name, value]) => [name, { value }])),
    workspace: () => saved.workspace,
  };
  const reader = snapshotReader(saved.files);
  const configuration = loadConfiguration({ reader, locate, locateLocal: locate, statics }, diagnostics);
  throwIfErrors(diagnostics);
  return { saved, configuration };
}

export async function checkPlanFits(
  { plan, workspace, lockFile, backend }: SavedPlan,
  project: Project,
): Promise<void> {
  if (plan.errored) fail("Cannot apply incomplete plan", "Planning failed, so this plan can only be shown.");
  if (workspace !== project.workspace) {
    const detail = `The plan was made for the workspace "${workspace}", and "${project.workspace}" is selected.`;
    fail("Saved plan is for another workspace", `${detail} Select that one, or make a new plan.`);
  }
  const location = await project.stateLocation();
  // A state that has been written is known by its lineage, wherever it is now.
  if (plan.previousState.lineage === "" && backend !== location) {
    fail(
      "Saved plan does not match the given state",
      `The plan was made for ${backend}, and the state here is ${location}. Make a new plan.`,
    );
  }
  if (lockedVersions(lockFile) !== lockedVersions(readLockFile(project))) {
    const detail =
      "The provider versions in .terraform.lock.hcl have changed since the plan was made. Make a new plan.";
    fail("Inconsistent dependency lock file", detail);
  }
}

/** Another machine's `init` may add checksums, which changes nothing. */
function lockedVersions(lockFile = ""): string {
  return (lockFile.match(/^\s*(?:provider\s+|version\s*=\s*)"[^"]*"/gm) ?? []).join().replace(/\s/g, "");
}

/** An apply that found a variable missing halfway would leave the plan stale. */
export function checkEphemeralsGiven(plan: Plan, given: ReadonlyMap<string, unknown>, project: Project): void {
  const { configuration, diagnostics } = project;
  const missing = [...configuration.root.module.variables.values()].filter(
    (variable) => variable.ephemeral && variable.default === undefined && !given.has(variable.name),
  );
  if (missing.length === 0) return;
  const needed = neededVariables(buildGraph(configuration, []), plan);
  for (const { name, range } of missing) {
    const detail = `var.${name} is ephemeral, so the plan does not hold its value. Set it again with -var, -var-file or TF_VAR_${name}.`;
    diagnostics.push(
      needed.has(name)
        ? error("No value for required variable", `${detail} Nothing was changed, and the plan is still good.`, range)
        : warning(
            "No value for required variable",
            `${detail} Terraform and OpenTofu refuse to apply without it.`,
            range,
          ),
    );
  }
  throwIfErrors(diagnostics);
}

export function checkPlanIsCurrent({ previousState }: Plan, state: State): void {
  if (previousState.lineage !== "" && previousState.lineage !== state.lineage) {
    fail(
      "Saved plan does not match the given state",
      "The plan was made from a state of another lineage. Make a new plan.",
    );
  }
  if (previousState.serial !== state.serial || previousState.lineage !== state.lineage) {
    fail("Saved plan is stale", "The state has changed since the plan was made. Make a new plan.");
  }
}
