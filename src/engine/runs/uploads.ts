import { basename, join, posix } from "node:path";
import { quote } from "../../addresses/address.ts";
import { SENSITIVE } from "../../values/value.ts";
import type { Arguments } from "../hosts/arguments.ts";
import type { Upload } from "../ports/transport.ts";
import { fileInput, type Input, UNKNOWN_INPUT, valueInput } from "./inputs.ts";
import type { SpecSetting } from "./spec.ts";

export interface WantedUpload extends Upload {
  readonly tracked: boolean;
  /** Where it is written. */
  readonly given: Arguments;
}

/** A reboot empties these, and that should not count as drift. */
const TEMPORARY = /^\/(tmp|var\/tmp|run)(\/|$)/;

export function checkUpload(given: Arguments): void {
  given.requireOne(["source", "content"]);
  const mode = given.text("mode");
  if (mode !== undefined && !/^0?[0-7]{3,4}$/.test(mode)) given.refuse("mode", 'It must be in octal, such as "0644".');
  if (given.text("destination") === "") given.refuse("destination", "It may not be empty.");
  if (given.get("destination").marks) {
    given.refuse("destination", "It is shown in plans and kept in state, so it cannot be sensitive or ephemeral.");
  }
}

/** The uploads of one `file` block, a folder's one by one. What decides them is added to `inputs`. */
export function readUploads(given: Arguments, setting: SpecSetting, inputs: Map<string, Input>): WantedUpload[] {
  const { files } = setting;
  const destination = given.text("destination");
  const source = given.text("source");
  if (destination === undefined || given.get("source").kind === "unknown") {
    inputs.set("file", UNKNOWN_INPUT);
    return [];
  }
  const facts = { mode: given.text("mode"), owner: given.text("owner"), group: given.text("group") };
  const upload = (path: string, content: Upload["content"], input: Input): WantedUpload => {
    const name = `file ${quote(path)}`;
    inputs.set(name, input);
    for (const fact of ["mode", "owner", "group"]) {
      if (given.has(fact)) inputs.set(`${name} ${fact}`, valueInput(given.get(fact)));
    }
    const tracked = given.flag("track") ?? !TEMPORARY.test(posix.normalize(path));
    return {
      ...facts,
      ...("folder" in content ? { mode: undefined } : {}),
      destination: path,
      content,
      tracked,
      given,
    };
  };
  if (source === undefined) {
    return [upload(destination, { bytes: Buffer.from(given.text("content") ?? "") }, valueInput(given.get("content")))];
  }
  // Terraform cannot mark a file on disk as sensitive, so anything that looks private stays out of plans and records.
  const guarded =
    (given.get("source").marks & SENSITIVE) !== 0 || (facts.mode !== undefined && !/[4-7]$/.test(facts.mode));
  const fromDisk = (path: string, to: string): WantedUpload[] => {
    const found = setting.mayChange(path) ? undefined : files.digest(path);
    if (found && "missing" in found) {
      if (setting.mayAppear) inputs.set("file", UNKNOWN_INPUT);
      else given.refuse("source", found.missing);
      return [];
    }
    const input = found ? fileInput(found, guarded || setting.looksSecret(found.text)) : UNKNOWN_INPUT;
    return [upload(to, { localPath: files.absolute(path) }, input)];
  };
  if (!files.isFolder(source))
    return fromDisk(source, destination.endsWith("/") ? destination + basename(source) : destination);
  if (setting.mayChange(source)) inputs.set("file", UNKNOWN_INPUT);
  const root = source.endsWith("/")
    ? posix.join(destination, ".")
    : posix.join(destination, basename(files.absolute(source)));
  const folder = (path: string): WantedUpload =>
    upload(path, { folder: true }, { kind: "text", text: "(folder)", sensitive: false });
  const below = [...files.below(source)].flatMap((entry) =>
    entry.folder
      ? folder(posix.join(root, entry.path))
      : fromDisk(join(source, entry.path), posix.join(root, entry.path)),
  );
  return [folder(root), ...below];
}
