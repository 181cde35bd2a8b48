import { randomInt } from "node:crypto";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { Execution, Failure } from "../../engine/ports/transport.ts";
import { stopped, withDeadline } from "../deadline.ts";
import { Batch, type Blame } from "./batch.ts";
import type { Lease, Machine } from "./machine.ts";
import { interpreterOf } from "./program.ts";
import { pathWord } from "./quote.ts";
import { runOnTerminal } from "./terminal.ts";

const DEFAULT_SCRIPT_PATH = "/tmp/terraform_%RAND%.sh";

/** Terraform's `remote-exec`, except that the script is private and is removed however the run ends. */
export function runStockScript(
  machine: Machine,
  script: Uint8Array,
  execution: Execution,
): Promise<Failure | undefined> {
  const path = (machine.scriptPath ?? DEFAULT_SCRIPT_PATH).replaceAll("%RAND%", String(randomInt(2 ** 31)));
  const head = Buffer.from(script.subarray(0, 512)).toString("latin1");
  const bytes = head.startsWith("#!") ? script : Buffer.concat([Buffer.from("#!/bin/sh\n"), script]);
  return withShell(machine, execution, async ({ shell, release }, stop) => {
    let file = path;
    const batch = new Batch(shell, stop, (name, text) => {
      if (name === "script") file = text;
    });
    const steps = {
      open: `sf_tmp=${pathWord(path, "sf_start")}; { [ ! -e "$sf_tmp" ] || rm -f "$sf_tmp"; } && umask 077 && sf_create "$sf_tmp"`,
      file: '"$sf_tmp"',
      close: 'chmod 700 "$sf_tmp" && sf_say script "$sf_tmp"',
    };
    const blame: Blame = (reason) => ({ kind: "upload", message: `could not upload the script: ${reason}` });
    // With a folder in the way nothing must be removed afterwards.
    batch.add(`[ ! -d ${pathWord(path, "sf_start")} ]`, () => blame(`${path} is a folder`));
    await batch.write({ bytes }, steps, blame);
    await batch.flush();
    const command = { argv: [...interpreterOf(head), file], onOutput: execution.onOutput };
    const failure = batch.failure ?? (await runOnTerminal(machine, shell, command, stop));
    await shell.request("sf_tidy");
    release("commands");
    return failure;
  });
}

export function withShell(
  machine: Machine,
  limits: Pick<Execution, "signal" | "timeoutMs">,
  work: (lease: Lease, stop: AbortSignal) => Promise<Failure | undefined>,
): Promise<Failure | undefined> {
  return withDeadline(limits, async (stop) => {
    let lease: Lease | undefined;
    try {
      lease = await machine.lease({ sudo: false, fresh: false, signal: stop });
      return await work(lease, stop);
    } catch (error) {
      lease?.shell.close();
      lease?.release();
      return stopped(stop) ?? { kind: "setup", message: messageOf(error) };
    }
  });
}
