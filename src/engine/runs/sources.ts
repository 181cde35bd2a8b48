import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Arguments } from "../hosts/arguments.ts";
import type { FolderEntry, LocalFiles } from "../hosts/local-files.ts";
import { sha256 } from "../model/hashing.ts";
import { type RunSpec, type SpecSetting, uploadArguments } from "./spec.ts";

/** The scripts and sources of the runs that are due, so that an apply can tell whether they are what the plan showed. */
export class Sources {
  readonly digests = new Map<string, string>();
  private readonly missing = new Set<string>();

  constructor(private readonly diagnostics: Diagnostics) {}

  note({ config, given }: RunSpec, { files, mayChange }: Pick<SpecSetting, "files" | "mayChange">): void {
    const uploads = uploadArguments(config.provisionerType, given);
    const named = [
      ...pathsIn(given, "script"),
      ...pathsIn(given, "scripts"),
      ...uploads.flatMap((upload) => pathsIn(upload, "source")),
    ];
    for (const { path, range } of named) {
      if (this.digests.has(path) || this.missing.has(path) || mayChange(path)) continue;
      const digest = digestOfSource(files, path);
      if (digest !== undefined) this.digests.set(path, digest);
      else {
        this.missing.add(path);
        const detail = "The run will fail unless an earlier step of this apply writes it.";
        this.diagnostics.push(warning(`There is no file at ${path} yet`, detail, range()));
      }
    }
  }
}

/** One that is missing now may be written by the apply, and otherwise fails its own run. */
export function checkSources(digests: ReadonlyMap<string, string>, files: LocalFiles): Diagnostics {
  const changed = [...digests].filter(([path, digest]) => (digestOfSource(files, path) ?? digest) !== digest);
  if (changed.length === 0) return [];
  const list = changed.map(([path]) => `  ${path}\n`).join("");
  return [error("The plan is stale", `These have changed since it was made:\n${list}Nothing was applied. Plan again.`)];
}

/** Sensitive and ephemeral paths are left out, since the others are shown and saved. */
function pathsIn(given: Arguments, name: string): { readonly path: string; range(): Range }[] {
  return given
    .strings(name)
    .flatMap((value) =>
      value.kind === "string" && !value.marks ? { path: value.value, range: () => given.range(name) } : [],
    );
}

function digestOfSource(files: LocalFiles, path: string): string | undefined {
  const ofFile = (file: string, listed?: FolderEntry): string | undefined => {
    const found = files.digest(file, listed);
    return "missing" in found ? undefined : found.sha256;
  };
  if (!files.isFolder(path)) return ofFile(path);
  const entries = Array.from(files.below(path), (entry) => [entry.path, entry.folder || ofFile(entry.source, entry)]);
  return sha256(JSON.stringify(entries));
}
