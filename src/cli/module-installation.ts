import { readConfiguration } from "../api/configuration.ts";
import type { Configuration } from "../config/model.ts";
import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Installer } from "../install/installer.ts";
import { installModules, type Load } from "../install/modules.ts";
import type { Invocation } from "./command.ts";
import { variableFlags } from "./operation.ts";

/** Loads the configuration for init and get, downloading the modules that `mode` asks for. */
export async function loadInstalling(
  invocation: Pick<Invocation, "given">,
  installer: Installer,
  mode: "none" | "missing" | "all",
  diagnostics: Diagnostics,
): Promise<Configuration> {
  const options = { variableFlags: variableFlags(invocation) };
  if (mode === "none") return readConfiguration(installer.place, diagnostics, options);
  const load: Load = (locate, problems) => readConfiguration(installer.place, problems, options, locate);
  return installModules(installer, load, mode === "all", diagnostics);
}
