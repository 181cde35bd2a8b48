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
const NO_SETTINGS: ReadonlyMap<string, Fingerprint> = new Map();

type Files = Pick<RunRecord, "files" | "inputs">;

/** The groups, and the files and inputs that they do not stand for. */
export function groupFiles({ files, inputs }: Files): Files & { readonly groups: FileGroup[] | undefined } {
  if (files.length <= MOST_UNGROUPED_FILES) return { files, inputs, groups: undefined };
  const others = new Map(inputs);
  const names = [...inputs.keys()];
  const inUse = SETTINGS.filter((setting) => names.some((name) => name.endsWith(setting)));
  const groups: FileGroup[] = [];
  let group: FileGroup | undefined;
  for (const file of files) {
    const { path, sha256, mode, owner, created, tracked } = file;
    const settings = takeInputs(others, file, inUse);
    if (!group || !belongsTo(group, file, settings)) {
      group = { mode, owner, created, tracked, settings, lines: [] };
      groups.push(group);
    }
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
function takeInputs(
  inputs: Map<string, Fingerprint>,
  { path, sha256 }: RecordedFile,
  inUse: readonly string[],
): FileGroup["settings"] {
  const name = inputName(path);
  const content = inputs.get(name);
  if (!content || !("hash" in content) || content.hash !== sha256) return undefined;
  inputs.delete(name);
  if (inUse.length === 0) return NO_SETTINGS;
  const settings = new Map<string, Fingerprint>();
  for (const setting of inUse) {
    const fingerprint = inputs.get(`${name} ${setting}`);
    if (!fingerprint) continue;
    settings.set(setting, fingerprint);
    inputs.delete(`${name} ${setting}`);
  }
  return settings;
}

function belongsTo(group: FileGroup, file: RecordedFile, settings: FileGroup["settings"]): boolean {
  return (
    group.mode === file.mode &&
    group.owner === file.owner &&
    group.created === file.created &&
    group.tracked === file.tracked &&
    (group.settings === settings || textOf(group.settings) === textOf(settings))
  );
}

function textOf(settings: FileGroup["settings"]): string | undefined {
  return settings && JSON.stringify([...settings]);
}
