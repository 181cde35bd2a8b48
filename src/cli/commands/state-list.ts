import { formatInstance } from "../../addresses/address.ts";
import { defineCommand } from "../command.ts";
import { LISTING_FLAGS, listedInstances } from "../state-listing.ts";

export const command = defineCommand({
  usage: "[ADDRESS...]",
  arguments: [0, Number.POSITIVE_INFINITY],
  description:
    "Lists the instances and named runs in the state, or those within the given addresses. It takes no lock.",
  flags: {
    ...LISTING_FLAGS,
  },
  examples: [
    ["stemform state list", "List everything"],
    ["stemform state list module.db provisioner.join", "List one module and one provisioner's runs"],
  ],
  async run(invocation) {
    const wanted = await listedInstances(invocation);
    invocation.terminal.write(wanted.map(({ address }) => `${formatInstance(address)}\n`).join(""));
    return 0;
  },
});
