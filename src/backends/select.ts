import type { Module } from "../config/model.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { argumentsOf } from "./arguments.ts";
import { type Backend, createBackend } from "./backend.ts";
import { declaredBackend } from "./declared.ts";
import { refuseEncryption } from "./encryption.ts";
import { localStorage, type PathFlags } from "./local/storage.ts";
import { blockUnchanged, readSavedBackend, sameChoice, savedChoice } from "./saved.ts";
import { type BackendChoice, IMPLICIT_LOCAL, Settings } from "./settings.ts";
import type { Storage, Surroundings } from "./store.ts";
import { announcingWaits } from "./waiting.ts";

export { currentWorkspace } from "./workspace.ts";

const MIGRATE_OR_RECONFIGURE =
  'Run "stemform init -migrate-state" to take the state along, or "stemform init -reconfigure" to leave it.';

export interface SelectOptions extends Surroundings, PathFlags {
  /** Without it, the backend is whatever init last set up. */
  readonly module: Pick<Module, "backend"> | undefined;
}

/** The backend that this folder was initialised with, provided that the configuration still asks for it. */
export async function selectBackend(options: SelectOptions): Promise<Backend> {
  const choice = initialisedChoice(options);
  if (choice.type !== "local" && (options.statePath || options.stateOutPath)) {
    fail("Option not supported here", `-state and -state-out are for local state, not for the ${choice.type} backend.`);
  }
  return connectBackend(choice, options);
}

export async function connectBackend(choice: BackendChoice, options: Surroundings & PathFlags): Promise<Backend> {
  refuseEncryption(options.environment);
  const storage = await storageFor(choice, options);
  const { notice } = options;
  return createBackend(
    choice.type,
    notice && choice.type !== "local" ? announcingWaits(storage, notice) : storage,
    options,
  );
}

async function storageFor(choice: BackendChoice, options: Surroundings & PathFlags): Promise<Storage> {
  const settings = new Settings(choice, options);
  switch (choice.type) {
    case "s3":
      return (await import("./s3/storage.ts")).s3Storage(settings, options.notice);
    case "gcs":
      return (await import("./gcs/storage.ts")).gcsStorage(settings);
    case "azurerm":
      return (await import("./azure/storage.ts")).azureStorage(settings);
    case "pg":
      return (await import("./pg/storage.ts")).pgStorage(settings);
    case "http":
      return (await import("./http/storage.ts")).httpStorage(settings);
    default:
      return localStorage(settings, options.workingDirectory, options);
  }
}

function initialisedChoice({ module, workingDirectory, dataDirectory }: SelectOptions): BackendChoice {
  const saved = readSavedBackend(dataDirectory);
  if (!module) return saved ? savedChoice(saved) : IMPLICIT_LOCAL;
  const { backend } = module;
  const needsInit = (reason: string, advice: string): never =>
    fail("Backend initialization required", `${reason} ${advice}`, backend?.range);
  if (!backend) {
    return saved
      ? needsInit(`The "${saved.type}" backend is no longer in the configuration.`, MIGRATE_OR_RECONFIGURE)
      : IMPLICIT_LOCAL;
  }
  if (!saved) {
    // A backend that we lack is refused here, since init would not help.
    argumentsOf(backend.type, backend.range);
    return needsInit(`The "${backend.type}" backend has not been set up in this folder.`, 'Run "stemform init".');
  }
  const block = declaredBackend(backend, [], workingDirectory);
  const choice = saved.type === block.type ? savedChoice(saved) : undefined;
  if (choice && (blockUnchanged(block, saved) || sameChoice(block, choice))) return choice;
  return needsInit("The backend block has changed since init.", MIGRATE_OR_RECONFIGURE);
}
