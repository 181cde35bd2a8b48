import { prepareFile, writePrivateFile } from "../../api/private-file.ts";
import { verify } from "../../api/verify.ts";
import { renderJunit } from "../../render/junit.ts";
import { defineCommand } from "../command.ts";
import { openView, projectOptions } from "../operation.ts";
import { LIVE_FLAGS, READING_FLAGS, VIEW_FLAGS, WORK_FLAGS } from "../operation-flags.ts";

export const command = defineCommand({
  description:
    "Runs the verify blocks against the current state, all side by side. It takes no lock, changes nothing, and exits with 1 if any check fails.",
  flags: {
    target: { kind: "list", value: "ADDRESS", help: "Only these checks. May be repeated." },
    "junit-xml": { kind: "string", value: "FILE", help: "Also write the results as JUnit XML." },
    ...READING_FLAGS,
    ...WORK_FLAGS,
    ...LIVE_FLAGS,
    ...VIEW_FLAGS,
  },
  examples: [
    ["stemform verify", "Is everything still healthy?"],
    ["stemform verify -target=verify.quorum -junit-xml=checks.xml", "One block, from a scheduled job"],
  ],
  async run(invocation): Promise<number> {
    const { target, "junit-xml": junit } = invocation.flags;
    const view = await openView(invocation, true);
    if (junit !== undefined) prepareFile(junit, "JUnit file");
    const result = await verify({ ...projectOptions(invocation, view), targets: target });
    view.verified(result);
    if (junit !== undefined) writePrivateFile(junit, renderJunit(result.checks, result.diagnostics), "JUnit file");
    return result.ok ? 0 : 1;
  },
});
