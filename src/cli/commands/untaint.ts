import { defineCommand } from "../command.ts";
import { setTainted, TAINT_FLAGS } from "../tainting.ts";

export const command = defineCommand({
  usage: "ADDRESS",
  arguments: [1, 1],
  description: "Declares a tainted instance sound, so that the next apply keeps it as it is.",
  flags: TAINT_FLAGS,
  examples: [["stemform untaint 'aws_instance.web[0]'", "Keep a machine that you have mended by hand"]],
  run: (invocation) => setTainted(invocation, false),
});
