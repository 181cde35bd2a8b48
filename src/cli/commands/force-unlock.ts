import { fail } from "../../diagnostics/diagnostic.ts";
import { defineCommand } from "../command.ts";
import { BACKEND_VARIABLE_FLAGS } from "../shared-flags.ts";
import { locateState } from "../state-access.ts";

export const command = defineCommand({
  usage: "LOCK_ID",
  arguments: [1, 1],
  description: "Removes a lock that a dead process left on remote state. The lock's ID is in the error that it causes.",
  flags: { force: { kind: "boolean", help: "Do not ask first." }, ...BACKEND_VARIABLE_FLAGS },
  examples: [["stemform force-unlock 0b3a41c2-77de-4c0f-9d51-2f6e0a8c19b4", "Remove that lock"]],
  async run(invocation) {
    const { args, flags, terminal } = invocation;
    const { backend, workspace } = await locateState(invocation);
    if (!flags.force && backend.type !== "local") {
      const answer = await terminal.ask(
        "Do you really want to force-unlock?",
        `If the holder is still running, two processes can then write ${backend.placeOf(workspace)}.\nOnly 'yes' will be accepted to confirm.`,
      );
      if (answer?.trim() !== "yes") fail("force-unlock cancelled", "The lock is still there.");
    }
    await backend.forceUnlock(workspace, args[0] ?? "");
    terminal.print(terminal.style.green("The state has been successfully unlocked!"));
    return 0;
  },
});
