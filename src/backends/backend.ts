import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { DiagnosticCode } from "../diagnostics/code.ts";
import { DiagnosticError, fail, hasCode } from "../diagnostics/diagnostic.ts";
import type { StateWriter } from "../engine/ports/state-store.ts";
import { reasonOf } from "../network/reason.ts";
import type { State } from "../state/model.ts";
import { digest } from "./digest.ts";
import { acquireLock, LOCK_FAILED, type LockOptions } from "./lock.ts";
import { recover, recoverOnto } from "./recovery.ts";
import { DEFAULT_WORKSPACE, type Storage, type Store, type StoreOptions, type Surroundings } from "./store.ts";
import { JournaledWriter } from "./writer.ts";

export interface OpenOptions extends LockOptions, StoreOptions {
  readonly lock: boolean;
  /** What is about to replace the state. A lost one is then no obstacle, and reads as empty. */
  readonly restoring?: { readonly state: State; readonly overDamage: boolean } | undefined;
}

export interface OpenState extends StateWriter {
  /** True if the state was lost, and is now what `restoring` gave with a surviving journal played on top. */
  readonly restored: boolean;
  replace(state: State): Promise<void>;
}

/** Every method rejects with a DiagnosticError. */
export interface Backend {
  readonly type: string;
  readonly hasWorkspaces: boolean;
  /** Where a workspace's state is, for messages. */
  placeOf(workspace: string): string;
  /** Takes no lock, and sees what a running or interrupted apply has journaled. */
  read(workspace: string): Promise<State>;
  open(workspace: string, options: OpenOptions): Promise<OpenState>;
  /** The default one first. */
  workspaces(): Promise<string[]>;
  /** Makes a workspace that has no state. False if the backend knows its workspaces by their states alone. */
  reserveWorkspace(name: string): Promise<boolean>;
  deleteWorkspace(name: string): Promise<void>;
  forceUnlock(workspace: string, id: string): Promise<void>;
}

/** What a reader without the lock can also meet when a writer is just then at work. */
const PASSING_PROBLEMS: readonly DiagnosticCode[] = ["damaged-state", "missing-state", "changed-state"];
const SECOND_LOOK_MS = 100;

export function createBackend(type: string, storage: Storage, surroundings: Surroundings): Backend {
  const storeOf = (workspace: string, options: StoreOptions = {}): Store => {
    if (workspace !== DEFAULT_WORKSPACE && !storage.hasWorkspaces) {
      fail("Workspaces are not supported", `The ${type} backend holds only the default workspace, not "${workspace}".`);
    }
    return storage.store(workspace, options);
  };
  const explained = <T>(summary: string, work: () => Promise<T>): Promise<T> =>
    work().catch((cause) =>
      cause instanceof DiagnosticError ? Promise.reject(cause) : fail(summary, `${type} backend: ${reasonOf(cause)}`),
    );
  return {
    type,
    hasWorkspaces: storage.hasWorkspaces,
    placeOf: (workspace) => storeOf(workspace).name,
    read: (workspace) =>
      explained("Failed to read state", async () => {
        const store = storeOf(workspace);
        const { journalPath } = localFiles(store, surroundings);
        const { state } = await recover(store, journalPath).catch(async (cause) => {
          if (!hasCode(cause, PASSING_PROBLEMS)) throw cause;
          await sleep(SECOND_LOOK_MS);
          return recover(store, journalPath);
        });
        return state;
      }),
    open: async (workspace, options) => {
      const store = storeOf(workspace, options);
      try {
        if (options.lock) await explained(LOCK_FAILED, () => acquireLock(store, options));
        return await explained("Failed to read state", () => openWriter(store, options, surroundings));
      } catch (cause) {
        await Promise.allSettled([store.release()]);
        throw cause;
      }
    },
    workspaces: () =>
      explained("Failed to list workspaces", async () => {
        const others = (await storage.workspaces()).filter((name) => name !== DEFAULT_WORKSPACE);
        return [DEFAULT_WORKSPACE, ...others.sort()];
      }),
    reserveWorkspace: (name) =>
      explained("Failed to create workspace", async () => {
        storage.reserveWorkspace?.(name);
        return storage.reserveWorkspace !== undefined;
      }),
    deleteWorkspace: (name) =>
      explained("Failed to delete workspace", async () => {
        const { journalPath } = localFiles(storeOf(name), surroundings);
        await storage.deleteWorkspace(name);
        rmSync(journalPath, { force: true });
      }),
    forceUnlock: (workspace, id) => explained("Failed to unlock state", async () => storeOf(workspace).forceUnlock(id)),
  };
}

async function openWriter(store: Store, options: OpenOptions, surroundings: Surroundings): Promise<OpenState> {
  const files = localFiles(store, surroundings);
  const recovered = await recover(store, files.journalPath).catch((cause) => {
    const { restoring } = options;
    const losses: DiagnosticCode[] = restoring?.overDamage ? ["missing-state", "damaged-state"] : ["missing-state"];
    if (!restoring || !hasCode(cause, losses)) throw cause;
    return recoverOnto(restoring.state, store, files.journalPath);
  });
  const settlesDoubts = options.operation === "apply" || options.operation === "destroy";
  const { workingDirectory } = surroundings;
  const writer = new JournaledWriter({ store, ...files, workingDirectory, settlesDoubts }, recovered);
  // Without the lock, the journal may be that of an apply which is still running. A plan has no need to touch it.
  if ((options.lock && store.locking) || options.operation !== "plan") await writer.storeRecovered(recovered);
  return writer;
}

function localFiles(store: Store, { dataDirectory }: Surroundings): { journalPath: string; publishedPath: string } {
  const name = (): string => digest("sha256", store.name, "hex").slice(0, 16);
  const publishedPath = store.file ?? join(dataDirectory, "stemform", "state", `${name()}.tfstate`);
  return { journalPath: `${publishedPath}.journal`, publishedPath };
}
