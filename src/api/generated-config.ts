import { lstatSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { formatInstance } from "../addresses/address.ts";
import { withImportStubs } from "../config/import-stubs.ts";
import type { Configuration } from "../config/model.ts";
import { type Diagnostics, fail, messageOf, throwIfErrors } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import type { Plan } from "../engine/model/plan.ts";
import { quote } from "../values/quote.ts";
import { prepareFile } from "./private-file.ts";
import type { Project } from "./project.ts";

const HEADER = "# __generated__ by Stemform\n# Check each block before you apply it.\n";

/** In a saved plan. Wherever the file itself was written, its blocks belong to the root module. */
const SAVED_NAME = "(generated).tf";

/** The configuration to plan with, once it is certain that the file can be written. */
export function prepareGeneration({ configuration, place, diagnostics }: Project, path: string): Configuration {
  const absolute = resolve(place.workingDirectory, path);
  prepareFile(absolute, "generated configuration");
  if (lstatSync(absolute, { throwIfNoEntry: false }))
    fail("Target generated file already exists", `${path} would be overwritten. Name a new file.`);
  const stubbed = withImportStubs(configuration, diagnostics);
  throwIfErrors(diagnostics);
  return stubbed;
}

/** Writes the file, also after errors, and points those at its lines. Gives the sources that the plan now has. */
export function writeGenerated(
  { configuration, place, diagnostics }: Project,
  path: string,
  { generated = [], resources }: Plan,
): Pick<Configuration, "files" | "moduleDirectories"> {
  let text = HEADER;
  const offsets = new Map<SourceFile, number>();
  const imports = new Map(resources.map(({ address, importing }) => [formatInstance(address), importing]));
  for (const { address, file } of generated) {
    const by = imports.get(formatInstance(address));
    text += `\n# __generated__ by Stemform${by && "id" in by ? ` from ${quote(by.id)}` : ""}\n`;
    offsets.set(file, text.length);
    text += file.text;
  }
  moveRanges(diagnostics, offsets, { name: path, text });
  try {
    writeFileSync(resolve(place.workingDirectory, path), text, { flag: "wx" });
  } catch (cause) {
    fail("Failed to write the generated configuration", messageOf(cause));
  }
  return { ...configuration, files: new Map([...configuration.files, [SAVED_NAME, { name: SAVED_NAME, text }]]) };
}

function moveRanges(diagnostics: Diagnostics, offsets: ReadonlyMap<SourceFile, number>, file: SourceFile): void {
  for (const [index, diagnostic] of diagnostics.entries()) {
    const { range } = diagnostic;
    const offset = range && offsets.get(range.file);
    if (range && offset !== undefined)
      diagnostics[index] = { ...diagnostic, range: { file, start: range.start + offset, end: range.end + offset } };
  }
}
