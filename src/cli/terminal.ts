import { fstatSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { renderCompactWarnings, renderDiagnostic } from "../render/diagnostic.ts";
import { type Folding, foldDiagnostics } from "../render/fold-diagnostics.ts";
import { PLAIN, type Style } from "../render/style.ts";
import { isLegacyWarning } from "../syntax/legacy.ts";
import { WriteQueue } from "./write-queue.ts";

/** A view that takes over messages: the live display, or a `-json` stream. */
export interface Overlay {
  notice?(text: string): void;
  diagnostics?(diagnostics: readonly Diagnostic[]): void;
  /** Leaves the screen in order. */
  close?(): void;
}

/** A `-json` stream that gets what the command prints. */
interface Copy {
  write?: ((text: string) => void) | undefined;
  diagnostics(diagnostics: readonly Diagnostic[]): void;
  /** Nothing is shown as text. */
  readonly alone: boolean;
}

interface AskOptions {
  readonly secret?: boolean;
  readonly signal?: AbortSignal;
}

export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  // These two questions usually save loading node:tty.
  const stats = fstatSync(descriptor);
  if (!stats.isCharacterDevice() || stats.rdev === statSync("/dev/null", { throwIfNoEntry: false })?.rdev) return false;
  return (createRequire(import.meta.url)("node:tty") as typeof import("node:tty")).isatty(descriptor);
}

/** All that a command reads from its user, and prints. */
export class Terminal {
  style: Style = PLAIN;
  overlay: Overlay | undefined;
  copy: Copy | undefined;
  /** Whether standard output is a screen that can be redrawn. */
  readonly interactive: boolean;
  private readonly environment: NodeJS.ProcessEnv;
  private readonly queue: WriteQueue;
  private folding: Folding = {};
  private compactWarnings = false;
  private warnedOfLegacy = false;
  private reader: import("./line-reader.ts").LineReader | undefined;

  /** Given an open file, it writes there in place of standard output. */
  constructor(environment: NodeJS.ProcessEnv, file?: number) {
    this.environment = environment;
    this.queue = new WriteQueue(file);
    this.interactive = file === undefined && environment.TERM !== "dumb" && isTerminal(1);
  }

  configure(options: {
    readonly colour: boolean;
    readonly compactWarnings?: boolean;
    readonly folding?: Folding;
  }): void {
    const { NO_COLOR, FORCE_COLOR } = this.environment;
    const colour = options.colour && !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : this.interactive);
    this.style = colour
      ? (createRequire(import.meta.url)("picocolors") as typeof import("picocolors")).createColors(true)
      : PLAIN;
    this.compactWarnings = options.compactWarnings ?? false;
    this.folding = options.folding ?? {};
  }

  /** Undefined where there is no screen to fit. */
  get width(): number | undefined {
    return this.interactive ? process.stdout.columns || 80 : undefined;
  }

  /** To standard output, exactly. */
  write(text: string | Buffer): void {
    this.copy?.write?.(text.toString());
    if (!this.copy?.alone) this.queue.write(1, text);
  }

  /** To standard output, with a line end. */
  print(text = ""): void {
    this.write(`${text}\n`);
  }

  printError(text: string): void {
    this.queue.write(2, `${text}\n`);
  }

  /** A message that cannot wait, whatever is on the screen. */
  notice(text: string): void {
    if (this.overlay?.notice) this.overlay.notice(text);
    else this.printError(`\n${this.style.yellow(text)}`);
    this.queue.flush();
  }

  /** As in Terraform, warnings go to standard output, unless that carries `data`; errors go to standard error. */
  diagnostics(given: readonly Diagnostic[], stdout: "text" | "data" = "text"): void {
    // An apply meets the old forms again that its plan has just warned of.
    const diagnostics = this.warnedOfLegacy ? given.filter((each) => !isLegacyWarning(each)) : given;
    this.warnedOfLegacy ||= given.some(isLegacyWarning);
    this.copy?.diagnostics(diagnostics);
    if (diagnostics.length === 0 || this.copy?.alone) return;
    if (this.overlay?.diagnostics) {
      this.overlay.diagnostics(diagnostics);
      return;
    }
    this.overlay?.close?.();
    const folded = foldDiagnostics(diagnostics, this.folding);
    const warnings = stdout === "text" ? 1 : 2;
    if (this.compactWarnings && folded.every(({ severity }) => severity === "warning")) {
      this.queue.write(warnings, renderCompactWarnings(folded, this.style));
      return;
    }
    for (const diagnostic of folded) {
      const text = renderDiagnostic(diagnostic, this.style, this.width);
      this.queue.write(diagnostic.severity === "error" ? 2 : warnings, text);
    }
  }

  /** Asks in Terraform's layout. Undefined when input ends or the signal aborts. */
  async ask(question: string, description: string, options: AskOptions = {}): Promise<string | undefined> {
    const { bold } = this.style;
    const explanation = description === "" ? "" : `${description.replace(/^(?=.)/gm, "  ")}\n\n`;
    this.write(`${bold(question)}\n${explanation}  ${bold("Enter a value:")} `);
    const answer = await this.readLine(options);
    this.print();
    return answer;
  }

  private async readLine(options: AskOptions): Promise<string | undefined> {
    this.reader ??= new (await import("./line-reader.ts")).LineReader();
    const hidden = options.secret === true && isTerminal(0);
    const line = this.reader.next(hidden, options.signal);
    await this.flush();
    const answer = await line;
    if (hidden) this.print();
    return answer;
  }

  /** For long work: opening Node's own stream makes a pipe non-blocking, so a slow reader cannot stall the process. */
  unblock(): void {
    // The stream needs this module, which loads faster through our `require`: see optimiser.ts.
    createRequire(import.meta.url)("node:net");
    void process.stdout;
  }

  /** A promise while the reader is behind. */
  pressure(): Promise<void> | undefined {
    return this.queue.pressure();
  }

  /** Await it before handing the screen to another program. */
  flush(): Promise<void> {
    return this.queue.drained();
  }

  /** False if output could not be written. */
  async close(): Promise<boolean> {
    this.overlay?.close?.();
    await this.flush();
    if (!this.queue.failure) return true;
    this.printError(`Error: Cannot write the output: ${this.queue.failure.message}`);
    await this.flush();
    return false;
  }

  /** Writes what it can without waiting. */
  abandon(): void {
    this.overlay?.close?.();
    this.queue.flush();
  }
}
