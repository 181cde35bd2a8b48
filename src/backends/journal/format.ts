import { formatInstance } from "../../addresses/address.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import type { Intent, StateEdit } from "../../engine/ports/state-store.ts";
import { Fields, ShapeError } from "../../state/fields.ts";
import type { StoredInstance } from "../../state/model.ts";
import { refuseNewerFormat } from "../../state/object-codec.ts";
import { instanceText, readResource } from "../../state/resource-codec.ts";
import { checksText, outputsText, readChecks, readOutputs } from "../../state/results-codec.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { type Json, parseJson } from "../../values/json.ts";
import { digest } from "../digest.ts";

const JOURNAL_FORMAT = 1;
const CHECKSUM_LENGTH = 16;
const CARRIAGE_RETURN = 0x0d;
const ACTIONS: readonly Intent["action"][] = ["create", "update", "delete", "provision", "run", "undo"];

/** The snapshot that the entries start from. */
export interface JournalHeader {
  readonly lineage: string;
  readonly serial: number;
  /** There was no snapshot yet, so the entries are the whole state. */
  readonly fresh: boolean;
}

/** A `snapshot` entry announces one that is about to be written, and that holds every earlier entry. */
export type JournalEntry = StateEdit | { readonly kind: "snapshot"; readonly serial: number };

export interface Journal {
  readonly header: JournalHeader;
  readonly entries: readonly JournalEntry[];
}

function checksum(text: string): string {
  return digest("sha256", text, "hex").slice(0, CHECKSUM_LENGTH);
}

function line(json: string): string {
  return `${checksum(json)} ${json}\n`;
}

export function headerLine({ lineage, serial, fresh }: JournalHeader): string {
  return line(JSON.stringify({ format: JOURNAL_FORMAT, lineage, serial, fresh }));
}

/** The entries of one line survive a crash together or not at all. */
export function entriesLine(entries: readonly JournalEntry[]): string {
  return line(`[${entries.map(entryText).join(",")}]`);
}

function entryText(entry: JournalEntry): string {
  switch (entry.kind) {
    case "begin": {
      const { id, action, address } = entry.intent;
      return JSON.stringify({ kind: "begin", id, action, address });
    }
    case "end":
      return `{"kind":"end","id":${entry.id}}`;
    case "put":
      return entry.instance.current || entry.instance.deposed.size > 0
        ? `{"kind":"put","resource":${instanceText(entry.instance)}}`
        : entryText({ kind: "remove", address: entry.instance.address });
    case "remove":
      return JSON.stringify({ kind: "remove", address: formatInstance(entry.address) });
    case "outputs":
      return `{"kind":"outputs","outputs":${outputsText(entry.outputs)}}`;
    case "checks":
      return `{"kind":"checks","checks":${checksText(entry.checks)}}`;
    case "snapshot":
      return `{"kind":"snapshot","serial":${entry.serial}}`;
  }
}

/** A torn last line is dropped, since nothing was reported on the strength of it. Damage before that is an error. */
export function parseJournal(bytes: Buffer, path: string): Journal {
  const lines = linesOf(bytes).map((content) => {
    const json = content.slice(CHECKSUM_LENGTH + 1);
    return content.slice(0, CHECKSUM_LENGTH) === checksum(json) ? json : undefined;
  });
  const end = Math.max(
    0,
    lines.findLastIndex((json) => json !== undefined),
  );
  const read = <T>(index: number, reader: (json: Json) => T): T => {
    try {
      const json = lines[index];
      if (json === undefined) throw new ShapeError("its checksum is wrong");
      return reader(parseJson(json));
    } catch (cause) {
      if (!(cause instanceof ShapeError)) throw cause;
      return fail(
        "Damaged journal",
        `Line ${index + 1} of ${path} cannot be used: ${cause.message}. The journal holds changes that the state may lack, one JSON list a line. Move it away to go on from the last snapshot, and import what is missing.`,
      );
    }
  };
  const header = read(0, (json) => readHeader(json, path));
  return { header, entries: Array.from({ length: end }, (_, index) => read(index + 1, readEntries)).flat() };
}

/** One at a time, because a large state's journal can be longer than a string may be. */
function linesOf(bytes: Buffer): string[] {
  const lines: string[] = [];
  for (let start = 0; start < bytes.length; ) {
    const found = bytes.indexOf("\n", start);
    const end = found < 0 ? bytes.length : found;
    lines.push(bytes.toString("utf8", start, bytes[end - 1] === CARRIAGE_RETURN ? end - 1 : end));
    start = end + 1;
  }
  return lines;
}

function readHeader(json: Json, path: string): JournalHeader {
  const fields = new Fields(json, "the header");
  refuseNewerFormat(`The journal ${path}`, fields.count("format"), JOURNAL_FORMAT);
  return { lineage: fields.text("lineage"), serial: fields.count("serial"), fresh: fields.flag("fresh") };
}

function readEntries(json: Json): JournalEntry[] {
  if (!Array.isArray(json)) throw new ShapeError("it is not a list");
  return json.map((item) => readEntry(new Fields(item, "an entry")));
}

function readEntry(fields: Fields): JournalEntry {
  const kind = fields.oneOf("kind", ["begin", "end", "put", "remove", "outputs", "checks", "snapshot"]);
  const id = fields.optionalNumber("id") ?? 0;
  switch (kind) {
    case "begin":
      return { kind, intent: { id, action: fields.oneOf("action", ACTIONS), address: fields.text("address") } };
    case "end":
      return { kind, id };
    case "put": {
      const instances = new Map<string, StoredInstance>();
      readResource(fields.raw("resource") ?? null, instances);
      const [instance] = instances.values();
      return { kind, instance: instance ?? fields.wrong("resource", "an instance") };
    }
    case "remove":
      return { kind, address: parseInstanceAddress(fields.text("address")) ?? fields.wrong("address", "an address") };
    case "outputs":
      return { kind, outputs: readOutputs(fields.entries("outputs")) };
    case "checks":
      return { kind, checks: readChecks(fields.list("checks")) };
    case "snapshot":
      return { kind, serial: fields.count("serial") };
  }
}
