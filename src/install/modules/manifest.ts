import { join } from "node:path";
import { OPENTOFU_REGISTRY, TERRAFORM_REGISTRY } from "../../addresses/provider.ts";
import { compareText } from "../../addresses/text-order.ts";
import type { ModuleCall } from "../../config/model.ts";
import { itemsOf, member, parseDocument, textOf } from "../../network/documents.ts";
import { readIfPresent, writeAtomically } from "../files.ts";
import { allowsVersion } from "../versions.ts";
import { formatModuleSource, parseModuleSource } from "./source.ts";

export interface ModuleRecord {
  readonly source: string;
  /** Only a registry's modules have one. */
  readonly version: string | undefined;
  /** From the working directory, or absolute. */
  readonly directory: string;
}

/** By call names joined with dots. */
export type Manifest = ReadonlyMap<string, ModuleRecord>;

function manifestPath(dataDirectory: string): string {
  return join(dataDirectory, "modules", "modules.json");
}

/** A damaged manifest reads as an empty one, which init puts right. */
export function readManifest(dataDirectory: string): Manifest {
  const bytes = readIfPresent(manifestPath(dataDirectory));
  try {
    const entries = itemsOf(bytes && member(parseDocument(bytes, "modules.json"), "Modules"));
    return new Map(
      entries.map((entry) => {
        const text = (name: string): string => textOf(member(entry, name));
        return [text("Key"), { source: text("Source"), version: text("Version") || undefined, directory: text("Dir") }];
      }),
    );
  } catch {
    return new Map();
  }
}

export function writeManifest(dataDirectory: string, manifest: Manifest): void {
  const entries = [...manifest]
    .sort(([left], [right]) => compareText(left, right))
    .map(([key, { source, version, directory }]) => ({ Key: key, Source: source, Version: version, Dir: directory }));
  const text = JSON.stringify({ Modules: entries });
  const path = manifestPath(dataDirectory);
  if (readIfPresent(path)?.toString() !== text) writeAtomically(path, text);
}

/** Equal for two spellings of one source. */
function identity(text: string): string {
  const source = parseModuleSource(text);
  if (source.kind === "registry") {
    const isPublic = source.host === TERRAFORM_REGISTRY || source.host === OPENTOFU_REGISTRY;
    return formatModuleSource(isPublic ? { ...source, host: undefined } : source);
  }
  const [place, query] = formatModuleSource(source).split("?");
  const parameters = new URLSearchParams(query);
  parameters.sort();
  return `${place}?${parameters}`;
}

/** Whether what was installed is still what the call asks for. */
export function recordFits(record: ModuleRecord, call: ModuleCall): boolean {
  try {
    if (identity(record.source) !== identity(call.source)) return false;
    return call.version === undefined || allowsVersion([call.version], record.version ?? "", "module");
  } catch {
    return false;
  }
}
