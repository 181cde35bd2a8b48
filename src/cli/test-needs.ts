// Installing what the tests need. A broken test never keeps a configuration from being initialised.
import { testDirectoryFrom } from "../api/test-directory.ts";
import { type LoadOptions, loadConfiguration } from "../config/load.ts";
import type { Configuration, ModuleTree } from "../config/model.ts";
import { diskReader } from "../config/reader.ts";
import { loadSuite, testFileNames, treeToInstall } from "../config/tests/load.ts";
import { DiagnosticError, type Diagnostics, hasErrors, throwIfErrors } from "../diagnostics/diagnostic.ts";
import type { Place } from "../install/place.ts";

export function testFilesOf(
  place: Place & { readonly flags: { readonly "test-directory"?: string | undefined } },
): string[] {
  return testFileNames(diskReader(place.workingDirectory), testDirectoryFrom(place, place.flags["test-directory"]));
}

/** Its `root` also calls the modules of these test files, and needs their providers. */
export function loadWithTests(
  options: LoadOptions,
  testFiles: readonly string[],
  diagnostics: Diagnostics,
): Configuration & { readonly withoutTests: ModuleTree } {
  const configuration = loadConfiguration(options, diagnostics);
  const root = treeToInstall(loadSuite(configuration, testFiles, options, diagnostics));
  return { ...configuration, root, withoutTests: configuration.root };
}

/** If the work fails with the test files and succeeds without them, its errors become warnings. */
export async function toleratingTests<T>(
  testFiles: readonly string[],
  diagnostics: Diagnostics,
  work: (testFiles: readonly string[], diagnostics: Diagnostics) => Promise<T>,
): Promise<T> {
  if (testFiles.length === 0) return work([], diagnostics);
  try {
    const own: Diagnostics = [];
    const result = await work(testFiles, own);
    throwIfErrors(own);
    diagnostics.push(...own);
    return result;
  } catch (cause) {
    if (!(cause instanceof DiagnosticError)) throw cause;
    const result = await work([], diagnostics);
    for (const found of hasErrors(diagnostics) ? [] : cause.diagnostics) {
      const detail = `${found.detail}\n\nOnly "stemform test" is affected.`;
      if (found.severity === "error") diagnostics.push({ ...found, severity: "warning", detail });
    }
    return result;
  }
}
