import type { LocalCommand, Outcome } from "../../engine/ports/transport.ts";
import { withDeadline } from "../deadline.ts";
import { Batch } from "../shell/batch.ts";
import { endingFailure } from "../shell/failures.ts";
import { unsendable } from "../shell/host.ts";
import { failed, runJob } from "../shell/job.ts";
import { prepareProgram } from "../shell/program.ts";
import { execWith, isShellName, pathWord, quote } from "../shell/quote.ts";
import type { LocalMachine } from "./machine.ts";

/** `local-exec`, and the local forms of undos and checks. */
export async function runLocalCommand(machine: LocalMachine, command: LocalCommand): Promise<Outcome> {
  const commands = { kind: "inline", commands: [command.command] } as const;
  const problem = unsendable({ ...command, commands });
  if (problem) return failed(problem);
  const interpreter = command.interpreter?.length ? command.interpreter : undefined;
  const words = [...(interpreter ?? ["/bin/sh", "-c"]), command.command].map(quote).join(" ");
  const environment = interpreter
    ? new Map([...droppedByShells(machine), ...command.environment])
    : command.environment;
  if (!command.named) return runStock(machine, { ...command, environment }, words);
  const program = interpreter ? { files: [], command: words, position: "0 0" } : prepareProgram(commands);
  return runJob(machine, { ...command, environment, program, uploads: [], sudo: false, pty: false, reboot: false });
}

/** As in Terraform, both streams share one pipe, and the command is over when nothing holds that pipe any more. */
function runStock(machine: LocalMachine, command: LocalCommand, words: string): Promise<Outcome> {
  const { environment, workingDirectory = ".", onOutput } = command;
  return withDeadline(command, async (stop) => {
    const { shell, release } = machine.borrow("attached");
    const batch = new Batch(shell, stop);
    batch.add(`cd ${pathWord(workingDirectory)} 2>/dev/null`, () => ({
      kind: "setup",
      message: `cannot enter the working directory ${workingDirectory}`,
    }));
    let code: number | undefined;
    const run = `(${execWith(environment, words)}) </dev/null 2>&1 3<&-; sf_say status $? >&2`;
    // Ctrl-C reaches the command too. What surrounds it has to stay until it has really ended.
    const pipeline = `{ trap : INT; ${run}; } | { trap '' INT; exec cat; }`;
    await batch.finishWith(`sf_watch; ${pipeline}; sf_unwatch; sf_both done`, {
      data: (stream, chunk) => (stream === "stdout" ? onOutput(stream, chunk) : undefined),
      note: (name, text) => {
        if (name === "status") code = Number(text);
      },
    });
    release();
    return { failure: batch.failure ?? endingFailure({ code, signal: "a signal" }), output: new Map(), files: [] };
  });
}

/** A shell does not pass on variables such as `TF_VAR_node-count`, but another interpreter should get them. */
function droppedByShells({ surroundings }: LocalMachine): [string, string][] {
  return Object.keys(surroundings.environment)
    .filter((name) => !isShellName(name))
    .map((name) => [name, surroundings.environment[name] ?? ""]);
}
