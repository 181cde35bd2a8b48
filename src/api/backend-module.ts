import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadModule } from "../config/load.ts";
import type { Module } from "../config/model.ts";
import { diskReader } from "../config/reader.ts";
import { referencesInBody } from "../config/references.ts";
import { Statics } from "../config/statics.ts";
import { type Diagnostics, hasErrors, throwIfErrors } from "../diagnostics/diagnostic.ts";
import { staticInputs } from "./configuration.ts";
import type { VariableFlag } from "./options.ts";
import type { Place } from "./place.ts";

/**
 * The root module, for a command that needs only its backend. Undefined means "trust what
 * init recorded": the configuration is too broken to tell, or the backend's settings come from variables and none is given.
 */
export function backendModule(place: Place, variableFlags: readonly VariableFlag[] = []): Module | undefined {
  const { workingDirectory, dataDirectory } = place;
  const problems: Diagnostics = [];
  const module = loadModule(".", diskReader(workingDirectory), problems);
  throwIfErrors(problems.filter(({ code }) => code === "unsupported-state-storage"));
  if (!module.backend) return hasErrors(problems) ? undefined : module;
  const computed = referencesInBody(module.backend.body).length > 0;
  if (computed && variableFlags.length > 0) {
    const own: Diagnostics = [];
    const backendOnly = { ...module, calls: new Map(), requirements: new Map() };
    const resolved = new Statics(backendOnly, staticInputs(place, { variableFlags })).resolve(own);
    throwIfErrors(own);
    return resolved;
  }
  return computed && existsSync(join(dataDirectory, "terraform.tfstate")) ? undefined : module;
}
