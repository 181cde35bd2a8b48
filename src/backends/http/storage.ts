import { fail } from "../../diagnostics/diagnostic.ts";
import { digest } from "../digest.ts";
import { failToUnlock, type LockInfo, newLockInfo, parseLockInfo } from "../lock-info.ts";
import type { Settings } from "../settings.ts";
import type { Storage, Store } from "../store.ts";
import { type Reply, StateServer } from "./client.ts";

interface Endpoint {
  readonly method: string;
  readonly url: URL;
}

export function httpStorage(settings: Settings): Storage {
  const client = new StateServer(settings);
  const address = urlOf(settings, "address", settings.required("address", "TF_HTTP_ADDRESS"));
  const update = { method: settings.text("update_method", "TF_HTTP_UPDATE_METHOD") ?? "POST", url: address };
  const endpoints = { update, lock: lockEndpoint(settings, "lock"), unlock: lockEndpoint(settings, "unlock") };
  return {
    hasWorkspaces: false,
    store: () => httpStore(client, endpoints),
    workspaces: async () => [],
    deleteWorkspace: async () => fail("Workspaces are not supported", "The http backend has only the default one."),
  };
}

function httpStore(
  client: StateServer,
  { update, lock, unlock }: { update: Endpoint; lock: Endpoint | undefined; unlock: Endpoint | undefined },
): Store {
  let held: LockInfo | undefined;
  const send = async (endpoint: Endpoint, body: string | undefined, expected: readonly number[]): Promise<Reply> => {
    const reply = await client.send(endpoint.method, endpoint.url, body);
    if (expected.includes(reply.status)) return reply;
    const hint = reply.status === 401 || reply.status === 403 ? "; check the username and password" : "";
    throw new Error(`${endpoint.method} ${shown(endpoint.url)} was answered with status ${reply.status}${hint}.`);
  };
  return {
    name: shown(update.url),
    locking: lock !== undefined,
    async read() {
      const { status, text } = await send({ ...update, method: "GET" }, undefined, [200, 204, 404]);
      return status === 200 ? text : undefined;
    },
    async write(text) {
      const url = new URL(update.url);
      if (held) url.searchParams.set("ID", held.ID);
      await send({ ...update, url }, text, [200, 201, 204]);
    },
    async tryLock(info) {
      if (!lock) return undefined;
      const { status, text } = await send(lock, JSON.stringify(info), [200, 409, 423]);
      const holder = status === 200 ? info : parseLockInfo(text);
      // A request that was repeated because its answer got lost meets its own lock.
      if (holder?.ID !== info.ID) return { holder };
      held = info;
      return undefined;
    },
    async release() {
      const info = held;
      held = undefined;
      if (!info || !unlock) return;
      await send(unlock, JSON.stringify(info), [200]).catch((cause) => failToUnlock(info.ID, cause));
    },
    async forceUnlock(id) {
      if (!unlock) fail("Failed to unlock state", 'The http backend has no "unlock_address".');
      await send(unlock, JSON.stringify({ ...newLockInfo("force-unlock"), ID: id }), [200]);
    },
  };
}

function lockEndpoint(settings: Settings, action: "lock" | "unlock"): Endpoint | undefined {
  const verb = action.toUpperCase();
  const address = settings.text(`${action}_address`, `TF_HTTP_${verb}_ADDRESS`);
  if (address === undefined) return undefined;
  const method = settings.text(`${action}_method`, `TF_HTTP_${verb}_METHOD`) ?? verb;
  return { method, url: urlOf(settings, `${action}_address`, address) };
}

function urlOf(settings: Settings, name: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && /^https?:$/.test(url.protocol) ? url : settings.invalid(name, "it must be an http or https URL");
}

/** A query tells states apart but may hold a token, so only its digest shows. */
function shown({ origin, pathname, search }: URL): string {
  return origin + pathname + (search && `?<${digest("sha256", search, "hex").slice(0, 8)}>`);
}
