import type { Connection, Endpoint, Failure, Host, Transport } from "../../engine/ports/transport.ts";
import type { Log } from "../../log/log.ts";

function endpointName({ user, host, port }: Endpoint): string {
  return `${user === undefined ? "" : `${user}@`}${host}${port === undefined ? "" : `:${port}`}`;
}

function routeOf(connection: Connection): string {
  const { bastion, proxy, proxyCommand } = connection;
  const hops = [proxyCommand && "its proxy_command", proxy?.host, bastion && endpointName(bastion)].filter(Boolean);
  return endpointName(connection) + (hops.length > 0 ? ` through ${hops.join(" and ")}` : "");
}

/** Only the kind of a failure, and an exit status: its other messages may quote what a host printed. */
function outcomeOf(failure: Failure | undefined): string {
  return !failure ? "done" : failure.kind === "exit" ? failure.message : `failed (${failure.kind})`;
}

/** The same transport, which logs each connection and each request, without commands, contents or credentials. */
export function loggedTransport(transport: Transport, log: Log): Transport {
  return {
    ...transport,
    async connect(connection, options) {
      if (connection.type === "local")
        return loggedHost(await transport.connect(connection, options), "local", "", log);
      const host = await log.timed("ssh", `connect to ${routeOf(connection)}`, () =>
        transport.connect(connection, options),
      );
      return loggedHost(host, "ssh", ` on ${endpointName(connection)}`, log);
    },
    runLocal: (command) =>
      log.timed(
        "local",
        "run a command",
        () => transport.runLocal(command),
        ({ failure }) => outcomeOf(failure),
      ),
    probe: (probe, ...rest) =>
      log.timed(
        "check",
        `${probe.kind} probe`,
        () => transport.probe(probe, ...rest),
        (problem) => (problem ? "not yet" : "passed"),
      ),
  };
}

function loggedHost(host: Host, subject: string, where: string, log: Log): Host {
  const timed: Partial<Host> = {
    run(job) {
      const what = `run a job with ${job.uploads.length} uploads${job.sudo ? " under sudo" : ""}${where}`;
      return log.timed(
        subject,
        what,
        () => host.run(job),
        ({ failure }) => outcomeOf(failure),
      );
    },
    runStock: (...args) => log.timed(subject, `run a script${where}`, () => host.runStock(...args), outcomeOf),
    uploadStock: (...args) => log.timed(subject, `upload${where}`, () => host.uploadStock(...args), outcomeOf),
    inspect: (files) => log.timed(subject, `inspect ${files.length} files${where}`, () => host.inspect(files)),
    read: (...args) => log.timed(subject, `read a file${where}`, () => host.read(...args)),
    remove: (paths, sudo) => log.timed(subject, `remove ${paths.length} files${where}`, () => host.remove(paths, sudo)),
    dial: (...target) => log.timed(subject, `open a TCP connection${where}`, () => host.dial(...target)),
  };
  // Inherited, not copied: the host's key changes when it reboots.
  return Object.assign(Object.create(host) as Host, timed);
}
