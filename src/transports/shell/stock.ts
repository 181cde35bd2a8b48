import { randomInt } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { Execution, Failure } from "../../engine/ports/transport.ts";
import { stopped, withDeadline } from "../deadline.ts";
import { Batch, type Blame, type Content } from "./batch.ts";
import type { Lease, Machine } from "./machine.ts";
import { interpreterOf } from "./program.ts";
import { pathWord, quote } from "./quote.ts";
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
    let loginChanged = false;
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
    const command = { argv: [...interpreterOf(head), file], sudo: false, guarded: false, onOutput: execution.onOutput };
    const failure = batch.failure ?? (await runOnTerminal(machine, shell, command, stop));
    await shell.request('sf_logins "$sf_tmp"; sf_tidy', { note: () => (loginChanged = true) });
    release(loginChanged ? "login" : "commands");
    return failure;
  });
}

/** Terraform's `file`: as `scp` would, it writes in place, and gives new files 0644 and new folders 0755. */
export function uploadStock(
  machine: Machine,
  from: Content,
  destination: string,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  return withShell(machine, { signal }, async ({ shell, release }, stop) => {
    const batch = new Batch(shell, stop);
    const blame: Blame = (reason) => ({ kind: "upload", message: `could not write ${destination}: ${reason}` });
    const makeFolder = (word: string): void => batch.add(`[ -d ${word} ] || mkdir ${word}`, blame);
    const put = (content: Content, file: string): Promise<void> =>
      batch.write(content, { open: `true >${file}`, file, close: ":" }, blame);
    const putEntries = async (folder: string, word: string): Promise<void> => {
      makeFolder(word);
      for (const name of readdirSync(folder)) {
        const localPath = join(folder, name);
        if (statSync(localPath).isDirectory()) await putEntries(localPath, `${word}/${quote(name)}`);
        else await put({ localPath }, `${word}/${quote(name)}`);
      }
    };
    batch.add("umask go-w", blame);
    const content = "bytes" in from ? from : { localPath: machine.localPath(from.localPath) };
    if ("localPath" in from && "localPath" in content && statSync(content.localPath).isDirectory()) {
      // Without a final slash the folder itself goes into the destination, or becomes it if there is none.
      const inside = from.localPath.endsWith("/")
        ? ""
        : `; [ ! -d "$sf_to" ] || sf_to=$sf_to/${quote(basename(from.localPath))}`;
      batch.add(`sf_to=${pathWord(destination, "sf_start")}${inside}`, blame);
      await putEntries(content.localPath, '"$sf_to"');
    } else {
      const folder = pathWord(posix.dirname(destination.endsWith("/") ? `${destination}.` : destination), "sf_start");
      makeFolder(folder);
      await put(content, `${folder}/${quote(posix.basename(destination))}`);
    }
    await batch.finishWith("umask $sf_umask; sf_both done", {});
    if (batch.failure) shell.close();
    release();
    return batch.failure;
  });
}

function withShell(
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
