import { basename, posix } from "node:path";
import { quote } from "../../addresses/address.ts";
import { SENSITIVE } from "../../values/value.ts";
import type { Arguments } from "../hosts/arguments.ts";
import { type FolderEntry, prefixOf } from "../hosts/local-files.ts";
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

/** The files of a larger folder are compared by their hashes. Their text would swamp the plan and the state. */
const MOST_SHOWN_FILES = 100;
const PRESERVE = "preserve";

export function checkUpload(given: Arguments): void {
  given.requireOne(["source", "content"]);
  const mode = given.text("mode");
  if (mode === PRESERVE) {
    if (given.given(["content"]).length > 0)
      given.refuse("mode", 'Only a source has a mode to preserve. Give one in octal, such as "0644".');
  } else if (mode !== undefined && !/^0?[0-7]{3,4}$/.test(mode)) {
    given.refuse("mode", 'It must be in octal, such as "0644", or "preserve".');
  }
  if (given.text("destination") === "") given.refuse("destination", "It may not be empty.");
  if (given.get("destination").marks) {
    given.refuse("destination", "It is shown in plans and kept in state, so it cannot be sensitive or ephemeral.");
    return;
  }
  const variable = /(?:^|\/)(\$[A-Z_][A-Z0-9_]*\b|\$\{\w+\})/.exec(given.text("destination") ?? "")?.[1];
  if (variable !== undefined) {
    const detail = `No shell reads a destination, so ${variable} is taken as a name. For the login's home folder, start the path with ~/.`;
    given.warn("destination", "Variable in a destination", detail);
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
  const givenMode = given.text("mode");
  const preserves = givenMode === PRESERVE;
  const [owner, group] = [given.text("owner"), given.text("group")];
  const track = given.flag("track");
  const settings = ["mode", "owner", "group"].flatMap((name) =>
    given.has(name) ? { name, input: valueInput(given.get(name)) } : [],
  );
  const upload = (path: string, content: Upload["content"], input: Input, mode: string | undefined): WantedUpload => {
    const name = `file ${quote(path)}`;
    inputs.set(name, input);
    for (const each of settings) inputs.set(`${name} ${each.name}`, each.input);
    if (preserves) inputs.set(`${name} mode`, mode === undefined ? UNKNOWN_INPUT : plainText(mode));
    const tracked = track ?? !(path.startsWith("/") && TEMPORARY.test(posix.normalize(path)));
    return { mode, owner, group, destination: path, content, tracked, given };
  };
  if (source === undefined) {
    const content = { bytes: Buffer.from(given.text("content") ?? "") };
    return [upload(destination, content, valueInput(given.get("content")), givenMode)];
  }
  const preserved = (path: string): string | undefined =>
    preserves && !setting.mayChange(path) ? files.mode(path) : undefined;
  const fromDisk = (path: string, to: string, shown: boolean, listed?: FolderEntry): WantedUpload[] => {
    const found = setting.mayChange(path) ? undefined : files.digest(path, listed);
    if (found && "missing" in found) {
      if (setting.mayAppear) inputs.set("file", UNKNOWN_INPUT);
      else given.refuse("source", found.missing);
      return [];
    }
    const mode = preserves ? preserved(path) : givenMode;
    const content = {
      localPath: listed?.absolute ?? files.absolute(path),
      sha256: found?.sha256,
      hashed: found?.bytes,
    };
    if (!found || !shown)
      return [upload(to, content, found ? { kind: "digest", sha256: found.sha256 } : UNKNOWN_INPUT, mode)];
    // Terraform cannot mark a file on disk as sensitive, so anything that looks private stays out of plans and records.
    const guarded = (given.get("source").marks & SENSITIVE) !== 0 || (mode !== undefined && !/[4-7]$/.test(mode));
    return [
      upload(
        to,
        content,
        fileInput(found, (text) => guarded || setting.looksSecret(text)),
        mode,
      ),
    ];
  };
  if (!files.isFolder(source))
    return fromDisk(source, destination.endsWith("/") ? destination + basename(source) : destination, true);
  if (setting.mayChange(source)) inputs.set("file", UNKNOWN_INPUT);
  // With a final slash only the contents are uploaded, so a destination such as /etc keeps its mode.
  const contentsOnly = source.endsWith("/");
  const root = posix.join(destination, contentsOnly ? "." : basename(files.absolute(source)));
  const folder = (path: string, to: string, existingKeepsMode = false): WantedUpload =>
    upload(to, { folder: true, existingKeepsMode }, plainText("(folder)"), preserved(path));
  const entries = files.below(source);
  const shown = entries.filter((entry) => !entry.folder).length <= MOST_SHOWN_FILES;
  const prefix = prefixOf(root, posix.join);
  const below = entries.flatMap((entry) => {
    const to = prefix + entry.path;
    return entry.folder ? folder(entry.source, to) : fromDisk(entry.source, to, shown, entry);
  });
  return [folder(source, root, contentsOnly), ...below];
}

/** The destinations that are not folders. */
export function filesOf(uploads: readonly Upload[]): string[] {
  return uploads.filter(({ content }) => !("folder" in content)).map(({ destination }) => destination);
}

function plainText(text: string): Input {
  return { kind: "text", text, sensitive: false };
}
