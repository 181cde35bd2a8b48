import { existsSync, renameSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { OPENTOFU_REGISTRY } from "../addresses/provider.ts";
import type { Module } from "../config/model.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import type { StockTool } from "./arguments.ts";
import type { Backend } from "./backend.ts";
import { declaredBackend } from "./declared.ts";
import { readText } from "./durable-file.ts";
import { type MigrationOptions, migrate } from "./migrate.ts";
import { blockUnchanged, readSavedBackend, sameChoice, saveBackend, savedChoice } from "./saved.ts";
import { connectBackend } from "./select.ts";
import { IMPLICIT_LOCAL } from "./settings.ts";
import { DEFAULT_WORKSPACE } from "./store.ts";
import { currentWorkspace } from "./workspace.ts";

export interface InitialiseOptions extends MigrationOptions {
  readonly module: Pick<Module, "backend">;
  /** Each `-backend-config`, as given. */
  readonly backendConfig: readonly string[];
  readonly migrateState: boolean;
  readonly reconfigure: boolean;
}

/** The backend's part of `init`. Nothing is recorded until any state has been copied. */
export async function initialiseBackend(options: InitialiseOptions): Promise<Backend> {
  const { module, workingDirectory, dataDirectory, report } = options;
  const overrides = options.backendConfig.filter((override) => override !== "");
  if (!module.backend && overrides.length > 0) {
    report("Warning: -backend-config has no effect, because the configuration has no backend block.");
  }
  const saved = options.reconfigure ? undefined : readSavedBackend(dataDirectory);
  const block = module.backend && declaredBackend(module.backend, [], workingDirectory);
  if (saved && block && overrides.length === 0 && blockUnchanged(block, saved)) {
    return withWorkspace(await connectBackend(savedChoice(saved), options), options);
  }
  const choice = module.backend ? declaredBackend(module.backend, overrides, workingDirectory) : IMPLICIT_LOCAL;
  const backend = await connectBackend(choice, options);
  const unchanged = saved?.type === block?.type && (!saved || sameChoice(savedChoice(saved), choice));
  if (!unchanged) {
    if (saved && !options.migrateState && !options.forceCopy) {
      fail(
        "Backend configuration changed",
        'The backend differs from the one that this folder was set up with. Run "stemform init -migrate-state" to take the state along, or "stemform init -reconfigure" to leave it where it is.',
        module.backend?.range,
      );
    }
    const source = await connectBackend(saved ? savedChoice(saved) : IMPLICIT_LOCAL, options);
    const copied = await migrate(source, backend, options);
    if (backend.type !== "local") await backend.read(DEFAULT_WORKSPACE);
    if (!saved) for (const workspace of copied) retire(resolve(workingDirectory, source.placeOf(workspace)));
    report(block ? `Successfully configured the backend "${block.type}"!` : "The state is now local.");
  }
  const recorded = unchanged && (saved && block ? blockUnchanged(block, saved) : !options.reconfigure);
  if (!recorded) await saveBackend(dataDirectory, block && { block, choice, tool: likelyTool(workingDirectory) });
  return block ? withWorkspace(backend, options) : backend;
}

/** Left in place, a stale local state would be offered for copying again in every fresh checkout of this folder. */
function retire(path: string): void {
  if (existsSync(path)) renameSync(path, `${path}.backup`);
  rmSync(`${path}.journal`, { force: true });
}

/** The two hash a block differently. That matters only when `-backend-config` supplies part of it. */
function likelyTool(workingDirectory: string): StockTool {
  return readText(join(workingDirectory, ".terraform.lock.hcl"))?.includes(OPENTOFU_REGISTRY) ? "tofu" : "terraform";
}

async function withWorkspace(backend: Backend, { dataDirectory, environment }: InitialiseOptions): Promise<Backend> {
  const selected = currentWorkspace(dataDirectory, environment);
  if (selected === DEFAULT_WORKSPACE || environment.TF_WORKSPACE) return backend;
  const present = await backend.workspaces();
  if (present.includes(selected)) return backend;
  return fail(
    "The selected workspace does not exist",
    `The ${backend.type} backend has no workspace "${selected}", only ${present.join(", ")}. Run "stemform workspace select" or "stemform workspace new", then init again.`,
  );
}
