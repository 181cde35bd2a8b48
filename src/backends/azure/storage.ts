import { fail } from "../../diagnostics/diagnostic.ts";
import { decodeText } from "../../syntax/encoding.ts";
import { digest } from "../digest.ts";
import { failToUnlock, type LockInfo, parseLockInfo, requireLockId } from "../lock-info.ts";
import type { Settings } from "../settings.ts";
import { DEFAULT_WORKSPACE, type Storage, type Store } from "../store.ts";
import { type Call, Container, type Outcome } from "./container.ts";

type Headers = Record<string, string>;

const LOCK_INFO = "x-ms-meta-terraformlockid";
const JSON_BLOB = { "x-ms-blob-type": "BlockBlob", "x-ms-blob-content-type": "application/json" };

/** The lease was broken, and may be somebody else's by now. */
const LEASE_GONE = [
  ...["BlobNotFound", "LeaseLost", "LeaseNotPresentWithBlobOperation", "LeaseIdMismatchWithBlobOperation"],
  ...["LeaseNotPresentWithLeaseOperation", "LeaseIdMismatchWithLeaseOperation"],
];

export function azureStorage(settings: Settings): Storage {
  const container = new Container(settings);
  const key = settings.required("key");
  const prefix = `${key}env:`;
  const blobOf = (workspace: string): string => (workspace === DEFAULT_WORKSPACE ? key : prefix + workspace);
  const snapshot = settings.flag("snapshot", "ARM_SNAPSHOT");
  return {
    hasWorkspaces: true,
    store: (workspace) => blobStore(container, blobOf(workspace), snapshot),
    workspaces: async () => (await container.namesAfter(prefix)).filter((name) => !name.includes("/")),
    async deleteWorkspace(name) {
      // Snapshots are somebody's backups: Azure refuses while there are any, as it does for the stock tools.
      await container.call(blobOf(name), { verb: "delete", method: "DELETE", expected: ["BlobNotFound"] });
    },
  };
}

interface Properties {
  readonly url: URL;
  readonly leased: boolean;
  /** As headers. Every write replaces all of it. */
  readonly metadata: Headers;
}

/** The lock is a lease without an end on the state's blob. Its ID is the lease's, and its details are in the metadata. */
function blobStore(container: Container, blob: string, snapshot: boolean): Store {
  const name = `azurerm://${container.name}/${blob}`;
  let heldId: string | undefined;
  // One snapshot keeps the state as it was before the command, which may write every second.
  let owesSnapshot = snapshot;
  const call = (request: Call): Promise<Outcome> => container.call(blob, request);
  const underLease = (id: string | undefined): Headers => (id ? { "x-ms-lease-id": id } : {});
  const lease = (verb: string, headers: Headers, expected: readonly string[]): Promise<Outcome> =>
    call({ verb, method: "PUT", query: { comp: "lease" }, headers, expected });
  const setMetadata = (verb: string, id: string, metadata: Headers, expected?: readonly string[]): Promise<Outcome> =>
    call({ verb, method: "PUT", query: { comp: "metadata" }, headers: { ...metadata, ...underLease(id) }, expected });
  const properties = async (): Promise<Properties | undefined> => {
    const { url, problem, headers } = await call({ verb: "read", method: "HEAD", expected: ["BlobNotFound"] });
    if (problem) return undefined;
    const metadata = Object.entries(headers).filter(([header]) => header.startsWith("x-ms-meta-"));
    return {
      url,
      leased: headers["x-ms-lease-status"] === "locked",
      metadata: Object.fromEntries(metadata) as Headers,
    };
  };
  const unlock = async (id: string): Promise<void> => {
    const { [LOCK_INFO]: _, ...others } = (await properties())?.metadata ?? {};
    await setMetadata("unlock", id, others, LEASE_GONE);
    await lease("unlock", { "x-ms-lease-action": "release", ...underLease(id) }, LEASE_GONE);
  };
  return {
    name,
    locking: true,
    async read() {
      const { problem, body } = await call({ verb: "read", method: "GET", expected: ["BlobNotFound"] });
      return problem ? undefined : decodeText(body);
    },
    async write(body) {
      const before = await properties();
      if (owesSnapshot && before) {
        await call({ verb: "snapshot", method: "PUT", query: { comp: "snapshot" }, headers: underLease(heldId) });
      }
      owesSnapshot = false;
      const content = { ...JSON_BLOB, "content-md5": digest("md5", body, "base64") };
      await call({
        verb: "write",
        method: "PUT",
        headers: { ...content, ...before?.metadata, ...underLease(heldId) },
        body,
      });
    },
    async tryLock(info) {
      if (!(await properties())) {
        // Only a blob can be leased. The condition spares a state that another process has written meanwhile.
        const expected = ["BlobAlreadyExists", "ConditionNotMet", "LeaseIdMissing"];
        await call({ verb: "create", method: "PUT", headers: { ...JSON_BLOB, "if-none-match": "*" }, expected });
      }
      heldId = info.ID;
      const terms = { "x-ms-lease-action": "acquire", "x-ms-lease-duration": "-1", "x-ms-proposed-lease-id": info.ID };
      const { problem } = await lease("lock", terms, ["LeaseAlreadyPresent", "LeaseIsBreakingAndCannotBeAcquired"]);
      if (problem) heldId = undefined;
      const found = await properties();
      if (problem) return { holder: holderIn(found) };
      const details = JSON.stringify({ ...info, Path: found && found.url.origin + found.url.pathname });
      await setMetadata("lock", info.ID, { ...found?.metadata, [LOCK_INFO]: Buffer.from(details).toString("base64") });
      return undefined;
    },
    async release() {
      const id = heldId;
      heldId = undefined;
      if (id !== undefined) await unlock(id).catch((cause) => failToUnlock(id, cause));
    },
    async forceUnlock(id) {
      const found = await properties();
      const holder = holderIn(found);
      if (holder || !found?.leased) requireLockId(holder, id, name);
      await unlock(id);
      if ((await properties())?.leased) {
        fail(
          "Failed to unlock state",
          `${name} has a lease with another ID. Break it with "az storage blob lease break".`,
        );
      }
    },
  };
}

function holderIn(blob: Properties | undefined): LockInfo | undefined {
  return blob?.leased ? parseLockInfo(Buffer.from(blob.metadata[LOCK_INFO] ?? "", "base64").toString()) : undefined;
}
