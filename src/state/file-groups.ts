import { quote } from "../addresses/address.ts";
import { ShapeError } from "./fields.ts";
import type { Fingerprint, RecordedFile, RunRecord } from "./run-record.ts";

/** Neighbours in a record's list of files that differ only in path and content. Each takes one line of the state. */
export interface FileGroup extends Omit<RecordedFile, "path" | "sha256"> {
  /**
   * Set if each file is also an input of the run, with the file's own hash. These are then its further inputs:
   * `mode` stands for the input `file "PATH" mode`.
   */
  readonly settings: ReadonlyMap<string, Fingerprint> | undefined;
  /** "HASH PATH", where the hash of a file that is absent is empty. */
  readonly lines: string[];
}

/** A shorter list is written in full, which is easier to read. */
const MOST_UNGROUPED_FILES = 100;
const SETTINGS = ["mode", "owner", "group"];

type Files = Pick<RunRecord, "files" | "inputs">;

/** The groups, and the files and inputs that they do not stand for. */
export function groupFiles({ files, inputs }: Files): Files & { readonly groups: FileGroup[] | undefined } {
  if (files.length <= MOST_UNGROUPED_FILES) return { files, inputs, groups: undefined };
  const others = new Map(inputs);
  const groups: FileGroup[] = [];
  for (const { path, sha256, mode, owner, created, tracked } of files) {
    const next: FileGroup = { mode, owner, created, tracked, settings: takeInputs(others, path, sha256), lines: [] };
    const last = groups.at(-1);
    const group = last && areAlike(last, next) ? last : next;
    if (group === next) groups.push(next);
    group.lines.push(`${sha256 ?? ""} ${path}`);
  }
  return { files: [], inputs: others, groups };
}

/** The group's files. The inputs that it stands for are added to `inputs`. */
export function ungroupFiles(group: FileGroup, inputs: Map<string, Fingerprint>): RecordedFile[] {
  const { mode, owner, created, tracked, settings } = group;
  return group.lines.map((line) => {
    const space = line.indexOf(" ");
    if (space < 0) throw new ShapeError(`${JSON.stringify(line)} is not a hash and a path`);
    const hash = line.slice(0, space);
    const path = line.slice(space + 1);
    if (settings) {
      const name = inputName(path);
      inputs.set(name, { hash });
      for (const [setting, fingerprint] of settings) inputs.set(`${name} ${setting}`, fingerprint);
    }
    return { path, sha256: hash || undefined, mode, owner, created, tracked };
  });
}

function inputName(path: string): string {
  return `file ${quote(path)}`;
}

/** Removes the file's inputs and returns its settings, unless the host has other content than the run sent. */
function takeInputs(inputs: Map<string, Fingerprint>, path: string, sha256: string | undefined): FileGroup["settings"] {
  const name = inputName(path);
  const content = inputs.get(name);
  if (!content || !("hash" in content) || content.hash !== sha256) return undefined;
  inputs.delete(name);
  const settings = new Map<string, Fingerprint>();
  for (const setting of SETTINGS) {
    const fingerprint = inputs.get(`${name} ${setting}`);
    if (!fingerprint) continue;
    settings.set(setting, fingerprint);
    inputs.delete(`${name} ${setting}`);
  }
  return settings;
}

function areAlike(left: FileGroup, right: FileGroup): boolean {
  const settingsOf = ({ settings }: FileGroup): string | undefined =>
    settings && (settings.size === 0 ? "" : JSON.stringify([...settings]));
  return (
    left.mode === right.mode &&
    left.owner === right.owner &&
    left.created === right.created &&
    left.tracked === right.tracked &&
    settingsOf(left) === settingsOf(right)
  );
}
