import { backendWarnings } from "../backends/arguments.ts";
import { type Diagnostic, type Diagnostics, hasErrors } from "../diagnostics/diagnostic.ts";
import { validate as validateConfiguration } from "../engine/commands/validate.ts";
import type { Options } from "./options.ts";
import { withProject } from "./project.ts";

export interface ValidateResult {
  readonly ok: boolean;
  readonly diagnostics: readonly Diagnostic[];
}

/** Checks the configuration alone: no state, no variable values and no remote service. */
export async function validate(options: Options = {}): Promise<ValidateResult> {
  const diagnostics: Diagnostics = [];
  await withProject(options, diagnostics, async (project) => {
    const { backend } = project.configuration.root.module;
    if (backend) diagnostics.push(...backendWarnings(backend.type, backend.range));
    for (const diagnostic of await validateConfiguration(project.context(new Map()))) diagnostics.push(diagnostic);
  });
  return { ok: !hasErrors(diagnostics), diagnostics };
}
