import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fail } from "../../diagnostics/diagnostic.ts";
import { reasonOf } from "../../network/reason.ts";
import { decodeText } from "../../syntax/encoding.ts";
import { digest } from "../digest.ts";
import { failToUnlock, parseLockInfo, requireLockId } from "../lock-info.ts";
import type { Settings } from "../settings.ts";
import { DEFAULT_WORKSPACE, type Storage, type Store, type Surroundings } from "../store.ts";
import { Bucket, hasName } from "./bucket.ts";
import { endpointOf } from "./endpoints.ts";
import { type LockSlot, lockFile, TableItems } from "./locks.ts";
import { openSession } from "./session.ts";

/** A writer updates the snapshot and its digest in two steps, so a reader may have to look again. */
const DIGEST_PAUSES_MS = [200, 600, 1500];

/** Everything that belongs to one workspace. */
interface Site {
  readonly bucket: Bucket;
  readonly key: string;
  readonly items: TableItems | undefined;
  readonly slots: readonly LockSlot[];
  /** Undefined if there is none, or if it cannot be read. */
  expectedDigest(): Promise<string | undefined>;
}

export function s3Storage(settings: Settings, notice: Surroundings["notice"]): Storage {
  const bucketName = settings.required("bucket");
  const key = settings.required("key");
  if (/^\/|\/$/.test(key)) settings.invalid("key", 'it cannot start or end with "/"');
  const prefix = settings.isEmpty("workspace_key_prefix") ? "" : (settings.text("workspace_key_prefix") ?? "env:");
  if (/^\/|\/$/.test(prefix)) settings.invalid("workspace_key_prefix", 'it cannot start or end with "/"');
  const table = settings.text("dynamodb_table");
  const useLockFile = settings.flag("use_lockfile");
  const endpoint = endpointOf(settings, "s3");
  const keyOf = (workspace: string): string =>
    workspace === DEFAULT_WORKSPACE ? key : posix.join(prefix, workspace, key);

  // A role that may only read the state often has no rights to the table.
  let warned = false;
  const withoutDigest = (cause: unknown): undefined => {
    if (!warned) notice?.(`Warning: the state is read without checking its digest. ${reasonOf(cause)}`);
    warned = true;
  };

  let session: ReturnType<typeof openSession> | undefined;
  const siteOf = async (workspace: string): Promise<Site> => {
    session ??= openSession(settings);
    const { s3, dynamo } = await session;
    const bucket = new Bucket(s3, settings);
    const items = dynamo && table ? new TableItems(dynamo, table, `${bucketName}/${keyOf(workspace)}`) : undefined;
    const slots = [...(useLockFile ? [lockFile(bucket, keyOf(workspace))] : []), ...(items ? [items] : [])];
    const expectedDigest = async (): Promise<string | undefined> => items?.readDigest().catch(withoutDigest);
    return { bucket, key: keyOf(workspace), items, slots, expectedDigest };
  };
  return {
    hasWorkspaces: true,
    store(workspace) {
      const path = `${bucketName}/${keyOf(workspace)}`;
      const name = `s3://${path}${endpoint ? ` at ${new URL(endpoint).host}` : ""}`;
      return s3Store(() => siteOf(workspace), { name, path, locking: useLockFile || table !== undefined });
    },
    async workspaces() {
      const start = prefix === "" ? "" : `${prefix}/`;
      const { bucket } = await siteOf(DEFAULT_WORKSPACE);
      // A policy often grants the one key and no listing.
      const keys = await bucket
        .keysUnder(start)
        .catch((cause) => (hasName(cause, "AccessDenied") ? [] : Promise.reject(cause)));
      return keys.flatMap((found) => {
        const [name = "", ...rest] = found.slice(start.length).split("/");
        return name !== "" && rest.join("/") === key ? [name] : [];
      });
    },
    async deleteWorkspace(name) {
      const site = await siteOf(name);
      await site.items?.clearDigest();
      await site.bucket.remove(site.key);
    },
  };
}

function s3Store(site: () => Promise<Site>, place: { name: string; path: string; locking: boolean }): Store {
  const { name, path, locking } = place;
  let heldId: string | undefined;
  return {
    name,
    locking,
    read: async () => readChecked(await site(), name),
    async write(text) {
      const { bucket, key, items } = await site();
      // All three tools accept a missing digest and refuse a stale one, so a crash in between locks nobody out.
      await items?.clearDigest();
      await bucket.put(key, text, "state");
      await items?.writeDigest(digest("md5", text, "hex"));
    },
    async tryLock(info) {
      const { slots } = await site();
      heldId = info.ID;
      for (const [index, slot] of slots.entries()) {
        if (await slot.claim(JSON.stringify({ ...info, Path: path }))) continue;
        // A request that was repeated because its answer got lost meets its own lock.
        const holder = parseLockInfo(await slot.read());
        if (holder?.ID === info.ID) continue;
        await clearLock(slots.slice(0, index), info.ID);
        heldId = undefined;
        return { holder };
      }
      return undefined;
    },
    async release() {
      const id = heldId;
      heldId = undefined;
      if (id !== undefined) await clearLock((await site()).slots, id).catch((cause) => failToUnlock(id, cause));
    },
    async forceUnlock(id) {
      const { slots } = await site();
      const holders = (await Promise.all(slots.map((slot) => slot.read()))).map(parseLockInfo);
      requireLockId(holders.find((holder) => holder?.ID === id) ?? holders.find(Boolean), id, name);
      await clearLock(slots, id);
    },
  };
}

/** Leaves alone a lock that has since become somebody else's. */
async function clearLock(slots: readonly LockSlot[], id: string): Promise<void> {
  const outcomes = await Promise.allSettled(
    slots.map(async (slot) => {
      const text = await slot.read();
      if (text !== undefined && parseLockInfo(text)?.ID === id) await slot.clear(text);
    }),
  );
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

async function readChecked({ bucket, key, items, expectedDigest }: Site, name: string): Promise<string | undefined> {
  for (let attempt = 0; ; attempt++) {
    const bytes = await bucket.get(key);
    const expected = await expectedDigest();
    const actual = bytes?.length ? digest("md5", bytes, "hex") : undefined;
    if (!expected || expected === actual) return bytes && decodeText(bytes);
    const pause = DIGEST_PAUSES_MS[attempt];
    if (pause === undefined) {
      const remedy = actual ? `is right, set that item's Digest to ${actual}` : "is meant to be gone, delete that item";
      fail(
        "State does not match its digest",
        `${name} is not what the DynamoDB item "${items?.digestId}" says was last written. Restore the object, or if it ${remedy}.`,
      );
    }
    await sleep(pause);
  }
}
