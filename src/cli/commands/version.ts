import { VERSION } from "../../api/version.ts";
import { defineCommand } from "../command.ts";

export const command = defineCommand({
  description: "Shows the version.",
  flags: { json: { kind: "boolean", help: "Print JSON." } },
  examples: [["stemform version", "Show the version"]],
  async run({ terminal }): Promise<number> {
    terminal.print(`Stemform v${VERSION}`);
    return 0;
  },
});
