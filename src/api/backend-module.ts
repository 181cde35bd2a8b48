import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadModule } from "../config/load.ts";
import type { Module } from "../config/model.ts";
import { diskReader } from "../config/reader.ts";
import { referencesInBody } from "../config/references.ts";
import { type Diagnostics, hasErrors, throwIfErrors } from "../diagnostics/diagnostic.ts";
import type { Place } from "./place.ts";

/**
 * The root module, for a command that needs only its backend and takes no variables. Undefined means "trust what
 * init recorded": the configuration is too broken to tell, or the backend's settings come from variables.
 */
export function backendModule({ workingDirectory, dataDirectory }: Place): Module | undefined {
  const problems: Diagnostics = [];
  const module = loadModule(".", diskReader(workingDirectory), problems);
  throwIfErrors(problems.filter(({ code }) => code === "unsupported-state-storage"));
  if (!module.backend) return hasErrors(problems) ? undefined : module;
  const computed = referencesInBody(module.backend.body).length > 0;
  return computed && existsSync(join(dataDirectory, "terraform.tfstate")) ? undefined : module;
}
