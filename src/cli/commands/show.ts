import { configurationJsonText, moduleJsonText } from "../../api/configuration-json.ts";
import { planJsonText } from "../../api/plan-json.ts";
import { openProviders } from "../../api/providers.ts";
import { loadPlan, readGivenFile } from "../../api/saved-plan.ts";
import { loadSchemas, sourcesInPlan, sourcesInState } from "../../api/schemas.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { isPlanFile } from "../../engine/model/plan-file.ts";
import { stateJson } from "../../render/json/state.ts";
import { renderPlan } from "../../render/plan/plan.ts";
import { renderState } from "../../render/state.ts";
import { parseState } from "../../state/format.ts";
import { decodeText } from "../../syntax/encoding.ts";
import { defineCommand } from "../command.ts";
import { variableFlags } from "../operation.ts";
import { BACKEND_VARIABLE_FLAGS } from "../shared-flags.ts";
import { readCurrentState } from "../state-access.ts";

export const command = defineCommand({
  usage: "[FILE]",
  arguments: [0, 1],
  description: "Shows a saved plan, a state file, or the current state. It takes no lock.",
  flags: {
    json: { kind: "boolean", help: "Print Terraform's JSON format, which includes sensitive values." },
    "show-sensitive": { kind: "boolean", help: "Show sensitive values." },
    ...BACKEND_VARIABLE_FLAGS,
    state: { kind: "boolean", help: "Show the current state. This is the default." },
    plan: { kind: "string", value: "FILE", help: "Show this saved plan." },
    config: { kind: "boolean", help: "With -json: describe the configuration." },
    module: { kind: "string", value: "DIR", help: "With -json: describe this one module, which needs no init." },
  },
  examples: [
    ["stemform show", "Everything in the state"],
    ["stemform show -json release.plan", "A plan, for a policy or cost tool"],
  ],
  async run(invocation): Promise<number> {
    const { flags, terminal } = invocation;
    const { style, width } = terminal;
    const showSensitive = flags["show-sensitive"];
    const path = flags.plan ?? invocation.args[0];
    const subjects = [flags.state, flags.config, flags.module, flags.plan, ...invocation.args];
    if (subjects.filter(Boolean).length > 1) {
      fail("Conflicting options", "Give only one of -state, -config, -module=DIR, -plan=FILE and a file's name.");
    }
    if (flags.config || flags.module !== undefined) {
      if (!flags.json) fail("JSON output required for configuration", "Add -json.");
      const options = { variableFlags: variableFlags(invocation) };
      terminal.print(
        flags.module === undefined
          ? await configurationJsonText(invocation, options)
          : moduleJsonText(invocation, flags.module),
      );
      return 0;
    }
    const bytes = path === undefined ? undefined : readGivenFile(invocation, path);
    if (flags.plan !== undefined && bytes && !isPlanFile(bytes)) {
      fail("Not a saved plan", `${path} was not written by "stemform plan -out".`);
    }
    const providers = openProviders(invocation);
    try {
      if (path !== undefined && bytes && isPlanFile(bytes)) {
        const { saved, configuration } = loadPlan(bytes, path, invocation, []);
        const { plan } = saved;
        if (flags.json) terminal.print(await planJsonText(plan, configuration, providers));
        else {
          const schemas = await loadSchemas(providers, sourcesInPlan(plan));
          for (const text of renderPlan(plan, { schemas, style, width, showSensitive })) terminal.write(text);
        }
        return 0;
      }
      const state = bytes ? parseState(decodeText(bytes), path ?? "") : await readCurrentState(invocation);
      const schemas = await loadSchemas(providers, sourcesInState(state));
      if (flags.json) terminal.print(stateJson(state, schemas));
      else
        terminal.write(
          state.lineage === "" && !bytes ? "No state.\n" : renderState(state, schemas, style, showSensitive),
        );
      return 0;
    } finally {
      await providers.close();
    }
  },
});
