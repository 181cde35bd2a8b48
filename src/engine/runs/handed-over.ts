import { formatInstance } from "../../addresses/address.ts";
import { append } from "../model/maps.ts";
import type { PlannedMember } from "../model/member.ts";
import type { RunChange } from "../model/plan.ts";
import type { WantedRun } from "./record-finder.ts";
import { filesOf } from "./uploads.ts";

/** Spares from `prune` the files that another run is to upload, on the same host or on one that is not known yet. */
export function spareHandedOver(
  changes: RunChange[],
  wanted: readonly WantedRun[],
  members: ReadonlyMap<string, PlannedMember>,
): void {
  const pruned = new Set(changes.flatMap(({ prunedFiles }) => prunedFiles ?? []));
  const hosts = new Map<string, (string | undefined)[]>();
  for (const { spec, member } of pruned.size > 0 ? wanted : []) {
    for (const path of filesOf(spec.uploads)) if (pruned.has(path)) append(hosts, path, member.executesOn);
  }
  for (const [index, change] of hosts.size > 0 ? changes.entries() : []) {
    const own = members.get(formatInstance(change.address))?.executesOn;
    const isTaken = (path: string): boolean =>
      hosts.get(path)?.some((host) => host === undefined || own === undefined || host === own) ?? false;
    const { keptFiles = [], prunedFiles = [] } = change;
    if (!prunedFiles.some(isTaken)) continue;
    const left = prunedFiles.filter((path) => !isTaken(path));
    changes[index] = {
      ...change,
      keptFiles: [...keptFiles, ...prunedFiles.filter(isTaken)],
      prunedFiles: left.length > 0 ? left : undefined,
    };
  }
}
