import type { Failure, Host, Job } from "../../engine/ports/transport.ts";
import { inspectFiles, readStart, removeFiles } from "../files/requests.ts";
import { uploadStock } from "../files/stock-upload.ts";
import { failed, runJob } from "./job.ts";
import type { Machine } from "./machine.ts";
import { prepareProgram } from "./program.ts";
import { isShellName } from "./quote.ts";
import { runStockScript } from "./stock.ts";

/** Everything that the engine asks of a host, done with a POSIX shell. */
export function shellHost(machine: Machine): Host {
  return {
    get key() {
      return machine.key;
    },
    async run(job) {
      const problem = unsendable(job) ?? unexportable(job.environment);
      if (problem) return failed(problem);
      return runJob(machine, { ...job, program: job.commands && prepareProgram(job.commands) });
    },
    runStock: (script, execution) => runStockScript(machine, script, execution),
    uploadStock: (from, destination, signal) => uploadStock(machine, from, destination, signal),
    inspect: (files) => inspectFiles(machine, files),
    read: (path, sudo, limit) => readStart(machine, path, sudo, limit),
    remove: (paths, sudo) => removeFiles(machine, paths, sudo),
    dial: (host, port) => machine.dial(host, port),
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
  for (const path of job.removals ?? []) texts.push(["a file to remove", path]);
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
