import type { Host, Sudo } from "../../engine/ports/transport.ts";
import type { FileFacts } from "../../state/run-record.ts";
import { complaint, shellFailure } from "../shell/failures.ts";
import type { Machine } from "../shell/machine.ts";
import { pathWord } from "../shell/quote.ts";
import type { Listener } from "../shell/shell.ts";
import { FactReader } from "./facts.ts";
import { removalSteps } from "./removals.ts";

export async function inspectFiles(machine: Machine, files: Parameters<Host["inspect"]>[0]): Promise<FileFacts[]> {
  const asked = [...new Set(files.map(({ sudo }) => sudo))].map(async (sudo) => {
    const paths = files.filter((file) => file.sudo === sudo).map(({ path }) => path);
    return [sudo, await inspect(machine, paths, sudo)] as const;
  });
  const answers = new Map(await Promise.all(asked));
  return files.map(({ path, sudo }) => answers.get(sudo)?.next().value ?? { path });
}

export async function readStart(
  machine: Machine,
  path: string,
  sudo: Sudo,
  limit: number,
): Promise<Uint8Array | undefined> {
  const chunks: Buffer[] = [];
  let part = "";
  const file = pathWord(path);
  const listener: Listener = {
    data: (stream, chunk) => void (stream === "stdout" && part === "content" && chunks.push(chunk)),
    note: (name) => (part = name),
  };
  const script = `[ -f ${file} ] && sf_say content && head -c ${limit} <${file} && sf_say end`;
  await ask(machine, sudo, script, listener).catch(() => undefined);
  return part === "end" ? Buffer.concat(chunks) : undefined;
}

export async function removeFiles(machine: Machine, paths: readonly string[], sudo: Sudo): Promise<void> {
  if (paths.length === 0) return;
  let refused = false;
  const script = removalSteps(paths)
    .map((step) => `${step} || sf_say refused`)
    .join("\n");
  const errors = await ask(machine, sudo, script, { note: () => (refused = true) });
  if (refused) throw new Error(complaint(errors));
}

async function inspect(
  machine: Machine,
  paths: readonly string[],
  sudo: Sudo,
): Promise<Iterator<FileFacts, undefined>> {
  const reader = new FactReader(paths.map((path) => ({ path })));
  const errors = await ask(machine, sudo, reader.script, reader.listener);
  const facts = reader.result();
  if (!facts) throw new Error(`could not read the files: ${complaint(errors)}`);
  return facts.map((found) => found.facts).values();
}

/** Resolves to what the script printed on standard error. */
async function ask(machine: Machine, sudo: Sudo, script: string, listener: Listener): Promise<string> {
  const lease = await machine.lease({ sudo, fresh: false });
  const reply = await lease.shell.request(script, listener);
  lease.release();
  const failure = shellFailure(reply);
  if (failure) throw new Error(failure.message);
  return reply.errors;
}
