import { historyFolder, listRecords, readRecord } from "../../api/history/folder.ts";
import { reportOf, writeReport } from "../../api/history/report.ts";
import { prepareFile } from "../../api/private-file.ts";
import { currentWorkspace } from "../../backends/workspace.ts";
import { fail } from "../../diagnostics/diagnostic.ts";
import { duration } from "../../render/report/vocabulary.ts";
import { counted } from "../../render/text.ts";
import { defineCommand } from "../command.ts";

export const command = defineCommand({
  usage: "[NUMBER]",
  arguments: [0, 1],
  description:
    "Writes one self-contained HTML page about the last apply, destroy or verify in this workspace: a timeline by host, the critical path, the graph, and each step's reason and log. NUMBER picks an earlier one from -list.",
  flags: {
    out: {
      kind: "string",
      value: "FILE",
      help: 'Where to write it, or "-" for standard output. Default: stemform-report.html.',
    },
    list: { kind: "boolean", help: "List what is on record, newest first." },
  },
  examples: [
    ["stemform report", "See where the time went"],
    ["stemform report -out=failed.html 2", "The one before the last"],
  ],
  async run({ flags, args, terminal, dataDirectory, environment }): Promise<number> {
    const folders = listRecords(historyFolder(dataDirectory, currentWorkspace(dataDirectory, environment)));
    if (folders.length === 0)
      fail("Nothing on record", 'No apply has run in this folder and workspace. Run "stemform apply".');
    if (flags.list) {
      for (const [index, folder] of folders.entries())
        terminal.print(`${String(index + 1).padStart(2)}  ${describe(folder)}`);
      return 0;
    }
    const folder = folders[Number(args[0] ?? 1) - 1];
    if (!folder)
      fail("No such record", `Give a number from 1 to ${folders.length}. "stemform report -list" shows them.`);
    const path = flags.out ?? "stemform-report.html";
    if (path === "-") {
      terminal.write(reportOf(folder));
      return 0;
    }
    prepareFile(path, "report");
    writeReport(folder, path);
    terminal.print(`Report written to ${path}`);
    return 0;
  },
});

function describe(folder: string): string {
  const record = readRecord(folder);
  if (!record) return "unreadable";
  const { begin, end, steps } = record;
  const verdict = !end ? "unfinished" : `${end.errors.length > 0 ? "failed" : "complete"} after ${duration(end.at)}`;
  return `${new Date(begin.startedAt).toISOString()}  ${begin.operation}, ${counted(steps.length, "step")}, ${verdict}`;
}
