import type { Step } from "../model/events.ts";
import type { Executing } from "../model/services.ts";
import type { OutputSink } from "../ports/transport.ts";
import { LineCleaner } from "../secrets/lines.ts";
import { Secrets } from "../secrets/secrets.ts";

const KEPT_LINES = 20;
const KEPT_WIDTH = 500;

/** "kept" is for a check, whose output matters only when its last try fails. */
export type Showing = "shown" | "kept" | "hidden";

/** What one command prints, masked and in lines. Only the end is held in memory. */
export class Transcript {
  private readonly cleaners: Record<"stdout" | "stderr", LineCleaner>;
  private recent: string[] = [];

  constructor(
    private readonly session: Executing,
    private readonly step: Step,
    private readonly showing: Showing,
    private readonly keptLines = KEPT_LINES,
  ) {
    const secrets = session.context.showSensitive ? new Secrets() : session.secrets;
    this.cleaners = { stdout: new LineCleaner(secrets), stderr: new LineCleaner(secrets) };
  }

  readonly sink: OutputSink = (stream, chunk) =>
    this.showing === "hidden" ? undefined : this.take(stream, this.cleaners[stream].push(chunk));

  /** Gives the last lines. */
  end(): string[] {
    for (const stream of ["stdout", "stderr"] as const) void this.take(stream, this.cleaners[stream].end());
    return this.recent;
  }

  private take(stream: "stdout" | "stderr", lines: readonly string[]): Promise<void> | undefined {
    if (lines.length === 0) return undefined;
    const last = lines.slice(-this.keptLines).map((line) => line.slice(0, KEPT_WIDTH));
    this.recent = [...this.recent, ...last].slice(-this.keptLines);
    return this.showing === "shown"
      ? this.session.context.listener({ kind: "output", step: this.step, stream, lines })
      : undefined;
  }
}

/** A shell starts its errors with the script's path, which is random: equal failures on two hosts would look different. */
const TEMPORARY_SCRIPT = /\S*\/(\.stemform-[0-9a-f-]+\/script\d+|terraform_\d+\.sh)(?=:)/g;
/** dash's words. It is /bin/sh on Debian and Ubuntu, and most scripts are written for bash. */
const NEEDS_BASH = /: (set: Illegal option -(o pipefail|E)|trap: ERR: bad trap)$/;
const BASH_ADVICE = 'This needs bash: begin with a "#!/bin/bash" line, or for a local command set interpreter';

/** "exit status 7: connection refused" */
export function withLastLine(message: string, lines: readonly string[]): string {
  const last = lines.findLast((line) => line.trim() !== "")?.trim();
  if (last === undefined) return message;
  return `${message}: ${last.replace(TEMPORARY_SCRIPT, "script")}${NEEDS_BASH.test(last) ? `. ${BASH_ADVICE}` : ""}`;
}

/** Printed lines under a heading, for the end of a message. Nothing if there are none. */
export function quoteLines(heading: string, lines: readonly string[]): string {
  return lines.length > 0 ? `\n${heading}\n${lines.map((line) => `  ${line}`).join("\n")}` : "";
}
