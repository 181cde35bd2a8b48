import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { StoredInstance } from "../../state/model.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";

/** Whether the instance with this id is a data source that a resource has just moved to. */
export function isReleased(id: string, origin: InstanceAddress | undefined): boolean {
  return origin?.mode === "managed" && parseInstanceAddress(id)?.mode === "data";
}

/** A released object is no longer managed. The plan has no action for that, so it warns. */
export function reportReleased(
  instances: ReadonlyMap<string, StoredInstance>,
  origins: ReadonlyMap<string, InstanceAddress>,
  diagnostics: Diagnostics,
): void {
  const lines: string[] = [];
  for (const [id, origin] of origins) {
    const instance = instances.get(id);
    if (!instance || !isReleased(id, origin)) continue;
    if (instance.deposed.size > 0) {
      const detail = `${formatInstance(origin)} has a deposed object, which ${id} cannot hold. Apply without the moved block first, to destroy that object.`;
      diagnostics.push(error("Deposed object cannot move", detail));
    } else lines.push(`  ${formatInstance(origin)} becomes ${id}`);
  }
  if (lines.length === 0) return;
  const detail = `These will be forgotten, and not destroyed:\n${lines.join("\n")}`;
  diagnostics.push(warning("Resources moved to data sources", detail));
}
