import { posix } from "node:path";
import { decodeText } from "../../syntax/encoding.ts";
import { failToUnlock, type LockInfo, parseLockInfo, requireLockId, unknownHolder } from "../lock-info.ts";
import type { Settings } from "../settings.ts";
import type { Storage, Store } from "../store.ts";
import { Bucket, type Version } from "./bucket.ts";

const STATE_SUFFIX = ".tfstate";

export function gcsStorage(settings: Settings): Storage {
  const bucket = new Bucket(settings);
  const prefix = settings.text("prefix")?.replace(/^\/+/, "") ?? "";
  const stemOf = (workspace: string): string => posix.join(prefix, workspace);
  // From the names as they are written, so that a prefix such as "./a" finds its own workspaces.
  const folder = stemOf("x").slice(0, -1);
  return {
    hasWorkspaces: true,
    store: (workspace) => gcsStore(bucket, stemOf(workspace)),
    workspaces: async () =>
      (await bucket.namesIn(folder))
        .filter((name) => name.endsWith(STATE_SUFFIX))
        .map((name) => name.slice(folder.length, -STATE_SUFFIX.length)),
    deleteWorkspace: (name) => bucket.remove(stemOf(name) + STATE_SUFFIX),
  };
}

function gcsStore(bucket: Bucket, stem: string): Store {
  const [stateName, lockName] = [stem + STATE_SUFFIX, `${stem}.tflock`];
  const name = `gs://${bucket.name}/${stateName}${bucket.customHost ? ` at ${bucket.customHost}` : ""}`;
  /** The generation is missing while it is not known whether the lock was written. */
  let held: { readonly id: string; readonly generation?: string | undefined } | undefined;
  const generationIfOurs = (lock: Version | undefined, id: string): string | undefined =>
    parseLockInfo(lock?.bytes.toString())?.ID === id ? lock?.generation : undefined;
  return {
    name,
    locking: true,
    async read() {
      const state = await bucket.get(stateName, "state");
      return state && decodeText(state.bytes);
    },
    async write(text) {
      await bucket.put(stateName, text, "state");
    },
    async tryLock(info) {
      held = { id: info.ID };
      const text = JSON.stringify({ ...info, Path: `gs://${bucket.name}/${lockName}` });
      const written = await bucket.put(lockName, text, "lock");
      const found = written === undefined ? await bucket.get(lockName, "lock") : undefined;
      // A request that was repeated because its answer got lost meets its own lock.
      const generation = written ?? generationIfOurs(found, info.ID);
      held = generation === undefined ? undefined : { id: info.ID, generation };
      return held ? undefined : { holder: found && holderOf(found) };
    },
    async release() {
      const lock = held;
      held = undefined;
      if (!lock) return;
      const generation = lock.generation ?? generationIfOurs(await bucket.get(lockName, "lock"), lock.id);
      if (generation) await bucket.remove(lockName, generation).catch((cause) => failToUnlock(generation, cause));
    },
    async forceUnlock(id) {
      const found = await bucket.get(lockName, "lock");
      requireLockId(found && holderOf(found), id, name);
      await bucket.remove(lockName, id);
    },
  };
}

/** The ID that the stock tools show, and take in force-unlock, is the lock object's generation. */
function holderOf({ bytes, generation }: Version): LockInfo {
  return { ...(parseLockInfo(bytes.toString()) ?? unknownHolder()), ID: generation };
}
