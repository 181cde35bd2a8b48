import { hostsAt, type Reachable } from "../../api/hosts.ts";
import { type Project, withProject } from "../../api/project.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { ConnectError, type Job } from "../../engine/ports/transport.ts";
import { Slots } from "../../engine/schedule/slots.ts";
import { LineCleaner } from "../../engine/secrets/lines.ts";
import type { Secrets } from "../../engine/secrets/secrets.ts";
import { counted, listSome, printable } from "../../render/text.ts";
import { defineCommand } from "../command.ts";
import { projectOptions } from "../operation.ts";
import { READING_FLAGS } from "../operation-flags.ts";
import { durationFlag } from "../shared-flags.ts";
import type { Terminal } from "../terminal.ts";

type Work = Pick<Job, "commands" | "sudo" | "timeoutMs">;

/** Someone is waiting at a prompt, so a host that is down gets less patience than in an apply. */
const CONNECT_TIMEOUT_MS = 15_000;

export const command = defineCommand({
  usage: "ADDRESS -- COMMAND...",
  arguments: [2, Infinity],
  description:
    "Runs a shell command on every instance at ADDRESS, side by side, through its connection block. The words are joined with spaces, as ssh joins them. It records nothing, and exits with 1 if the command fails anywhere.",
  flags: {
    sudo: { kind: "boolean", help: "Run it as root." },
    timeout: { kind: "string", value: "DURATION", help: "End it after this long." },
    parallelism: { kind: "count", default: 64, help: "How many hosts at a time." },
    ...READING_FLAGS,
  },
  examples: [
    ["stemform exec aws_instance.worker -- uptime", "Ask every worker"],
    ["stemform exec -sudo -parallelism=1 module.db -- systemctl restart db", "One host after another"],
  ],
  async run(invocation): Promise<number> {
    const { flags, terminal } = invocation;
    const [address = "", ...words] = invocation.args;
    const timeoutMs = flags.timeout === undefined ? undefined : durationFlag("timeout", flags.timeout);
    const work: Work = { commands: { kind: "inline", commands: [words.join(" ")] }, sudo: flags.sudo, timeoutMs };
    const diagnostics: Diagnostics = [];
    const failures = new Map<string, string[]>();
    terminal.unblock();
    const count = await withProject(projectOptions(invocation), diagnostics, async (project) => {
      const { hosts, secrets } = await hostsAt(project, address);
      await new Slots(flags.parallelism).all(hosts, async (host) => {
        const problem = project.signal.aborted ? "not started" : await runOn(host, work, project, secrets, terminal);
        if (problem !== undefined && !failures.get(problem)?.push(host.name)) failures.set(problem, [host.name]);
        return problem === undefined;
      });
      return hosts.length;
    });
    terminal.diagnostics(diagnostics, "data");
    for (const [problem, names] of failures) {
      const title = terminal.style.red(`Failed on ${names.length} of ${counted(count ?? 0, "host")}:`);
      terminal.printError(`\n${title} ${printable(problem)}\n  ${listSome(names, 10)}`);
    }
    return count !== undefined && failures.size === 0 ? 0 : 1;
  },
});

/** Resolves to what went wrong. */
async function runOn(
  { name, connection, knownKey }: Reachable,
  work: Work,
  { transport, signal }: Project,
  secrets: Secrets,
  terminal: Terminal,
): Promise<string | undefined> {
  const cleaners = { stdout: new LineCleaner(secrets), stderr: new LineCleaner(secrets) };
  const show = (stream: "stdout" | "stderr", lines: readonly string[]): Promise<void> | undefined => {
    for (const line of lines)
      terminal[stream === "stdout" ? "print" : "printError"](`${terminal.style.dim(`${name}:`)} ${line}`);
    return terminal.pressure();
  };
  try {
    const timeoutMs = Math.min(connection.timeoutMs, CONNECT_TIMEOUT_MS);
    const host = await transport.connect({ ...connection, timeoutMs }, { stock: false, knownKey, signal });
    const { failure } = await host.run({
      ...work,
      uploads: [],
      environment: new Map(),
      pty: false,
      reboot: false,
      signal,
      onOutput: (stream, chunk) => show(stream, cleaners[stream].push(chunk)),
    });
    for (const stream of ["stdout", "stderr"] as const) await show(stream, cleaners[stream].end());
    return failure && secrets.mask(failure.message);
  } catch (cause) {
    if (cause instanceof ConnectError) return secrets.mask(cause.message);
    throw cause;
  }
}
