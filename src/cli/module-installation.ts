import { loadOptions } from "../api/configuration.ts";
import type { ModuleTree } from "../config/model.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Installer } from "../install/installer.ts";
import { installModules } from "../install/modules.ts";
import type { Invocation } from "./command.ts";
import { variableFlags } from "./operation.ts";
import { loadWithTests, toleratingTests } from "./test-needs.ts";

export interface Installed {
  readonly root: ModuleTree;
  /** With the tests' modules and providers. Undefined if there are tests, and they cannot be loaded. */
  readonly withTests: ModuleTree | undefined;
}

/** Loads the configuration for init and get, downloading the modules that `mode` asks for. */
export function loadInstalling(
  invocation: Pick<Invocation, "given">,
  installer: Installer,
  mode: "none" | "missing" | "all",
  testFiles: readonly string[],
  diagnostics: Diagnostics,
): Promise<Installed> {
  const options = { variableFlags: variableFlags(invocation) };
  const { place } = installer;
  return toleratingTests(testFiles, diagnostics, async (tests, own) => {
    const { root, withoutTests } =
      mode === "none"
        ? loadWithTests(loadOptions(place, options), tests, own)
        : await installModules(
            installer,
            (locate, problems) => loadWithTests(loadOptions(place, options, locate), tests, problems),
            mode === "all",
            own,
          );
    return { root: withoutTests, withTests: tests === testFiles || testFiles.length === 0 ? root : undefined };
  });
}
