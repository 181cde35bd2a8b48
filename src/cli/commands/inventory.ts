import { type Diagnostics, fail, throwIfErrors } from "../../diagnostics/diagnostic.ts";
import type { InventoryHost } from "../../engine/model/context.ts";
import { hostVariables, inventoryJson } from "../../render/inventory.ts";
import { stringifyJson } from "../../values/json.ts";
import { defineCommand } from "../command.ts";
import { projectOptions } from "../operation.ts";
import type { OperationInvocation } from "../operation-flags.ts";
import { STATE_FLAGS, VARIABLE_FLAGS } from "../shared-flags.ts";

export const command = defineCommand({
  description:
    "Prints the hosts that have a connection as an Ansible dynamic inventory, with a group for each resource and no secrets. Inside a provisioner it asks the running apply. stemform-inventory is the same command as one executable.",
  flags: {
    list: { kind: "boolean", help: "Print all groups and hosts. This is the default." },
    host: { kind: "string", value: "ADDRESS", help: "Print one host's variables." },
    ...VARIABLE_FLAGS,
    state: STATE_FLAGS.state,
  },
  examples: [
    ["stemform inventory --list", "See the inventory"],
    ['ansible-playbook -i "$(command -v stemform-inventory)" site.yml', "Run a playbook against it"],
  ],
  async run(invocation): Promise<number> {
    const { flags, terminal } = invocation;
    const hosts = (await fromRunningApply(invocation)) ?? (await fromState(invocation));
    if (flags.host === undefined) {
      terminal.print(stringifyJson(inventoryJson(hosts), 2));
      return 0;
    }
    const host = hosts.find(({ address }) => address === flags.host);
    if (!host) fail("No such host", `${flags.host} is not in the inventory. --list shows the hosts that are.`);
    terminal.print(stringifyJson(hostVariables(host), 2));
    return 0;
  },
});

/** From whatever folder the provisioner works in, unless `-chdir` or `-state` asks about another project. */
async function fromRunningApply(invocation: OperationInvocation): Promise<readonly InventoryHost[] | undefined> {
  const { environment, workingDirectory, originalDirectory, flags } = invocation;
  const elsewhere = workingDirectory !== originalDirectory && workingDirectory !== environment.STEMFORM_DIRECTORY;
  if (!environment.STEMFORM_INVENTORY || elsewhere || flags.state !== undefined) return undefined;
  return (await import("../../api/inventory-socket.ts")).askInventory(environment.STEMFORM_INVENTORY);
}

async function fromState(invocation: OperationInvocation): Promise<readonly InventoryHost[]> {
  const { withProject } = await import("../../api/project.ts");
  const { inventory } = await import("../../engine/commands/inventory.ts");
  const diagnostics: Diagnostics = [];
  const options = { ...projectOptions(invocation), askVariable: undefined };
  const hosts = await withProject(options, diagnostics, async (project) => {
    if (project.configuration.files.size === 0) {
      fail(
        "No configuration files",
        `There is no .tf file in ${invocation.workingDirectory}. Run it in the project's folder.`,
      );
    }
    const result = await inventory(project.context(await project.variables()), await project.readState());
    diagnostics.push(...result.diagnostics);
    return result.hosts;
  });
  throwIfErrors(diagnostics);
  invocation.terminal.diagnostics(diagnostics, "data");
  return hosts ?? [];
}
