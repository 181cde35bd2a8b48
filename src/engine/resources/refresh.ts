import { formatInstance } from "../../addresses/address.ts";
import type { StoredObject } from "../../state/model.ts";
import { identical } from "../../values/equality.ts";
import type { Planning } from "../dependencies/planning.ts";
import { publicId } from "../model/object-id.ts";
import { toStored } from "../providers/stored.ts";
import type { LiveObject, Subject } from "../providers/subject.ts";
import { moveObject } from "./calls/move.ts";
import { refreshObject } from "./calls/refresh.ts";
import { upgradeObject } from "./calls/upgrade.ts";

/** Brings a stored object up to its provider's schema and to what is really there, and notes the drift. */
export async function refreshStored(
  planning: Planning,
  subject: Subject,
  stored: StoredObject,
  deposed?: string,
  reads = planning.options.refresh,
): Promise<LiveObject | undefined> {
  const { draft, session } = planning;
  const { address, providerAddress: provider } = subject;
  const id = formatInstance(address);
  const previousAddress = draft.origins.get(id);
  const oldProvider = draft.instances.get(id)?.provider ?? provider;
  const upgraded = await (previousAddress && previousAddress.type !== address.type
    ? moveObject(subject, oldProvider.source, previousAddress.type, stored)
    : upgradeObject(subject, stored));
  if (!upgraded) return undefined;
  const step = { id: undefined, kind: "refresh", address, deposed } as const;
  const live = reads
    ? await session.watch(step, () => refreshObject(subject, upgraded), publicId(upgraded.value))
    : upgraded;
  if (!live) return undefined;
  const same = identical(upgraded.value, live.value);
  if (deposed === undefined && (!same || previousAddress)) {
    const action = same ? "no-op" : live.value.kind === "null" ? "delete" : "update";
    const values = { before: upgraded.value, after: live.value, replacePaths: [] };
    draft.drift.push({ address, previousAddress, provider, action, createBeforeDestroy: false, ...values });
  }
  draft.store(address, provider, toStored(subject, live, stored), deposed);
  return live;
}

/** An object moves even if a partial plan does not refresh it. */
export function noteUnrefreshedMoves({ draft, session }: Planning): void {
  const noted = new Set(draft.drift.map(({ address }) => formatInstance(address)));
  for (const [id, previousAddress] of draft.origins) {
    const instance = draft.instances.get(id);
    if (instance?.address.mode !== "managed" || instance.address.type !== previousAddress.type || noted.has(id))
      continue;
    const { address, provider } = instance;
    const before = session.storedValue(instance);
    if (!before) continue;
    const values = { before, after: before, replacePaths: [] };
    draft.drift.push({ address, previousAddress, provider, action: "no-op", createBeforeDestroy: false, ...values });
  }
}
