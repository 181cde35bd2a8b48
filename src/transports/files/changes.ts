import { posix } from "node:path";
import type { Upload } from "../../engine/ports/transport.ts";
import type { Found } from "./facts.ts";

/** An upload, and its place in the job. */
export interface Numbered extends Upload {
  readonly index: number;
}

/** What `chmod` and `chown` are to be given. Empty where the host has it already, or the upload does not say. */
export interface Settings {
  readonly mode: string;
  readonly owner: string;
}

/** What one upload has to do, given what is at its destination. */
export interface Change extends Settings {
  readonly upload: Numbered;
  readonly found: Found;
  readonly action: "folder" | "add" | "replace" | "keep";
}

const NO_SETTINGS: Settings = { mode: "", owner: "" };
const MAKE_WAY = "Move it away on the host, or set prune = true if this run has put it there.";

/** `sha256` is the hash of the upload's content. */
export function changeFor(upload: Numbered, found: Found, sha256: string | undefined): Change | { refusal: string } {
  const { content, destination } = upload;
  const { kind, facts } = found;
  if ("folder" in content) {
    if (kind !== "folder" && kind !== "nothing") return { refusal: `it is a file, not a folder. ${MAKE_WAY}` };
    const mode = content.existingKeepsMode && kind === "folder" ? undefined : upload.mode;
    return { upload, found, action: "folder", ...settingsFor({ ...upload, mode }, found) };
  }
  if (destination.endsWith("/")) return { refusal: "it names a folder, not a file" };
  if (kind === "folder" || kind === "other") return { refusal: `it is a folder or a device, not a file. ${MAKE_WAY}` };
  const action = kind === "nothing" ? "add" : sha256 !== undefined && sha256 === facts.sha256 ? "keep" : "replace";
  return { upload, found, action, ...settingsFor(upload, found) };
}

function settingsFor({ mode, owner, group }: Upload, { facts }: Found): Settings {
  if (mode === undefined && !owner && !group) return NO_SETTINGS;
  const [user, presentGroup] = facts.owner?.split(":") ?? [];
  const ownerDiffers = (owner && owner !== user) || (group && group !== presentGroup);
  const wanted = mode?.padStart(4, "0").slice(-4);
  // chown clears the set-id bits.
  const setAgain = ownerDiffers && !facts.mode?.startsWith("0");
  return {
    mode: (setAgain ? (wanted ?? facts.mode) : wanted === facts.mode ? undefined : wanted) ?? "",
    owner: ownerDiffers ? `${owner ?? ""}${group ? `:${group}` : ""}` : "",
  };
}

/** Nearly every path is normal already, and looking is much quicker. */
function normalized(path: string): string {
  return /\/\/|(^|\/)\.\.?(\/|$)|^$/.test(path) ? posix.normalize(path) : path;
}

/** Splits where a destination comes again, since the later upload must see what the earlier one left. */
export function withoutRepeats(uploads: readonly Upload[]): Numbered[][] {
  const parts: Numbered[][] = [];
  const seen = new Set<string>();
  for (const [index, upload] of uploads.entries()) {
    const path = normalized(upload.destination.replace(/^~\//, ""));
    if (index === 0 || seen.has(path)) {
      parts.push([]);
      seen.clear();
    }
    seen.add(path);
    parts.at(-1)?.push({ ...upload, index });
  }
  return parts;
}

/** A folder and all that follows below it make one tree, within which order does not matter. Any other file is its own. */
export function inTrees(changes: readonly Change[]): Change[][] {
  const trees: Change[][] = [];
  let root: string | undefined;
  for (const change of changes) {
    const path = normalized(change.upload.destination);
    if (root === undefined || !path.startsWith(root)) {
      trees.push([]);
      root = change.action === "folder" ? posix.join(path, "/").replace(/^\.\/$/, "") : undefined;
    }
    trees.at(-1)?.push(change);
  }
  return trees;
}

export type Group<T> = [T, ...T[]];

/** In the order of each group's first item. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Group<T>[] {
  const groups = new Map<string, Group<T>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}
