import { DEFAULT_WORKSPACE, type Storage, type Store } from "./store.ts";

const FIRST_NOTICE_SECONDS = 5;
const LATER_NOTICE_SECONDS = 30;

/** The same storage, which says what it is waiting for whenever a call takes long. */
export function announcingWaits(storage: Storage, notice: (text: string) => void): Storage {
  const announced = async <T>(place: string, task: string, work: () => Promise<T>): Promise<T> => {
    const announce = (seconds: number): void => {
      notice(`Still waiting for ${place}, to ${task} (${seconds}s).`);
      timer = setTimeout(announce, LATER_NOTICE_SECONDS * 1000, seconds + LATER_NOTICE_SECONDS);
    };
    let timer = setTimeout(announce, FIRST_NOTICE_SECONDS * 1000, FIRST_NOTICE_SECONDS);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
    }
  };
  const placeOf = (workspace: string): string => storage.store(workspace, {}).name;
  return {
    ...storage,
    store(workspace, options): Store {
      const store = storage.store(workspace, options);
      return {
        ...store,
        read: () => announced(store.name, "read the state", () => store.read()),
        write: (text) => announced(store.name, "write the state", () => store.write(text)),
        tryLock: (info) => announced(store.name, "lock the state", () => store.tryLock(info)),
        release: () => announced(store.name, "unlock the state", () => store.release()),
        forceUnlock: (id) => announced(store.name, "unlock the state", () => store.forceUnlock(id)),
      };
    },
    workspaces: () => announced(placeOf(DEFAULT_WORKSPACE), "list the workspaces", () => storage.workspaces()),
    deleteWorkspace: (name) => announced(placeOf(name), "delete the workspace", () => storage.deleteWorkspace(name)),
  };
}
