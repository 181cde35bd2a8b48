import { hostsAt } from "../../api/hosts.ts";
import { withProject } from "../../api/project.ts";
import { type Diagnostics, fail } from "../../diagnostics/diagnostic.ts";
import { ConnectError } from "../../engine/ports/transport.ts";
import { listSome } from "../../render/text.ts";
import { openSession } from "../../transports/ssh/interactive.ts";
import { defineCommand } from "../command.ts";
import { ignoreInterrupts } from "../interrupts.ts";
import { projectOptions } from "../operation.ts";
import { READING_FLAGS } from "../operation-flags.ts";

export const command = defineCommand({
  usage: "ADDRESS [-- COMMAND...]",
  arguments: [1, Infinity],
  description:
    "Opens a shell on one instance, with the user, key, bastion and host key of its connection block, and exits with the shell's status. It needs the OpenSSH client. For a local connection it opens a shell here.",
  flags: READING_FLAGS,
  examples: [
    ["stemform ssh 'aws_instance.worker[2]'", "Log in"],
    ["stemform ssh aws_instance.db -- pg_dump app > app.sql", "Run one command, with its input and output as they are"],
  ],
  async run(invocation): Promise<number> {
    const { terminal } = invocation;
    const [address = "", ...words] = invocation.args;
    const diagnostics: Diagnostics = [];
    // The project is closed first, so that no plugin runs for as long as the shell does.
    const found = await withProject(projectOptions(invocation), diagnostics, (project) => hostsAt(project, address));
    terminal.diagnostics(diagnostics, "data");
    const [host, second] = found?.hosts ?? [];
    if (!found || !host) return 1;
    if (second) {
      const names = found.hosts.map(({ name }) => name);
      fail("More than one host", `${address} is ${listSome(names, 5)}. Name one, or use "stemform exec" for all.`);
    }
    await terminal.flush();
    ignoreInterrupts();
    const options = { stock: false, knownKey: host.knownKey, once: true, signal: new AbortController().signal };
    try {
      return await openSession(host.connection, options, words.length > 0 ? words.join(" ") : undefined, invocation);
    } catch (cause) {
      if (cause instanceof ConnectError) fail(`Cannot connect to ${host.name}`, found.secrets.mask(cause.message));
      throw cause;
    }
  },
});
