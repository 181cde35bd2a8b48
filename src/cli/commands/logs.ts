import { compareInstances, type InstanceAddress, type Target, targetContains } from "../../addresses/address.ts";
import { historyFolder, listRecords, readLog, readRecord } from "../../api/history/folder.ts";
import { targetFrom } from "../../api/plan-options.ts";
import { currentWorkspace } from "../../backends/workspace.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { onHost } from "../../render/names.ts";
import type { TimedStep } from "../../render/report/record.ts";
import { duration, outcome, stepName } from "../../render/report/vocabulary.ts";
import { printable } from "../../render/text.ts";
import { parseActionAddress, parseInstanceAddress } from "../../syntax/addresses.ts";
import { defineCommand } from "../command.ts";

interface Logged {
  readonly step: TimedStep;
  readonly address: InstanceAddress;
  readonly folder: string;
  readonly startedAt: number;
}

export const command = defineCommand({
  usage: "[ADDRESS]",
  arguments: [0, 1],
  description:
    "Prints what a run, an undo, a check, an action or a resource's provisioners printed the last time, with secrets masked. A block or a module gives all its instances. Without an address it lists the logs that there are.",
  flags: {
    failed: { kind: "boolean", help: "Only those that failed or did not finish." },
    all: { kind: "boolean", help: "Also the earlier times that are still on record." },
  },
  examples: [
    ["stemform logs 'provisioner.join[2]'", "What one run printed"],
    ["stemform logs -failed provisioner.join", "Every failure of a block"],
  ],
  async run({ flags, args, terminal, dataDirectory, environment }): Promise<number> {
    const [name] = args;
    const target = name === undefined ? undefined : logTarget(name);
    const known = loggedSteps(historyFolder(dataDirectory, currentWorkspace(dataDirectory, environment)), flags.all);
    const named = known.filter(({ address }) => !target || targetContains(target, address));
    if (named.length === 0) {
      const suggestion = didYouMean(name ?? "", new Set(known.flatMap(({ step }) => [step.address, step.block])));
      fail(
        "No log",
        `${name ? `${name} has not` : "Nothing has"} run in the applies that are on record here.${suggestion}`,
      );
    }
    const chosen = named.filter(({ step }) => !flags.failed || wentWrong(step));
    for (const { step, folder, startedAt } of chosen) {
      const line = heading(step, startedAt);
      terminal.print(target ? terminal.style.bold(`==> ${line}`) : line);
      if (target) terminal.write(printable(readLog(folder, step.n)));
      await terminal.pressure();
    }
    return 0;
  },
});

function logTarget(name: string): Target {
  const action = parseActionAddress(name);
  return action ? { kind: "block", ...action } : targetFrom(name);
}

/** A gate need not pass before its rollout. */
function wentWrong({ kind, result }: TimedStep): boolean {
  return result === "failed" || result === undefined || (result === "tolerated" && kind !== "verify");
}

/** By address, and then oldest first. Unless `all` is set, an address keeps only the last operation that reached it. */
function loggedSteps(history: string, all: boolean): Logged[] {
  const latest = new Map<string, string>();
  const found: Logged[] = [];
  for (const folder of listRecords(history)) {
    const record = readRecord(folder);
    for (const step of record?.steps ?? []) {
      const executes =
        step.host !== undefined ||
        ["run", "undo", "verify", "provision", "invoke", "before", "after"].includes(step.kind);
      if (!executes || step.result === "skipped" || step.result === "unchanged") continue;
      if (!all && (latest.get(step.address) ?? folder) !== folder) continue;
      latest.set(step.address, folder);
      const address = parseActionAddress(step.address) ?? parseInstanceAddress(step.address);
      if (address) found.push({ step, address, folder, startedAt: (record?.begin.startedAt ?? 0) + step.start });
    }
  }
  return found.sort((left, right) => compareInstances(left.address, right.address) || left.startedAt - right.startedAt);
}

function heading(step: TimedStep, startedAt: number): string {
  const time = `${new Date(startedAt).toISOString().slice(0, 19)}Z`;
  const took = step.end === undefined ? "" : ` after ${duration(step.end - step.start)}`;
  const problem = step.problem ? `: ${step.problem.split("\n", 1)[0]}` : "";
  return printable(`${stepName(step)}${onHost(step)}, ${time}, ${outcome(step)}${took}${problem}`);
}
