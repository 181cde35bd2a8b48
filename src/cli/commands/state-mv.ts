import { resolve } from "node:path";
import type { OpenState } from "../../backends/backend.ts";
import { transfer } from "../../state/transfer.ts";
import { defineCommand } from "../command.ts";
import { EDIT_FLAGS, locateState, requireState, targetArgument, withOpenState } from "../state-access.ts";

export const command = defineCommand({
  usage: "SOURCE DESTINATION",
  arguments: [2, 2],
  description: "Gives a resource, instance, module or named provisioner a new address. Runs follow their objects.",
  flags: {
    ...EDIT_FLAGS,
    "state-out": { kind: "string", value: "FILE", help: "Move it into this local state file." },
    "backup-out": { kind: "string", value: "FILE", help: "Back up that file here." },
    "dry-run": { kind: "boolean", help: "Only list what would be moved." },
  },
  examples: [
    ["stemform state mv aws_instance.web module.app.aws_instance.web", "Follow a move into a module"],
    ["stemform state mv provisioner.join provisioner.enrol", "Follow a renamed provisioner"],
  ],
  async run(invocation) {
    const { args, flags, terminal } = invocation;
    const from = targetArgument(args[0] ?? "");
    const to = targetArgument(args[1] ?? "");
    const location = await locateState(invocation, { state: flags.state, backup: flags.backup });
    const options = { operation: "state-mv", datedBackup: true };

    const move = async (source: OpenState, destination: OpenState): Promise<void> => {
      const left = new Map(requireState(source.state, location).instances);
      const arrived = source === destination ? left : new Map(destination.state.instances);
      const moves = transfer(left, arrived, from, to);
      if (!flags["dry-run"]) {
        // In this order, a failure in between leaves the objects in both states and not in neither.
        await destination.replace({ ...destination.state, instances: arrived });
        if (source !== destination) await source.replace({ ...source.state, instances: left });
      }
      const verb = flags["dry-run"] ? "Would move" : "Move";
      for (const names of moves) terminal.print(`${verb} ${JSON.stringify(names.from)} to ${JSON.stringify(names.to)}`);
      if (!flags["dry-run"]) terminal.print(`Successfully moved ${moves.length} object(s).`);
    };

    await withOpenState(invocation, location, options, async (source) => {
      const out = flags["state-out"];
      if (!out || resolve(out) === resolve(location.backend.placeOf(location.workspace))) return move(source, source);
      const other = await locateState(invocation, { state: out, backup: flags["backup-out"] });
      return withOpenState(invocation, other, options, (destination) => move(source, destination));
    });
    return 0;
  },
});
