import { formatInstance } from "../../addresses/address.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { parseJson, stringifyJson } from "../../values/json.ts";
import { sortedMap } from "../../values/type.ts";
import { defineCommand } from "../command.ts";
import { LISTING_FLAGS, listedInstances } from "../state-listing.ts";

export const command = defineCommand({
  usage: "-json [ADDRESS...]",
  arguments: [0, Number.POSITIVE_INFINITY],
  description:
    "Prints the identity of each instance that has one, or of those within the given addresses. It takes no lock.",
  flags: { json: { kind: "boolean", help: "Print JSON. It is required." }, ...LISTING_FLAGS },
  examples: [["stemform state identities -json module.db", "What import blocks would need"]],
  async run(invocation) {
    if (!invocation.flags.json) fail("The -json option is required", "This command prints only JSON.");
    const identities = (await listedInstances(invocation)).flatMap(({ address, current }) =>
      current?.identity ? [[formatInstance(address), parseJson(current.identity.json)] as const] : [],
    );
    invocation.terminal.print(stringifyJson(sortedMap(identities), 2));
    return 0;
  },
});
