import type { Failure, Host, Job } from "../../engine/ports/transport.ts";
import type { FileFacts } from "../../state/run-record.ts";
import { FactReader } from "./facts.ts";
import { complaint, shellFailure } from "./failures.ts";
import { failed, runJob } from "./job.ts";
import type { Machine } from "./machine.ts";
import { prepareProgram } from "./program.ts";
import { isShellName, pathWord } from "./quote.ts";
import type { Listener } from "./shell.ts";
import { runStockScript, uploadStock } from "./stock.ts";

/** Everything that the engine asks of a host, done with a POSIX shell. */
export function shellHost(machine: Machine): Host {
  return {
    key: machine.key,
    async run(job) {
      const problem = unsendable(job) ?? unexportable(job.environment);
      if (problem) return failed(problem);
      return runJob(machine, { ...job, program: job.commands && prepareProgram(job.commands) });
    },
    runStock: (script, execution) => runStockScript(machine, script, execution),
    uploadStock: (from, destination, signal) => uploadStock(machine, from, destination, signal),
    async inspect(files) {
      const [plain, privileged] = await Promise.all(
        [false, true].map((sudo) =>
          inspect(
            machine,
            files.filter((file) => file.sudo === sudo).map(({ path }) => path),
            sudo,
          ),
        ),
      );
      return files.map(({ path, sudo }) => (sudo ? privileged : plain)?.next().value ?? { path });
    },
    async remove(paths, sudo) {
      if (paths.length === 0) return;
      let refused = false;
      const script = paths.map((path) => `rm -f ${pathWord(path)} || sf_say refused`).join("\n");
      const errors = await ask(machine, sudo, script, { note: () => (refused = true) });
      if (refused) throw new Error(complaint(errors));
    },
  };
}

/** No argument, variable or path can hold a NUL, and a shell would drop it silently. */
export function unsendable(job: Pick<Job, "environment" | "workingDirectory"> & Partial<Job>): Failure | undefined {
  const texts: [string, string][] = [...job.environment].map(([name, value]) => [
    `the variable ${JSON.stringify(name)}`,
    name + value,
  ]);
  texts.push(["the working directory", job.workingDirectory ?? ""]);
  for (const { destination } of job.uploads ?? []) texts.push(["a destination", destination]);
  if (job.commands?.kind === "inline") texts.push(["a command", job.commands.commands.join("")]);
  const what = texts.find(([, text]) => text.includes("\0"))?.[0];
  return what === undefined ? undefined : { kind: "setup", message: `${what} contains a NUL character` };
}

function unexportable(environment: Job["environment"]): Failure | undefined {
  const name = [...environment.keys()].find((key) => !isShellName(key));
  if (name === undefined) return undefined;
  const rule = "use letters, digits and underscores, and do not start with a digit";
  return { kind: "setup", message: `a shell cannot set the environment variable ${JSON.stringify(name)}: ${rule}` };
}

async function inspect(
  machine: Machine,
  paths: readonly string[],
  sudo: boolean,
): Promise<Iterator<FileFacts, undefined>> {
  if (paths.length === 0) return [].values();
  const reader = new FactReader(paths);
  const errors = await ask(machine, sudo, reader.script, {
    data: (stream, chunk) => void (stream === "stdout" && reader.data(chunk)),
    note: (name, text) => reader.note(name, text),
  });
  const facts = reader.result();
  if (!facts) throw new Error(`could not read the files: ${complaint(errors)}`);
  return facts.values();
}

/** Resolves to what the script printed on standard error. */
async function ask(machine: Machine, sudo: boolean, script: string, listener: Listener): Promise<string> {
  const lease = await machine.lease({ sudo, fresh: false });
  const reply = await lease.shell.request(script, listener);
  lease.release();
  const failure = shellFailure(reply);
  if (failure) throw new Error(failure.message);
  return reply.errors;
}
