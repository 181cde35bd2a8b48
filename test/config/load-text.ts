import { loadConfiguration } from "../../src/config/load.ts";
import { snapshotReader } from "../../src/config/reader.ts";
import type { Diagnostics } from "../../src/diagnostics/diagnostic.ts";

/** Loads a configuration from memory. A string is the text of main.tf. */
export function load(given: string | Record<string, string>) {
  const texts = typeof given === "string" ? { "main.tf": given } : given;
  const files = new Map(Object.entries(texts).map(([name, text]) => [name, { name, text }]));
  const diagnostics: Diagnostics = [];
  const configuration = loadConfiguration({ reader: snapshotReader(files), locate: () => undefined }, diagnostics);
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  return { configuration, module: configuration.root.module, diagnostics, errors };
}
