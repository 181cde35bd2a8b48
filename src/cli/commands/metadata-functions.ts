import { fail } from "../../diagnostics/diagnostic.ts";
import { functionsJson } from "../../render/json/functions.ts";
import { defineCommand } from "../command.ts";

export const command = defineCommand({
  description: "Prints the name, parameters and result type of every built-in function.",
  flags: { json: { kind: "boolean", help: "Required: JSON is the only format." } },
  examples: [["stemform metadata functions -json", "Give an editor the signatures"]],
  async run({ flags, terminal }) {
    if (!flags.json) fail("Missing option", 'Run "stemform metadata functions -json".');
    terminal.print(functionsJson());
    return 0;
  },
});
