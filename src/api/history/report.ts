import { fail } from "../../diagnostics/diagnostic.ts";
import { renderReport } from "../../render/report/page.ts";
import { writePrivateFile } from "../private-file.ts";
import { readLog, readRecord } from "./folder.ts";

/** The HTML page for the record in this folder. */
export function reportOf(folder: string): string {
  const record =
    readRecord(folder) ?? fail("Unreadable record", `${folder} is damaged, or from another version of Stemform.`);
  return renderReport(record, ({ n }) => readLog(folder, n));
}

export function writeReport(folder: string, path: string): void {
  writePrivateFile(path, reportOf(folder), "report");
}
