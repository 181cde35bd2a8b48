import { defineCommand } from "../command.ts";
import { setTainted, TAINT_FLAGS } from "../tainting.ts";

export const command = defineCommand({
  usage: "ADDRESS",
  arguments: [1, 1],
  description:
    "Marks an instance so that the next apply replaces it, or a named provisioner's run so that it runs again.",
  flags: TAINT_FLAGS,
  examples: [
    ["stemform taint 'aws_instance.web[0]'", "Rebuild one machine"],
    ["stemform taint 'provisioner.join[2]'", "Repeat one run"],
  ],
  run: (invocation) => setTainted(invocation, true),
});
